package page

import (
	"regexp"
	"slices"
	"strings"

	"controlplane.example/playground/backend/testbed/browser"

	"github.com/chromedp/chromedp"
)

// filmScript looks at the scene once a frame, as a viewer would, and notes each
// thing that was not so in the frame before. It goes by where the packets are
// on screen and by visible text, and knows nothing of the feed.
const filmScript = `{
	window.film = [];
	const all = (selector, root = document) => [...root.querySelectorAll(selector)].filter(e => e.checkVisibility());
	const text = (selector, root = document) => root.querySelector(selector)?.textContent ?? "";
	const isOver = (packet, element) => {
		const p = packet.getBoundingClientRect(), e = element.getBoundingClientRect(), slack = 3;
		const x = p.x + p.width / 2, y = p.y + p.height / 2;
		return p.width > 0 && x > e.left - slack && x < e.right + slack && y > e.top - slack && y < e.bottom + slack;
	};
	function* look() {
		const request = text("#hub .hub-head .activity");
		const sender = all(":is(.caller, .node)[data-lit=busy]")[0];
		for (const packet of all("#packets .packet:not(.watch)")) {
			for (const stop of all(".gate[data-lit], #etcd[data-lit]").filter(e => isOver(packet, e))) {
				const by = sender ? sender.dataset.place + " " + text(".activity", sender) : "";
				yield by + " | " + request + " | at " + (stop.dataset.gate ?? "etcd");
			}
		}
		for (const packet of all("#packets .packet.watch")) {
			for (const card of all("[data-wire][data-place][data-lit]").filter(e => isOver(packet, e))) {
				yield "watch | " + request + " | at " + card.dataset.place;
			}
		}
		for (const card of all(":is(.caller, .node)[data-lit]")) yield card.dataset.place + " says " + text(".activity", card);
		for (const pod of all("#waiting .pod, #workers .pod")) {
			const place = pod.closest(".node")?.dataset.place ?? "no node";
			yield "pod " + text(".pod-name", pod) + " on " + place + " is " + text(".pod-status", pod);
		}
	}
	let before = new Set();
	const frame = () => {
		const now = new Set(look());
		film.push(...[...now].filter(sight => !before.has(sight)));
		before = now;
		requestAnimationFrame(frame);
	};
	frame();
}`

func startFilm(p *browser.Tab) {
	p.T.Helper()
	browser.Evaluate[chromedp.Void](p, filmScript)
}

// seen returns what was seen, once the replay has caught up.
func seen(p *browser.Tab) []string {
	p.T.Helper()
	p.WaitForText("#mode", "Live")
	return browser.Evaluate[[]string](p, "film")
}

// sawInOrder fails unless the film has these sights in this order. A "*" in a
// sight stands for any text.
func sawInOrder(p *browser.Tab, film []string, sights ...string) {
	p.T.Helper()
	rest := film
	for _, sight := range sights {
		i := slices.IndexFunc(rest, func(seen string) bool { return matchesSight(seen, sight) })
		if i < 0 {
			p.T.Fatalf("did not see %q in its turn. The film:\n%s", sight, strings.Join(film, "\n"))
		}
		rest = rest[i+1:]
	}
}

func matchesSight(seen, sight string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(sight), `\*`, ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(seen)
}

// crossing is the sights of one write, from the first checkpoint to etcd.
func crossing(sender, request string) []string {
	var sights []string
	for _, stop := range []string{"authenticate", "flowcontrol", "authorize", "mutate", "validate", "admit", "etcd"} {
		sights = append(sights, sender+" | "+request+" | at "+stop)
	}
	return sights
}
