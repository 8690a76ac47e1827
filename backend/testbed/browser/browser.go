// Package browser drives a playground's page in Chromium, for tests.
package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"controlplane.example/playground/backend/testbed"
)

// pagePatience bounds one wait. A whole replay takes half a minute on an idle machine.
const pagePatience = 2 * time.Minute

// Tab is the page of a playground, open in Chromium. Its methods fail the test.
type Tab struct {
	T   testing.TB
	Ctx context.Context
	// refusals holds the API paths whose status 400 the test provokes.
	refusals sync.Map
	// relayed is true if the test cuts the page's connections.
	relayed atomic.Bool
	// restarts is true once the test has begun to replace the sandbox.
	restarts atomic.Bool
	// evicted is true once the test has begun to take the page's seat or view away.
	evicted atomic.Bool
}

// Open returns once the editor can apply. The test fails if the browser's
// console gets an error, which includes a breach of the content security policy.
func Open(t testing.TB) *Tab {
	t.Helper()
	return OpenOf(t, testbed.Start(t))
}

// OpenOf is Open for a given playground.
func OpenOf(t testing.TB, playground *testbed.Playground) *Tab {
	t.Helper()
	return openLink(t, playground.Link)
}

func openLink(t testing.TB, link string, more ...chromedp.ExecAllocatorOption) *Tab {
	t.Helper()
	p := Visit(t, link, more...)
	p.WaitUntilUsable()
	return p
}

// Visit opens any page, in a browser of its own.
func Visit(t testing.TB, link string, more ...chromedp.ExecAllocatorOption) *Tab {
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
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(options, more...)...)
	t.Cleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	p := &Tab{T: t, Ctx: ctx}
	p.Do(chromedp.EmulateViewport(1280, 720))
	p.watchConsole()

	p.Do(chromedp.Navigate(link))
	return p
}

func (p *Tab) watchConsole() {
	const last = "end of test"
	messages := chromedp.Console(p.Ctx)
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
				p.T.Errorf("browser console: %s (%s:%d)", m, m.URL, m.Line)
			}
		}
	}()
	// Messages keep their order, so once this one is read none is missed.
	p.T.Cleanup(func() {
		if _, err := chromedp.Run(p.Ctx, chromedp.Evaluate[chromedp.Void](JS("console.log(%s)", last))); err != nil {
			p.T.Errorf("the page no longer answers: %v", err)
			_ = chromedp.Cancel(p.Ctx)
		}
		<-done
	})
}

// ExpectRefusal excuses the line that the browser itself logs when a call to path gets status 400.
func (p *Tab) ExpectRefusal(path string) { p.refusals.Store(path, true) }

// ExpectRestart excuses the lines that the browser itself logs when the editor, the inspector or a terminal
// calls, of its own accord, at the moment when the sandbox is being replaced.
func (p *Tab) ExpectRestart() { p.restarts.Store(true) }

// ExpectEviction excuses the lines that the browser itself logs for the calls that are under way when
// the page loses its seat, or its view of another.
func (p *Tab) ExpectEviction() { p.evicted.Store(true) }

var noSeat = regexp.MustCompile(`status of (40[13]|50[23])|^WebSocket connection to`)

var noSandbox = regexp.MustCompile(`^(check|files?|profile|terminals/open) .*status of 50[23]|WebSocket connection to \S+/api/terminal.*response code: 503`)

func (p *Tab) isExpected(address, text string) bool {
	_, path, _ := strings.Cut(address, "/api/")
	path, _, _ = strings.Cut(path, "?")
	if p.restarts.Load() && noSandbox.MatchString(path+" "+text) || p.evicted.Load() && noSeat.MatchString(text) {
		return true
	}
	_, expected := p.refusals.Load("/api/" + path)
	if parsed, err := url.Parse(address); err == nil && !expected {
		_, expected = p.refusals.Load(parsed.Path)
	}
	return expected && strings.Contains(text, "status of 400") || p.relayed.Load() && (strings.Contains(text, "net::ERR_") || strings.HasPrefix(text, "WebSocket connection to"))
}

// Frame returns the page's sandboxed frame, which is a target of its own. It ends with the tab.
func (p *Tab) Frame() *Tab {
	p.T.Helper()
	frame := &Tab{T: p.T}
	testbed.Eventually(p.T, func() error {
		targets, err := chromedp.Targets(p.Ctx)
		for _, target := range targets {
			if target.Type == "iframe" {
				frame.Ctx, _ = chromedp.NewContext(p.Ctx, chromedp.WithTargetID(target.TargetID))
				return nil
			}
		}
		return errors.Join(errors.New("the page has no frame"), err)
	})
	return frame
}

// JS formats an expression, with each argument as a JavaScript literal.
func JS(format string, args ...any) string {
	literals := make([]any, len(args))
	for i, arg := range args {
		literals[i], _ = json.Marshal(arg)
	}
	return fmt.Sprintf(format, literals...)
}

// Do runs chromedp actions.
func (p *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.T.Helper()
	if err := chromedp.Do(p.Ctx, steps...); err != nil {
		p.T.Fatal(err)
	}
}

// Evaluate returns the value of a JavaScript expression.
func Evaluate[T any](p *Tab, expression string) T {
	p.T.Helper()
	value, err := chromedp.Run(p.Ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		p.T.Fatalf("%s: %v", expression, err)
	}
	return value
}

// WaitFor waits until a JavaScript expression is truthy.
func (p *Tab) WaitFor(condition string) {
	p.T.Helper()
	poll := chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingTimeout(pagePatience))
	if _, err := chromedp.Run(p.Ctx, poll); err != nil {
		p.T.Fatalf("waiting for %s: %v\nThe page reads:\n%s", condition, err, strings.Join(strings.Fields(p.Text("body")), " "))
	}
}

// WaitForPage waits for a visible match, which may be on a page that the present one has yet to go to.
func (p *Tab) WaitForPage(selector string) {
	p.T.Helper()
	testbed.Eventually(p.T, func() error {
		text, err := chromedp.Run(p.Ctx, chromedp.Evaluate[string](JS(
			`document.readyState === "complete" && document.querySelector(%s)?.checkVisibility() ? "" : location.href + " " + document.body?.innerText`, selector)))
		if err == nil && text != "" {
			err = fmt.Errorf("no %s in %s", selector, strings.Join(strings.Fields(text), " "))
		}
		return err
	})
}

// WaitUntilUsable waits for the picture and the editor.
func (p *Tab) WaitUntilUsable() {
	p.T.Helper()
	p.WaitFor(`document.querySelector("#apply:enabled") && document.querySelector(".node")`)
}

// WaitForText waits until a visible element that matches selector holds text.
func (p *Tab) WaitForText(selector, text string) {
	p.T.Helper()
	p.WaitFor(JS(`[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && e.textContent.includes(%s))`, selector, text))
}

// Text returns the visible text of the first match.
func (p *Tab) Text(selector string) string {
	p.T.Helper()
	return Evaluate[string](p, JS(`document.querySelector(%s).innerText`, selector))
}

// Has reports whether any match is visible.
func (p *Tab) Has(selector string) bool {
	p.T.Helper()
	return Evaluate[bool](p, JS(`[...document.querySelectorAll(%s)].some(e => e.checkVisibility())`, selector))
}

// Click clicks the first match with the mouse, and first opens the menu if it is there.
func (p *Tab) Click(selector string) {
	p.T.Helper()
	if Evaluate[bool](p, JS(`Boolean(document.querySelector(%s)?.closest("#menu:not(:popover-open)"))`, selector)) {
		p.Click("#open-menu")
	}
	p.WaitForText(selector, "")
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// ShowTimeline opens the timeline, in place of the inspector if that is open.
func (p *Tab) ShowTimeline() {
	p.T.Helper()
	if !p.Has("#toggle-timeline[aria-pressed=true]") {
		p.Click("#toggle-timeline")
	}
}

// OpenRecord opens the first row of the timeline that holds text.
func (p *Tab) OpenRecord(text string) {
	p.T.Helper()
	p.ShowTimeline()
	// Only the latest rows are listed at first, and retries can push any row out of them.
	p.WaitFor(JS(`(() => {
		const earlier = document.querySelector("#trace-earlier");
		for (let pages = 0; pages < 5 && !earlier.hidden; pages++) earlier.click();
		const row = [...document.querySelectorAll(".trace-row")].find(e => e.checkVisibility() && e.textContent.includes(%s));
		row?.click();
		return row;
	})()`, text))
}

// Choose picks the option of a select whose label starts with label.
func (p *Tab) Choose(selector, label string) {
	p.T.Helper()
	Evaluate[chromedp.Void](p, JS(`{
		const select = document.querySelector(%s);
		[...select.options].find(o => o.text.startsWith(%s)).selected = true;
		select.dispatchEvent(new Event("change"));
	}`, selector, label))
}

// Insert pastes text at the focus.
func (p *Tab) Insert(text string) {
	p.T.Helper()
	if _, err := chromedp.Call(p.Ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		p.T.Fatal(err)
	}
}

// ReduceMotion has the browser ask for reduced motion, as a system setting does.
func (p *Tab) ReduceMotion() {
	p.T.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-reduced-motion", Value: "reduce"}}
	if _, err := chromedp.Call(p.Ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		p.T.Fatal(err)
	}
}

// Edit replaces the editor's text.
func (p *Tab) Edit(text string) {
	p.T.Helper()
	p.Do(chromedp.Focus(chromedp.CSS(".cm-content")))
	modifier := kb.ModifierCtrl
	if Evaluate[bool](p, `navigator.platform.startsWith("Mac")`) {
		modifier = kb.ModifierMeta
	}
	p.Do(chromedp.KeyEvent("a", chromedp.KeyModifiers(modifier)))
	p.Insert(text)
	p.WaitForEditor(text)
}

// WaitForEditor suits a short text only: the editor leaves distant lines out of the DOM.
func (p *Tab) WaitForEditor(text string) {
	p.T.Helper()
	p.WaitFor(JS(`[...document.querySelectorAll(".cm-line")].map(e => e.textContent).join("\n") === %s`, text))
}

// Run types a command at the terminal's prompt.
func (p *Tab) Run(command string) {
	p.T.Helper()
	p.WaitForText(".xterm-rows", "$")
	p.Click(".xterm-screen")
	p.Insert(command)
	p.Do(chromedp.KeyEvent(kb.Enter))
}

// Fill replaces the text of an input.
func (p *Tab) Fill(selector, text string) {
	p.T.Helper()
	p.Do(chromedp.Focus(chromedp.CSS(selector)))
	Evaluate[chromedp.Void](p, `document.activeElement.select()`)
	p.Insert(text)
}

// SkipUntil waits for a condition, and meanwhile keeps the replay from falling behind.
func (p *Tab) SkipUntil(condition string) {
	p.T.Helper()
	p.WaitFor(`(document.querySelector("#skip").click(), ` + condition + `)`)
}
