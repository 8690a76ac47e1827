package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"controlplane.example/playground/backend/testbed"
)

// pagePatience bounds one wait. A whole replay takes half a minute on an idle machine.
const pagePatience = 2 * time.Minute

// tab is the page of a playground, open in Chromium. Its methods fail the test.
type tab struct {
	t   *testing.T
	ctx context.Context
	// refusals holds the API paths whose status 400 the test provokes.
	refusals sync.Map
}

// openPage returns once the editor can apply. The test fails if the browser's
// console gets an error, which includes a breach of the content security policy.
func openPage(t *testing.T) *tab {
	t.Helper()
	return openPageOf(t, testbed.Start(t))
}

func openPageOf(t *testing.T, playground *testbed.Playground) *tab {
	t.Helper()
	chromium := testbed.Need(t, "chromium", "chromium-browser", "google-chrome")

	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(chromium),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	// The test's own context would end before the cleanups that close the browser in order.
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	p := &tab{t: t, ctx: ctx}
	p.do(chromedp.EmulateViewport(1280, 720))
	p.watchConsole()

	p.do(chromedp.Navigate(playground.Link))
	p.waitUntilUsable()
	return p
}

func (p *tab) watchConsole() {
	const last = "end of test"
	messages := chromedp.Console(p.ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err != nil || m.Text == last {
				return
			}
			if p.isExpected(m.URL, m.Text) {
				continue
			}
			if m.Type == chromedp.ConsoleError || m.IsException() {
				p.t.Errorf("browser console: %s (%s:%d)", m, m.URL, m.Line)
			}
		}
	}()
	// Messages keep their order, so once this one is read none is missed.
	p.t.Cleanup(func() {
		if _, err := chromedp.Run(p.ctx, chromedp.Evaluate[chromedp.Void](js("console.log(%s)", last))); err != nil {
			p.t.Errorf("the page no longer answers: %v", err)
			_ = chromedp.Cancel(p.ctx)
		}
		<-done
	})
}

// expectRefusal excuses the line that the browser itself logs when a call to path gets status 400.
func (p *tab) expectRefusal(path string) { p.refusals.Store(path, true) }

func (p *tab) isExpected(address, text string) bool {
	_, path, _ := strings.Cut(address, "/api/")
	_, expected := p.refusals.Load("/api/" + path)
	return expected && strings.Contains(text, "status of 400")
}

// js formats an expression, with each argument as a JavaScript literal.
func js(format string, args ...any) string {
	literals := make([]any, len(args))
	for i, arg := range args {
		literals[i], _ = json.Marshal(arg)
	}
	return fmt.Sprintf(format, literals...)
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

func evaluate[T any](p *tab, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (p *tab) waitFor(condition string) {
	p.t.Helper()
	poll := chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingTimeout(pagePatience))
	if _, err := chromedp.Run(p.ctx, poll); err != nil {
		p.t.Fatalf("waiting for %s: %v\nThe page reads:\n%s", condition, err, strings.Join(strings.Fields(p.text("body")), " "))
	}
}

func (p *tab) waitUntilUsable() {
	p.t.Helper()
	p.waitFor(`document.querySelector("#apply:enabled") && document.querySelector(".node")`)
}

// waitForText waits until a visible element that matches selector holds text.
func (p *tab) waitForText(selector, text string) {
	p.t.Helper()
	p.waitFor(js(`[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && e.textContent.includes(%s))`, selector, text))
}

func (p *tab) text(selector string) string {
	p.t.Helper()
	return evaluate[string](p, js(`document.querySelector(%s).innerText`, selector))
}

func (p *tab) has(selector string) bool {
	p.t.Helper()
	return evaluate[bool](p, js(`[...document.querySelectorAll(%s)].some(e => e.checkVisibility())`, selector))
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.waitForText(selector, "")
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

// openRecord opens the first row of the trace that holds text.
func (p *tab) openRecord(text string) {
	p.t.Helper()
	p.waitForText(".trace-row", text)
	evaluate[chromedp.Void](p, js(`[...document.querySelectorAll(".trace-row")].find(e => e.textContent.includes(%s)).click()`, text))
}

// choose picks the option of a select whose label starts with label.
func (p *tab) choose(selector, label string) {
	p.t.Helper()
	evaluate[chromedp.Void](p, js(`{
		const select = document.querySelector(%s);
		[...select.options].find(o => o.text.startsWith(%s)).selected = true;
		select.dispatchEvent(new Event("change"));
	}`, selector, label))
}

func (p *tab) insert(text string) {
	p.t.Helper()
	if _, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		p.t.Fatal(err)
	}
}

// edit replaces the editor's text.
func (p *tab) edit(text string) {
	p.t.Helper()
	p.do(chromedp.Focus(chromedp.CSS(".cm-content")))
	modifier := kb.ModifierCtrl
	if evaluate[bool](p, `navigator.platform.startsWith("Mac")`) {
		modifier = kb.ModifierMeta
	}
	p.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(modifier)))
	p.insert(text)
	p.waitForEditor(text)
}

// waitForEditor suits a short text only: the editor leaves distant lines out of the DOM.
func (p *tab) waitForEditor(text string) {
	p.t.Helper()
	p.waitFor(js(`[...document.querySelectorAll(".cm-line")].map(e => e.textContent).join("\n") === %s`, text))
}

// run types a command at the terminal's prompt.
func (p *tab) run(command string) {
	p.t.Helper()
	p.waitForText(".xterm-rows", "$")
	p.click(".xterm-screen")
	p.insert(command)
	p.do(chromedp.KeyEvent(kb.Enter))
}
