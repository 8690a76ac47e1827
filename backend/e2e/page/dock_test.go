package page

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
	"controlplane.example/playground/backend/wire"
)

// dockScreen is the terminal in view.
const dockScreen = ".screen:not([hidden]) .xterm-rows"

func dockEvent(p *browser.Tab, name string, detail map[string]any) {
	browser.Evaluate[chromedp.Void](p, browser.JS(`void dispatchEvent(new CustomEvent(%s, {detail: %s}))`, name, detail))
}

// dockRun runs a command as a lesson does, and waits for a text that is not in the command.
func dockRun(p *browser.Tab, command, output string) {
	p.T.Helper()
	p.WaitForText(dockScreen, "$")
	dockEvent(p, "playground:run", map[string]any{"command": command, "enter": true})
	p.WaitForText(dockScreen, output)
}

func dockOpenFile(p *browser.Tab, name string) {
	p.T.Helper()
	p.Click("#file")
	// A list that came later would replace the dialog's complaint.
	p.WaitFor(`document.querySelector("#files").open && !document.querySelector("#files-note").textContent.startsWith("Loading")`)
	p.Fill("#files-name", name)
	p.Do(chromedp.KeyEvent(kb.Enter))
}

// dockSuggest waits for a suggestion and takes it.
func dockSuggest(p *browser.Tab, label string) {
	p.T.Helper()
	p.WaitForText(".cm-tooltip-autocomplete [aria-selected]", label)
	// A new list lies far above the page until it has been measured.
	p.WaitFor(`document.querySelector(".cm-tooltip-autocomplete")?.getBoundingClientRect().bottom > 0`)
	p.Click(".cm-tooltip-autocomplete [aria-selected]")
}

func TestEditorSuggestsChecksAndDryRuns(t *testing.T) {
	t.Parallel()
	playground := startGuarded(t)
	p := browser.OpenOf(t, playground)
	p.WaitForText("#apply.beckon", "Apply")
	p.WaitForText("#problems", "No problems found")

	p.Edit("k")
	p.Do(chromedp.KeyEvent("ind: Deploym"))
	dockSuggest(p, "Deployment")
	p.WaitForEditor("apiVersion: apps/v1\nkind: Deployment")

	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - name: a\n    image: nginx\n    "
	p.Edit(pod)
	p.Do(chromedp.KeyEvent("imagePu"))
	p.WaitForText(".schema-doc", "Image pull policy")
	p.Audit()
	dockSuggest(p, "imagePullPolicy")
	dockSuggest(p, "Always")
	p.WaitForText(".cm-line", "imagePullPolicy: Always")

	p.Click("#dry-run")
	p.WaitForText("#results", "pod/a created (server dry run)")
	p.WaitForText("#results [data-origin=server]", `spec.serviceAccountName: "default"`)
	if got := playground.Run(t, "kubectl", "get", "pods", "-o", "name"); got != "" {
		t.Errorf("a dry run stored %s", got)
	}

	p.Edit(pod + "portz: []")
	p.WaitForText("#problems", `Line 8: Unknown field "portz"`)
	p.WaitForText(".cm-lintRange-error", "portz")
	p.Audit()

	dockEvent(p, "playground:example", map[string]any{"title": "Refused by Pod Security"})
	p.WaitForText("#results", "Your text is kept")
	p.Click("#apply")
	p.WaitForText(".cm-lintRange-error", "privileged: true")
	p.Choose("#examples", "Pod (8 lines)")
	p.WaitForText(".cm-line", "kind: Pod")
	p.WaitForText("#problems", "portz")

	// Without an API server a new shell starts, and the schemas that were read still serve.
	p.Click("#terminal-new")
	p.WaitForText("#terminal-tabs [aria-selected=true]", "2")
	dockRun(p, `mv "$CLUSTER"/cp-1/manifests/kube-apiserver.yaml ~; while k get ns &>/dev/null; do :; done; echo down-$((6*7))`, "down-42")
	p.Do(chromedp.Reload())
	dockRun(p, "echo still-$((6*7))", "still-42")
	p.WaitForText("#problems", "portz")
}

func TestEditorSharesFilesWithTheTerminal(t *testing.T) {
	t.Parallel()
	playground := testbed.Start(t)
	p := browser.OpenOf(t, playground)
	home := func(name string) string { return filepath.Join(playground.Dir, "sandbox", "home", name) }
	holds := func(name, want string) {
		t.Helper()
		testbed.Eventually(t, func() error {
			if got, _ := os.ReadFile(home(name)); string(got) != want {
				return fmt.Errorf("%s holds %q, want %q", name, got, want)
			}
			return nil
		})
	}
	p.WaitForText("#file-state", "Saved")
	dockRun(p, "kubectl apply -f app.yaml", "service/web created")
	p.Edit("a: 1")
	holds("app.yaml", "a: 1")
	dockRun(p, "echo 'b: 2' >app.yaml", "")
	p.WaitForEditor("b: 2\n")

	// Saves are held back, so that both sides change the file at once.
	clash := func(mine, theirs string) {
		browser.Evaluate[chromedp.Void](p, `{
			const plain = fetch, held = new Promise(release => window.release = () => { window.fetch = plain; release(); });
			window.fetch = (path, init) => path === "/api/file" ? held.then(() => plain(path, init)) : plain(path, init);
		}`)
		p.Edit(mine)
		if err := os.WriteFile(home("app.yaml"), []byte(theirs), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	clash("mine: 1", "theirs: 1")
	browser.Evaluate[chromedp.Void](p, `release()`)
	p.WaitForText("#file-notice", "changed outside this editor")
	p.Audit()
	p.Click("#file-notice button:first-of-type")
	holds("app.yaml", "mine: 1")
	holds("app.yaml.kept-1", "theirs: 1")
	p.WaitForText("#file-state", "Saved")

	clash("mine: 2", "theirs: 2")
	p.Do(chromedp.Reload())
	p.WaitForText("#file-notice", "changed outside this editor")
	p.WaitForEditor("mine: 2")
	p.Click("#file-notice button:last-of-type")
	p.WaitForEditor("theirs: 2")
	holds("app.yaml.kept-2", "mine: 2")

	const markup = "<img id=planted src=x onerror=alert(1)>"
	dockRun(p, "printf 'a\\0' >backup.db; echo '"+markup+": 1' >'"+markup+".yaml'; rm app.yaml", "")
	p.WaitForText("#file-notice", "app.yaml was removed")
	p.Click("#file-notice button")
	holds("app.yaml", "theirs: 2")
	dockOpenFile(p, "backup.db")
	p.WaitForText("#files-note", "it is binary")
	p.Fill("#files-name", "<img")
	p.WaitForText("#files-list", markup)
	p.Audit()
	p.Click("#files-list button")
	p.WaitForText("#file-name", markup)
	p.WaitForEditor(markup + ": 1\n")
	if browser.Evaluate[bool](p, `document.querySelector("#planted") !== null`) {
		t.Error("a file's name or text became an element")
	}
	dockOpenFile(p, "notes/new.txt")
	p.WaitForText("#file-name", "notes/new.txt")
	p.Edit("hello")
	holds("notes/new.txt", "hello")

	// A user's own EDITOR would take the place of the page's.
	edit := "clear; kubectl edit configmap c"
	if os.Getenv("EDITOR") != "" {
		edit = "EDITOR=edit; " + edit
	}
	playground.Run(t, "kubectl", "create", "configmap", "c", "--from-literal=a=old")
	dockRun(p, edit, "Editing in the page's editor")
	p.WaitForText("#file-name", "kubectl-edit")
	p.Audit()
	p.Click("#edit-cancel")
	p.WaitForText(dockScreen, "Edit cancelled")
	p.WaitForEditor("hello")
	dockRun(p, edit, "Editing in the page's editor")
	p.WaitForText("#file-name", "kubectl-edit")
	p.Edit(strings.ReplaceAll(playground.Run(t, "kubectl", "get", "configmap", "c", "-o", "jsonpath={@}"), `"old"`, `"new"`))
	p.Click("#edit-finish")
	p.WaitForText(dockScreen, "configmap/c edited")
	p.WaitForEditor("hello")
	if got := playground.Run(t, "kubectl", "get", "configmap", "c", "-o", "jsonpath={.data.a}"); got != "new" {
		t.Errorf("after the edit the value is %q", got)
	}
}

func TestTerminalsOutliveThePage(t *testing.T) {
	t.Parallel()
	p := browser.Open(t)
	dockRun(p, "mine=first; echo one-$((6*7))", "one-42")
	p.Click("#terminal-new")
	p.WaitForText("#terminal-tabs [aria-selected=true]", "2")
	// A live query is answered.
	dockRun(p, `mine=second; printf '\e[6n'; read -rsd R; echo answered-$((6*7))`, "answered-42")

	p.Do(chromedp.Reload())
	p.WaitForText(dockScreen, "answered-42")
	// Had the replayed query been answered, the answer would spoil this command.
	dockRun(p, "echo is-$mine", "is-second")

	p.Do(chromedp.Focus(chromedp.CSS("#terminal-tabs [aria-selected=true]")), chromedp.KeyEvent(kb.ArrowLeft))
	p.WaitForText(dockScreen, "one-42")
	browser.Evaluate[chromedp.Void](p, `{
		const send = WebSocket.prototype.send;
		WebSocket.prototype.send = function (data) {
			send.call(this, data);
			if (data[0] !== 13) return;
			WebSocket.prototype.send = send;
			this.close();
			window.dropped = true;
		};
	}`)
	dockRun(p, "echo during-$mine", "during-first")
	if text := p.Text(dockScreen); !browser.Evaluate[bool](p, "window.dropped === true") || strings.Count(text, "during-first") != 1 || strings.Count(text, "one-42") != 1 {
		t.Errorf("after a dropped connection the screen reads:\n%s", text)
	}

	dockRun(p, `printf '\e[?1049h\e[Hfull-%s' screen; read -r; printf '\e[?1049l'`, "full-screen")
	p.Do(chromedp.Reload())
	p.WaitForText(dockScreen, "full-screen")
	// A full-screen program is sent no clicked command.
	dockEvent(p, "playground:run", map[string]any{"command": "unwanted", "enter": true})
	p.WaitForText("#terminal-state", "Quit this program first")
	p.Do(chromedp.Focus(chromedp.CSS(".screen:not([hidden]) .xterm-helper-textarea")))
	p.Insert("typed")
	p.WaitForText(dockScreen, "full-screentyped")
	p.Do(chromedp.KeyEvent(kb.Enter))
	p.WaitForText(dockScreen, "during-first")
	dockRun(p, "seq 400000; echo flood-$((6*7))", "flood-42")

	dockEvent(p, "playground:run", map[string]any{"command": "echo pasted-$((6*7))", "enter": false})
	p.WaitForText(dockScreen, "echo pasted")
	p.Insert("-more")
	p.Do(chromedp.KeyEvent(kb.Enter))
	p.WaitForText(dockScreen, "pasted-42-more")

	p.Do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(kb.ModifierShift)))
	p.WaitFor(`document.activeElement.id === "terminal-reader"`)
	p.Do(chromedp.KeyEvent(kb.Enter))
	p.WaitForText(".xterm-accessibility-tree", "pasted-42-more")
	p.Audit()
	p.Click("#terminal-reader")

	size := browser.JS(`parseFloat(getComputedStyle(document.querySelector(%s)).fontSize)`, dockScreen)
	browser.Evaluate[chromedp.Void](p, `window.usual = `+size+`, void (document.documentElement.style.fontSize = "20px", document.documentElement.dataset.size = "presenter")`)
	p.WaitFor(size + ` > usual`)

	width := `Math.round(document.querySelector("#dock .editor").offsetWidth / document.querySelector("#dock").offsetWidth * 100)`
	p.Do(chromedp.Focus(chromedp.CSS("#dock-split")), chromedp.KeyEvent(kb.ArrowLeft), chromedp.Reload())
	p.WaitUntilUsable()
	p.WaitFor(width + ` === 48`)

	for tabs := 3; tabs <= wire.MaxTerminals; tabs++ {
		p.Click("#terminal-new:enabled")
		p.WaitForText("#terminal-tabs [aria-selected=true]", strconv.Itoa(tabs))
	}
	p.WaitForText("#terminal-state", "8 is the limit")
	p.Click("#terminal-close")
	p.WaitForText("#terminal-tabs [aria-selected=true]", "7")
	dockRun(p, "exit", "")
	p.WaitFor(`document.querySelectorAll("#terminal-tabs [role=tab]").length === 6`)
}
