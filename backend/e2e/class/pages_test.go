package class

import (
	"encoding/csv"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
	"controlplane.example/playground/backend/wire"
)

// markup is a learner's name and a message. It sorts before the other names.
const markup = `<img id=planted src=x>`

// person is somebody at a browser of their own.
type person struct{ *browser.Tab }

func arrive(t *testing.T, link string) person {
	t.Helper()
	p := person{browser.Visit(t, link)}
	// Animation would take the processor from the clusters.
	p.ReduceMotion()
	p.ExpectRestart()
	return p
}

// press clicks a control once it is offered. A mouse could miss one that an update has just moved.
func (p person) press(selector string) {
	p.T.Helper()
	p.WaitFor(browser.JS(`(e => e?.checkVisibility() && !e.disabled && e.ariaDisabled !== "true" && (e.click(), true))(document.querySelector(%s))`, selector))
}

func (p person) expect(condition string) {
	p.T.Helper()
	if !browser.Evaluate[bool](p.Tab, "Boolean("+condition+")") {
		p.T.Errorf("not so: %s", condition)
	}
}

// review audits the page, and may save a picture of it.
func (p person) review(name string) {
	p.T.Helper()
	p.expect(`!document.querySelector("#planted")`)
	p.Shoot(name)
	p.Audit()
}

func (p person) join(name string) {
	p.T.Helper()
	p.Fill("#name", name)
	p.press("#join-button")
	p.WaitForPage("#seat-name")
	p.WaitForText("#seat-name", name)
}

// order gives one from the desk, with what fill puts in its dialog, and waits for the receipt.
func (p person) order(kind wire.OrderKind, fill func(), receipt string) {
	p.T.Helper()
	if p.press(fmt.Sprintf("[data-order=%s]", kind)); fill != nil {
		fill()
	}
	if kind != wire.OrderBreak {
		p.press("#order-send")
	}
	p.WaitForText("#receipts li:first-child[data-tone=ok]", receipt)
}

// offersNoChange fails if a view-only page shows any control but those for reading.
func (p person) offersNoChange() {
	p.T.Helper()
	const reading = `.seat *, .view-tabs *, .transport *:not(#release-next), #toggle-timeline, #open-menu, [data-toggle], [data-inspect], [data-key], [role=tab], #terminal-reader,
		#refusal *, [data-act=back], [data-act=read-on], [data-act=next], [data-act=look-again], [aria-disabled=true], .pane-head *:not(#terminal-new, #terminal-close, #open-lab-menu), [data-tab]`
	if offered := browser.Evaluate[[]string](p.Tab, browser.JS(
		`[...document.querySelectorAll("button, select")].filter(e => e.checkVisibility() && !e.matches(%s)).map(e => e.outerHTML)`, reading)); len(offered) > 0 {
		p.T.Errorf("a viewer is offered %q", offered)
	}
}

func (p person) awaitStep(index int) {
	p.T.Helper()
	p.WaitForText(fmt.Sprintf(`#lab[data-page="%d"]:is([data-phase=active], [data-phase=complete])`, index), "")
}

// solve takes the next step, and predicts its second option.
func (p person) solve(index int, step *lab.Step) {
	p.T.Helper()
	p.press("#lab-next")
	if p.awaitStep(index); step.Kind == wire.KindPredict {
		p.press(`[data-act=answer][data-target="1"]`)
		return
	}
	p.WaitFor(`document.querySelector("#terminal-close:enabled") && !document.querySelector("#terminal-state").textContent`)
	for _, command := range slices.Concat(step.Commands, step.Solution.Commands) {
		// The browser's driver presses Enter twice, which would cut a continued line short.
		for line := range strings.SplitSeq(strings.ReplaceAll(strings.TrimSpace(command.Text), "\\\n", ""), "\n") {
			p.Run(line)
		}
	}
}

func row(n int) string { return fmt.Sprintf("#rows tr:nth-child(%d)", n) }

func TestAClassUnderCompose(t *testing.T) {
	t.Parallel()
	quota, err := lab.Load(lab.BuiltIn).Find("quota")
	if err != nil {
		t.Fatal(err)
	}
	steps := quota.Lessons[0].Steps
	p := bringUp(t, "class")

	desk := arrive(t, p.Link)
	desk.WaitForText("#local", "PLAYGROUND_URL")
	desk.review("desk-empty")
	desk.press("#first-class")
	desk.Fill("#plan-name", "Tuesday")
	desk.Fill("#plan-expected", "0")
	desk.press("#plan-all")
	desk.press(`#plan-labs [value="quota"]`)
	desk.review("desk-plan")
	desk.press("#plan-save")
	desk.WaitForPage("#class-code")
	desk.press("[data-plan=holding]")
	class := p.Desk(t, "").Classes[0]
	if !slices.Equal(class.Plan.Labs, []string{"quota"}) || desk.Text("#class-code") != class.Code {
		t.Errorf("the desk made %+v", class)
	}

	one := arrive(t, p.URL)
	one.ExpectRefusal("/join")
	one.Fill("#code", "000000")
	one.Fill("#name", markup)
	one.press("#join-button")
	one.WaitForText("#join-problem", "No class has that code")
	one.review("entrance")
	one.Fill("#code", strings.ToLower(class.Code))
	one.join(markup)
	two, three := arrive(t, class.Link), arrive(t, class.Link)
	two.WaitForText("h2", "Join Tuesday")
	two.join("Second")
	three.join("Third")
	learners := []person{one, two, three}

	desk.WaitForText(row(3), "Third")
	desk.order(wire.OrderMove, func() { desk.Choose("#order-lab", quota.Title) }, "done for 3 learners")
	for _, learner := range learners {
		learner.WaitForText("#unread", "moved you to the lab")
		learner.press("#unread-ok")
		learner.awaitStep(-1)
		learner.solve(0, steps[0])
		learner.WaitForText("#lab-standing", "collecting predictions")
		learner.expect(`document.querySelector("#lab-next").ariaDisabled === "true"`)
	}
	one.press("#hand")
	desk.WaitForText("#hands", markup)
	desk.WaitForText("#polls", "3 answers")

	// The instructor's second window.
	wall := arrive(t, p.Link)
	wall.WaitForPage("#class-code")
	wall.Do(chromedp.Navigate(browser.Evaluate[string](desk.Tab, `document.querySelector("#open-projector").href`)))
	wall.WaitForText("#projector", "3 learners")
	wall.WaitFor(`document.querySelector("#qr").naturalWidth > 0`)
	wall.expect(browser.JS(`["/seat/", "Second", %s].every(secret => !(location.href + document.documentElement.outerHTML).includes(secret))`, p.Token))
	wall.review("projector")
	wall.Choose("#slide", quota.Title)
	wall.WaitForText("#slide-poll", "3 answers")
	wall.expect(`!document.querySelector("#slide-poll .share, #slide-poll .right")`)
	desk.press("#polls [data-reveal]")
	wall.WaitForText("#slide-poll .right", "It is refused")
	wall.review("projector-poll")

	for _, learner := range learners {
		learner.solve(1, steps[1])
	}
	desk.WaitForText(row(1)+" .error", "must specify requests.cpu")
	desk.press(row(1) + " input")
	desk.order(wire.OrderTell, func() { desk.Fill("#order-text", "Read the error. "+markup) }, "done for 1 learner")
	one.WaitForText("#unread", markup)

	wall.Do(chromedp.Navigate(browser.Evaluate[string](desk.Tab, `document.querySelector("#rows a").href`)))
	wall.WaitForText("#viewing", markup)
	wall.WaitForText(".xterm-rows", "Forbidden")
	wall.Run("touch intruded")
	wall.awaitStep(1)
	wall.press(`#workers [data-inspect="node-1"]`)
	wall.WaitForText("#inspector-body", "What it does")
	wall.offersNoChange()
	wall.review("watch")
	one.WaitForText("#watched", "watching")
	one.review("learner")
	wall.Do(chromedp.Navigate("about:blank"))
	desk.press("#hands .quiet")
	one.WaitForText("#hand", "Raise hand")

	desk.press("[data-plan=holding]")
	for i := 2; i < len(steps); i++ {
		for _, learner := range learners {
			learner.solve(i, steps[i])
		}
	}
	desk.WaitFor(`document.querySelector("#spread button").textContent === "Complete3"`)

	desk.order(wire.OrderBreak, func() {
		desk.WaitFor(`document.querySelector("#fault-kind optgroup")`)
		desk.Choose("#fault-kind", "stop")
		desk.Choose("#fault-setup [name=target]", "kube-scheduler")
		desk.press("#fault-hidden")
		desk.review("desk-fault")
		desk.press("#fault-setup .danger")
	}, "Hidden fault")
	desk.WaitForText(row(1)+" .faults", "(hidden)")
	desk.review("desk")
	one.WaitForText("#health", "kube-scheduler")
	one.expect(`!document.querySelector(".fault-count").checkVisibility()`)
	two.WaitForText("#health", "cluster ready")
	desk.order(wire.OrderUnhide, nil, "Unhide")
	one.WaitForText(".fault-count", "1")
	desk.order(wire.OrderHeal, nil, "Heal")
	one.WaitForText("#health", "cluster ready")

	if rows := desk.download(); len(rows) != 4 || fmt.Sprint(rows[1][:3]) != "["+markup+" quota yes]" || rows[3][2] != "yes" {
		t.Errorf("the results are %q", rows)
	}

	wall.Do(chromedp.Navigate(class.PresenterLink))
	desk.press("[data-plan=presenting]")
	wall.WaitForText("#presenting", "The class can see")
	wall.Run("echo shown-$((6*7))")
	two.press("#follow")
	two.WaitForPage("#unfollow")
	two.WaitForText(".xterm-rows", "shown-42")
	two.offersNoChange()
	two.review("follow")
	for _, learner := range learners {
		learner.ExpectEviction()
	}
	desk.press("[data-plan=presenting]")
	two.WaitForPage("#seat-name")

	desk.press(row(1) + " input")
	desk.press(row(3) + " input")
	desk.order(wire.OrderRemove, func() { desk.review("desk-remove") }, "done for 1 learner")
	three.WaitForPage("#arrival")
	three.WaitForText("#arrival", "removed your seat")

	one.Run("clear; echo kept-$((6*7)) | tee note")
	one.WaitForText(".xterm-rows", "kept-42")
	one.press("#open-sign-out")
	one.press("#sign-out-dialog .secret-link summary")
	link := one.Text("#sign-out-dialog code")
	one.Click("#sign-out-dialog .secret-link button")
	one.WaitForText("#sign-out-dialog", "Copied")
	one.review("sign-out")
	one.press("#sign-out")
	one.WaitForPage("#arrival")
	for _, tab := range []person{desk, wall, two} {
		tab.Do(chromedp.Navigate("about:blank"))
	}

	// Pods were simulated so far, to spare the machine. Compose's own choice is Docker.
	p.env = append(p.env, "PLAYGROUND_PODS=")
	p.restoreFromBackup()
	one.Do(chromedp.Navigate(link))
	one.WaitForText("#seat-name", markup)
	one.WaitForText("#lab[data-phase=complete]", quota.Title)
	one.WaitUntilUsable()
	one.Run("clear; echo $(cat note; ls intruded 2>&1 | grep -o 'No such'; kubectl get deployment web -n shop -o name)")
	one.WaitForText(".xterm-rows", "kept-42 No such deployment.apps/web")
	one.WaitForText("[data-runtime=docker]", "")
	retried(t, p.As(path.Base(link)), `kubectl get --raw /api/v1/namespaces/shop/pods/$(kubectl get pods -n shop -o jsonpath='{.items[0].metadata.name}'):8080/proxy/`, "v2")
	desk.Do(chromedp.Navigate(p.URL + "/desk"))
	desk.WaitForPage(row(2))
	desk.Click("#end-class")
	desk.Fill("#order-name", "Tuesday")
	desk.press("#order-send")
	desk.WaitForText("#no-class", "Create a class")
	one.WaitForPage("#arrival")
	desk.Do(chromedp.Navigate("about:blank"))
}

// download saves the results as the desk's menu does.
func (p person) download() [][]string {
	dir := p.Downloads()
	p.Click("#results")
	var rows [][]string
	testbed.Eventually(p.T, func() error {
		text, err := os.ReadFile(filepath.Join(dir, "Tuesday.csv"))
		if err == nil {
			rows, err = csv.NewReader(strings.NewReader(string(text))).ReadAll()
		}
		return err
	})
	return rows
}

func TestOnlyAPersonKeepsASeatAwake(t *testing.T) {
	t.Parallel()
	h := testbed.StartHall(t, filepath.Join(t.TempDir(), "data"), "--idle", "8s")
	learner := arrive(t, h.NewClass(t, wire.ClassPlan{Name: "Small"}).Link)
	learner.join("One")
	const pretend = `dispatchEvent(new KeyboardEvent("keydown")) && dispatchEvent(new PointerEvent("pointerdown")) && `
	learner.WaitFor(pretend + `document.querySelector("#health-text").textContent === "Asleep"`)
	learner.WaitForText("#rest", "Your cluster is asleep")
	learner.review("asleep")

	// Sockets that were retried would be opened within the longest wait between two attempts.
	browser.Evaluate[chromedp.Void](learner.Tab, `{
		window.calls = [], window.began = performance.now();
		const count = { construct: (f, args) => (calls.push(args[0]), new f(...args)), apply: (f, _, args) => (calls.push(args[0]), f(...args)) };
		WebSocket = new Proxy(WebSocket, count), fetch = new Proxy(fetch, count);
	}`)
	learner.WaitFor(pretend + `performance.now() > began + 4500`)
	if calls := browser.Evaluate[[]string](learner.Tab, "calls"); len(calls) > 0 {
		t.Errorf("asleep, the page called %q", calls)
	}
	testbed.Eventually(t, func() error {
		if learner.Do(chromedp.KeyEvent(kb.Shift)); learner.Has("#rest") || !learner.Has("#terminal-close:enabled") {
			return fmt.Errorf("it reads %q", learner.Text("#health"))
		}
		return nil
	})
	learner.Do(chromedp.Navigate("about:blank"))
}

func TestALargeGridLeavesTheInstructorsPlaceAlone(t *testing.T) {
	t.Parallel()
	h := testbed.StartHall(t, filepath.Join(t.TempDir(), "data"), "--seats", "1")
	class := h.NewClass(t, wire.ClassPlan{Name: "Large"})
	var last *testbed.Playground
	for i := range 200 {
		last = h.Join(t, class.Code, fmt.Sprint("Seat ", i+1))
	}
	desk := arrive(t, h.Link)
	desk.WaitForPage(row(200))
	desk.Choose("#sort", "Raised hands first")
	desk.Do(chromedp.Focus(chromedp.CSS(row(1)+" input")), chromedp.KeyEvent(kb.End), chromedp.KeyEvent(kb.ArrowUp), chromedp.KeyEvent(" "))
	desk.WaitForText("#recipients", "1 selected")

	// The order would now put the last row first.
	last.Send(t, "/api/hand", wire.Hand{Raised: true}, nil)
	desk.WaitForText(row(200), "Hand")
	desk.expect(`document.activeElement.ariaLabel === "Select Seat 199" && document.activeElement.checked`)
	desk.review("desk-large")
	desk.Do(chromedp.Focus(chromedp.CSS("#sort")))
	desk.WaitForText(row(1), "Seat 200")
	desk.expect(`document.querySelector("#rows :checked").ariaLabel === "Select Seat 199"`)
	desk.Do(chromedp.Navigate("about:blank"))
}
