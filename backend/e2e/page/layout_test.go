package page

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"controlplane.example/playground/backend/testbed/browser"
)

func TestPanesAndAppearanceWorkByKeyboardAndAreRemembered(t *testing.T) {
	t.Parallel()
	p := browser.Open(t)
	measure := func(expression string) float64 { return browser.Evaluate[float64](p, expression) }
	const lessonWidth, textSize = `document.querySelector("#lesson").offsetWidth`, `parseFloat(getComputedStyle(document.body).fontSize)`
	p.WaitForText("#lesson", "Press Apply")
	p.Click("#apply")
	p.WaitForText("#lesson", "Follow your request")
	p.SkipUntil(`document.querySelectorAll("#workers .pod[data-tone=ok]").length === 3`)

	p.Do(chromedp.Focus(chromedp.CSS(`[data-inspect="node-2"]`)), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
	p.WaitForText("#inspector-title", "Pod web-")
	p.Do(chromedp.KeyEvent(kb.Escape))
	p.WaitFor(`document.activeElement.matches('[data-place="node-2"] .pod') && !document.querySelector("#side").checkVisibility()`)
	p.Do(chromedp.KeyEvent("?"))
	p.WaitForText("#help-dialog", "A routine retry")
	p.Audit()
	p.Do(chromedp.KeyEvent(kb.Escape))

	narrow, small := measure(lessonWidth), measure(textSize)
	p.Do(chromedp.Focus(chromedp.CSS("#split-lesson")), chromedp.KeyEvent(kb.ArrowRight), chromedp.KeyEvent(kb.ArrowRight), chromedp.KeyEvent("d"))
	p.Click("#open-menu")
	p.Audit()
	p.Choose("#theme", "Dark")
	p.Choose("#size", "Presenter")
	wide := measure(lessonWidth)
	p.Do(chromedp.Reload())
	p.WaitUntilUsable()
	if now := measure(lessonWidth); wide < narrow+40 || now != wide {
		t.Errorf("the lesson was %v wide, then %v, and is %v after a reload", narrow, wide, now)
	}
	if large := measure(textSize); large < small*1.2 {
		t.Errorf("the presenter's text is %v px, and the usual %v", large, small)
	}
	p.WaitFor(`getComputedStyle(document.body).backgroundColor === "rgb(9, 13, 22)" && !document.querySelector("#dock").checkVisibility()`)
	p.WaitForText("#lesson", "Follow your request")

	p.Click("#tour-next")
	p.Click("#tour-next")
	p.Do(chromedp.KeyEvent("d"))
	p.Click(".xterm-screen")
	p.Insert("echo half typed ")
	p.WaitForText(".xterm-rows", "half typed")
	p.Click(`[data-toggle="lesson"].button`)
	p.Do(chromedp.KeyEvent("d"), chromedp.KeyEvent("g"))
	clickText(p, "#lesson .runnable", "kubectl delete pods")
	p.WaitForText(".xterm-rows", "deleted")

	p.Choose("#size", "Normal")
	p.ShowTimeline()
	for _, size := range [][2]int64{{768, 1024}, {1024, 768}, {1280, 720}, {1920, 1080}, {3840, 2160}} {
		p.Do(chromedp.EmulateViewport(size[0], size[1]))
		p.WaitFor(browser.JS(`innerWidth === %s && document.documentElement.scrollWidth <= innerWidth &&
			document.querySelector("#scene").getBoundingClientRect().width > 0.5 * innerWidth &&
			[...document.querySelectorAll(".top-bar, .controls")].every(e => e.scrollWidth <= e.clientWidth)`, size[0]))
	}
}
