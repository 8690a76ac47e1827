package page

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
)

// labMarkup is in the title, the text, a term, a check and a fact of the lab in testdata.
const labMarkup = `<img id=planted src=x onerror="window.planted=1">`

func TestAnAuthorsLabIsOfferedReadAndResumed(t *testing.T) {
	t.Parallel()
	shelf := filepath.Join(testbed.Root, "backend", "e2e", "page", "testdata", "labs")
	playground := testbed.StartOn(t, testbed.Binary, filepath.Join(t.TempDir(), "data"), "--lessons", shelf)
	l := &labLearner{Tab: browser.OpenOf(t, playground)}
	l.ExpectRestart()
	showsAsText := func(selector string) {
		t.Helper()
		l.WaitForText(selector, labMarkup)
		if browser.Evaluate[bool](l.Tab, `"planted" in window || Boolean(document.querySelector('[href^="javascript"]'))`) {
			t.Fatalf("markup in %s became an element", selector)
		}
	}
	isRinged := func(selector string) {
		t.Helper()
		l.WaitFor(browser.JS(`[...document.querySelectorAll(%s)].some(e => getComputedStyle(e).outline.includes("solid") && getComputedStyle(e).outlineWidth === "3px")`, selector))
	}

	l.Click("#labs")
	showsAsText(`#track-more [data-lab=tour]`)
	l.press("#catalogue summary")
	l.WaitForText("#catalogue details pre", "markup/lesson.md:1: HTML")
	l.WaitForText("#catalogue details pre", "javascript:")
	if l.Has("[data-lab=markup]") {
		t.Error("the lab with a script is offered")
	}
	l.Audit()
	l.Do(chromedp.KeyEvent(kb.Escape))

	// Work in free play is not replaced without a yes.
	playground.Run(t, "kubectl", "create", "configmap", "mine")
	for _, reply := range []string{"#lab-dialog-cancel", "[data-act=confirm]"} {
		playground.Run(t, "kubectl", "get", "configmap", "mine")
		browser.Evaluate[chromedp.Void](l.Tab, `void (location.hash = "lab=tour")`)
		l.press("#lab-dialog [data-act=start]")
		l.WaitForText("#lab-dialog", "checkpoint")
		if l.Has("#lab") {
			t.Fatal("the lab began before it was confirmed")
		}
		l.press(reply)
	}
	l.awaitPage(-1)
	l.WaitForText("#lab-notices", "free-play-")
	showsAsText("#lab-text")
	l.WaitFor(`document.querySelector("#lab-text a[target=_blank]").relList.contains("noopener")`)
	l.WaitForEditor("note: from the lab\n")
	l.WaitFor(`["#file-name", ".editor .pane-head"].map(s => document.querySelector(s)).every(e => e.scrollWidth <= e.clientWidth) && document.querySelector("#examples").offsetWidth > 90`)
	l.Do(chromedp.Focus(chromedp.CSS(".term-link")), chromedp.KeyEvent(kb.Enter))
	showsAsText("#term")
	l.Audit()
	l.Do(chromedp.KeyEvent(kb.Escape))
	l.WaitFor(`document.activeElement.matches(".term-link") && !document.querySelector("#term").checkVisibility()`)
	l.press(".look-link")
	l.WaitForText("#view-etcd .raft-table", "etcd-1")
	l.WaitFor(`document.activeElement.matches(".term-link")`)

	l.press("#lab-next")
	isRinged(`#view-cluster:not([inert]) .pod[data-key*="/default/shop-"]`)
	l.press("[data-act=answer]")
	l.WaitForText("#lab-options", "will be checked")
	if _, err := playground.Try("", "kubectl", "create", "configmap", "Misnamed"); err == nil {
		t.Error("a name with a capital was accepted")
	}
	l.SkipUntil(`document.querySelector("#refusal:not([hidden])")`)
	l.press("#lab-next")
	l.awaitPage(1)
	l.WaitFor(`document.querySelector("#refusal").hidden`)
	isRinged("[data-gate=admit]")

	// The second command goes back to the first terminal, while the watch goes on.
	l.awaitTerminal()
	l.press("[data-act=watch]")
	l.WaitForText(dockScreen, "kube-root-ca.crt")
	l.press("[data-act=run]")
	l.WaitForText(dockScreen, "configmap/sign created")
	showsAsText("#lab-standing")
	l.pressNth("[data-act=paste]", 2)
	l.WaitForText(dockScreen, "touch pasted-2")
	dockRun(l.Tab, "echo after-$((6*7))", "after-42")
	if _, err := os.Stat(filepath.Join(playground.Dir, "sandbox", "home", "pasted-1")); err == nil {
		t.Error("a pasted command was run")
	}
	l.press("[data-act=watch]")
	l.WaitForText("#terminal-tabs [aria-selected=true]", "Watch 2")
	l.WaitForText(dockScreen, "sign ")

	l.press("#lab-help")
	l.WaitForText("#lab-hint-0", "Change it")
	l.Do(chromedp.Reload())
	l.WaitForText("#lab-hint-0", "Change it")
	l.awaitTerminal()
	for _, part := range []string{"#lab-hint-1", "#lab-hint-2", "#lab-solution"} {
		l.press("#lab-help")
		l.WaitForText(part, "")
	}
	l.press(`[data-inspect="node-1"]`)
	l.WaitForText("#inspector-title", "node-1")
	l.WaitFor(`["#lab-standing", "#lab-next"].map(s => document.querySelector(s).getBoundingClientRect()).every(box => box.height > 0 && box.bottom <= innerHeight)`)
	l.Audit()

	// Passing leaves the reader's place, focus and selection alone.
	browser.Evaluate[chromedp.Void](l.Tab, `{
		document.querySelector("#lab-text .run").focus();
		getSelection().selectAllChildren(document.querySelector("#lab-hint-0 p"));
		document.querySelector("#lab-body").scrollTop = 40;
	}`)
	playground.Run(t, "kubectl", "patch", "configmap", "sign", "-p", `{"data":{"text":"done"}}`)
	l.WaitForText("#lab-news", "has passed")
	if got := browser.Evaluate[string](l.Tab, `[document.querySelector("#lab-body").scrollTop, document.activeElement.className, getSelection()].join()`); got != "40,run,Change it." {
		t.Errorf("after the step passed, the scroll position, focus and selection are %q", got)
	}
	l.WaitForText(".prediction", "You predicted: It is refused")
	l.WaitForText(".prediction", "What happened: It is stored")
	showsAsText("#lab-outcome")

	// A reset loses the lab's cluster, and a new one is brought to the same step.
	if code, body := playground.Post(t, "/api/reset", ""); code >= http.StatusMultipleChoices {
		t.Fatalf("reset: %d %s", code, body)
	}
	l.press("#lab-standing [data-act=resume]")
	l.awaitPage(1)
	l.press("#lab-next")
	l.awaitPage(2)
	l.WaitForText("#lab-place", "Scheduler")
	l.Choose("#lab-place", "node-1")
	l.press("[data-act=answer-place]")
	l.WaitForText(".option[data-tone=bad]", "node-1")
	l.WaitUntilUsable()
	l.press("[data-act=choose]")
	l.WaitForText("#choosing", "")
	l.Audit()
	l.Click(`[data-place="kube-scheduler"]`)
	l.WaitForText(".option[data-tone=ok]", "It was stopped")

	l.press("#lab-next")
	showsAsText("#lab-facts")
	l.WaitForText("#lab-predictions", "It went differently")
	l.Audit()
	for page := 2; page >= 1; page-- {
		l.press("#lab-back")
		l.WaitForText("#lab-place-count", fmt.Sprint(page+1, " of 3"))
	}
	l.Click("#open-lab-menu")
	l.Click("#lab-menu [data-act=leave]")
	l.WaitForText("#tour-labs", "Guided labs")
}
