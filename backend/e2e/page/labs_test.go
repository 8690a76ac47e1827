package page

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
	"controlplane.example/playground/backend/wire"
)

func TestLabsCanBeFinishedThroughThePage(t *testing.T) {
	t.Parallel()
	library := lab.Load(lab.BuiltIn)
	for _, id := range []string{"apply-to-running", "etcd-quorum", "pending-capacity"} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			found, err := library.Find(id)
			if err != nil {
				t.Fatal(err)
			}
			if len(found.Lessons) != 1 {
				t.Fatalf("the lab has %d cases, and the page draws one at random", len(found.Lessons))
			}
			l := newLabLearner(browser.Open(t))
			l.ExpectRestart()
			// Three of these run at once, and animation would take the processor from their clusters.
			l.ReduceMotion()
			l.Click("#labs")
			card := `#track-` + found.Track + ` [data-lab="` + id + `"]`
			l.press(card + ` [data-act=start]`)
			l.finish(found.Lessons[0])
			l.Click("#labs")
			l.WaitForText(card, "Completed")
		})
	}
}

// labLearner works a lab by its buttons, and reads what the terminal is sent.
type labLearner struct {
	*browser.Tab
	commands int
}

func newLabLearner(p *browser.Tab) *labLearner {
	// The screen holds only a few rows, and an expected line may be anywhere in an output.
	browser.Evaluate[chromedp.Void](p, `{
		const send = WebSocket.prototype.send, heard = new WeakSet();
		window.printed = {};
		WebSocket.prototype.send = function (data) {
			if (!heard.has(this)) {
				heard.add(this);
				const id = new URL(this.url).searchParams.get("id"), decoder = new TextDecoder();
				this.addEventListener("message", ({data}) => {
					if (typeof data !== "string") printed[id] = (printed[id] ?? "") + decoder.decode(data, {stream: true});
				});
			}
			send.call(this, data);
		};
	}`)
	return &labLearner{Tab: p}
}

// press clicks a control once it is offered. A mouse could miss one that a check has just moved.
func (l *labLearner) press(selector string) {
	l.T.Helper()
	l.pressNth(selector, 0)
}

func (l *labLearner) pressNth(selector string, n int) {
	l.T.Helper()
	l.WaitFor(browser.JS(`(e => e?.checkVisibility() && !e.disabled && e.ariaDisabled !== "true" && (e.click(), true))(document.querySelectorAll(%s)[%s])`, selector, n))
}

// awaitPage waits for a page of a lab that is set up. The situation is -1.
func (l *labLearner) awaitPage(page int) {
	l.T.Helper()
	l.WaitForText(fmt.Sprintf(`#lab[data-page="%d"]:is([data-phase=active], [data-phase=complete])`, page), "")
}

// awaitTerminal waits for the shell of the present sandbox.
func (l *labLearner) awaitTerminal() {
	l.T.Helper()
	l.WaitUntilUsable()
	l.WaitFor(`document.querySelector("#terminal-close:enabled") && !document.querySelector("#terminal-state").textContent`)
}

func (l *labLearner) finish(lesson *lab.Lesson) {
	l.awaitPage(-1)
	l.awaitTerminal()
	l.runAll("#lab-text", lesson.Situation)
	for i, step := range lesson.Steps {
		l.press("#lab-next")
		l.awaitPage(i)
		l.WaitForText("#lab-heading", strings.ReplaceAll(step.Title, "`", ""))
		l.solve(step)
	}
	l.press("#lab-next")
	l.WaitForText("#lab-heading", "Debrief")
	l.WaitForText("#lab-facts", "In your cluster")
	l.WaitForText("#lab-predictions", "You predicted")
	l.WaitForText("#lab-suggestion", "Next lab")
}

func (l *labLearner) solve(step *lab.Step) {
	// Help is no longer offered once the step has passed.
	if len(step.Solution.Commands) > 0 {
		for i := range step.Hints {
			l.press("#lab-help")
			l.WaitForText(fmt.Sprintf("#lab-hint-%d", i), "")
		}
		l.press("#lab-help")
	}
	l.runAll("#lab-text", step.Passage)
	l.runAll("#lab-solution", step.Solution)
	if step.Kind != wire.KindDo {
		l.answer(step)
	}
	l.WaitFor(`document.querySelector("#lab-next").ariaDisabled === "false"`)
	if step.Kind != wire.KindPredict {
		l.runAll("#lab-outcome > .prose", step.Why)
	}
}

// answer tries the options that may be right, until one is.
func (l *labLearner) answer(step *lab.Step) {
	for i, option := range step.Options {
		if !option.Right && option.Condition == "" {
			continue
		}
		tried := fmt.Sprintf(".option[data-tone]:nth-child(%d)", i+1)
		if step.Kind == wire.KindDiagnose {
			tried = `.option[data-place-tried="` + option.Place + `"]`
			l.press("[data-act=choose]:not([aria-pressed=true])")
			l.press(`#scene.choosing [data-place="` + option.Place + `"]`)
		} else {
			l.pressNth("[data-act=answer]", i)
		}
		if l.WaitForText(tried, ""); !l.Has(tried + "[data-tone=bad]") {
			return
		}
	}
	l.T.Fatalf("%s: no answer is right", step.At)
}

func (l *labLearner) runAll(part string, passage lab.Passage) {
	for i, command := range passage.Commands {
		if command.Watch {
			l.pressNth(part+" .command .run", i)
			l.WaitForText("#terminal-tabs [aria-selected=true]", "Watch")
			continue
		}
		attempt := func() error {
			l.pressNth(part+" .command .run", i)
			output, succeeded := l.outcome()
			if succeeded == command.Fails || command.Retry && command.Missing(output) != "" {
				return fmt.Errorf("%s: the command succeeded: %v, and printed:\n%s", command.At, succeeded, output)
			}
			return nil
		}
		if command.Retry {
			testbed.Eventually(l.T, attempt)
		} else if err := attempt(); err != nil {
			l.T.Fatal(err)
		}
	}
}

var labEscapes = regexp.MustCompile(`\x1b\[[?\d;]*[a-zA-Z]|\r`)

// outcome waits for the command that was clicked last, by clicking another behind it.
func (l *labLearner) outcome() (output string, succeeded bool) {
	l.commands++
	dockEvent(l.Tab, "playground:run", map[string]any{"command": fmt.Sprintf(`echo "ended" %d with $? .`, l.commands), "enter": true})
	ended := fmt.Sprintf("ended %d with ", l.commands)
	find := browser.JS(`Object.keys(printed).find(id => new RegExp(%s + "\\d+ ").test(printed[id]))`, ended)
	l.WaitFor(find)
	output = browser.Evaluate[string](l.Tab, `(id => [printed[id], printed[id] = ""][0])(`+find+`)`)
	succeeded = strings.Contains(output, ended+"0 ")
	// Bash ends each echoed command with this, and the last is the one that was clicked behind.
	if pieces := strings.Split(output, "\x1b[?2004l"); len(pieces) > 2 {
		output = strings.Join(slices.Delete(pieces, 0, len(pieces)-2), "")
	}
	return labEscapes.ReplaceAllString(output, ""), succeeded
}
