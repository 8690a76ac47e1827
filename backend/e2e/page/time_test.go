package page

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
)

func waitForPodCount(p *browser.Tab, n int) {
	p.T.Helper()
	p.WaitFor(browser.JS(`document.querySelectorAll("#workers .pod, #waiting .pod").length === %s`, n))
}

func TestTimeRewindsStepsFiltersAndShowsAWaterfall(t *testing.T) {
	t.Parallel()
	b := testbed.StartBench(t, "sim")
	// A simulated pod could otherwise be ready before kubectl has sent its last request.
	b.Run(t, "break", "freeze", "kube-scheduler")
	b.Deploy(testbed.WebApp)
	b.Do("create configmap meanwhile")
	b.Run(t, "heal", "--all")
	b.AwaitReplicas(t, "default", 3)
	// All of that happened before the page opened.
	p := browser.OpenOf(t, b.Playground)
	waitForPodCount(p, 3)

	p.OpenRecord("create Pod web")
	p.Click("[data-moment]")
	p.WaitForText("#mode", "Replay paused")
	p.WaitForText("#narration", "wants 3 pods and has 0")
	waitForPodCount(p, 1)
	p.WaitForText("#waiting .pod", "Pending")
	p.Click("#step-back")
	waitForPodCount(p, 0)
	p.WaitForText("#narration", "Validating admission has no objection")
	p.Do(chromedp.KeyEvent("."))
	waitForPodCount(p, 1)
	p.Click("#waiting .pod")
	p.WaitForText("#inspector", "where the replay stands")
	p.WaitForText("#inspector .why", "has not reported on it yet")
	p.Audit()

	p.Do(chromedp.Focus(chromedp.CSS("#scrubber")), chromedp.KeyEvent(kb.Home))
	p.WaitFor(`!document.querySelector("#workloads .item")`)
	p.Do(chromedp.KeyEvent(kb.End))
	waitForPodCount(p, 3)
	p.OpenRecord("create ConfigMap meanwhile")
	p.Click("[data-moment]")
	p.WaitForText(`[data-place="kube-scheduler"] .flag`, "freeze")
	p.Do(chromedp.KeyEvent("l"))
	p.WaitForText("#mode", "Live")
	p.WaitFor(`!document.querySelector("#scene .flag")`)

	p.OpenRecord("create Deployment web")
	p.Click("[data-waterfall]")
	p.WaitForText("#waterfall .headline", "kubectl returned after")
	p.WaitForText("#waterfall .lane", "create Pod × 3")
	p.WaitForText("#waterfall .lane", "kubelet ready × 3")
	places := browser.Evaluate[[]float64](p, `{
		const span = (text, i) => [...[...document.querySelectorAll(".lane")].find(e => e.textContent.includes(text)).querySelectorAll(".span")].at(i);
		[span("create Deployment", 0), document.querySelector(".returned"), span("kubelet ready", -1)].map(e => parseFloat(e.style.left));
	}`)
	if places[0] >= places[1] || places[1] >= places[2] {
		t.Errorf("kubectl does not return between its first request and the last pod becoming ready: they are at %v%%", places)
	}
	p.Audit()
	p.Click(`[data-view="cluster"]`)

	p.ShowTimeline()
	if p.Has(".trace-row.background") {
		t.Error("bookkeeping is listed by default")
	}
	p.WaitForText("#heartbeats", "folded away")
	p.Choose("#filter", "Clients")
	p.WaitFor(`!/controller|kubelet/.test([...document.querySelectorAll(".trace-row .who")].map(e => e.textContent).join())`)
	p.WaitForText(".trace-row", "create ConfigMap meanwhile")
	p.Click("#focus")
	clickText(p, "#workloads .item-name", "web")
	clickText(p, "#inspector .button", "Follow")
	p.ShowTimeline()
	p.WaitForText("#focus", "Only Deployment web")
	p.WaitForText(".trace-row", "schedule Pod web")
	p.WaitFor(`!/ConfigMap|Service/.test([...document.querySelectorAll(".trace-row .what")].map(e => e.textContent).join())`)
	p.Audit()
	p.Click("#focus")
	b.Do("create configmap later")
	p.Click("#background")
	b.Do("scale deployment web --replicas=2")
	p.SkipUntil(`document.querySelector(".trace-row.background")`)
}

func TestStepModeReleasesOneWriteAtATime(t *testing.T) {
	t.Parallel()
	b := testbed.StartBench(t, "sim")
	p := browser.OpenOf(t, b.Playground)
	// pastStartUp waits for a text, and releases start-up's last writes, which may be held ahead of the app's.
	pastStartUp := func(selector, text string) {
		t.Helper()
		p.WaitFor(browser.JS(`(() => {
			if (document.querySelector(%s)?.textContent.includes(%s)) return true;
			const button = document.querySelector("#release"), id = button?.dataset.value;
			if (!id || id === window.released || /\bweb\b/.test(document.querySelector("#inspector .note")?.textContent)) return false;
			window.released = id;
			button.click();
		})()`, selector, text))
	}
	p.Click("#step-mode:enabled")
	pastStartUp("#inspector", "Nothing is held")
	b.Do("create deployment web --image=nginx")

	pastStartUp("#inspector .note", "The Deployment controller is about to create ReplicaSet web-")
	p.WaitForText("#inspector .diff ins", "image: nginx")
	p.WaitForText(`[data-place="kube-controller-manager"] .flag`, "1 held")
	p.Audit()
	if sets := b.Do("get replicasets -o name"); sets != "" {
		t.Fatalf("a held write was stored: %s", sets)
	}
	// releaseUntil releases whatever is shown, until that is the write that text names.
	releaseUntil := func(text string) {
		t.Helper()
		p.WaitFor(browser.JS(`(() => {
			const button = document.querySelector("#release"), id = button.dataset.value;
			if (document.querySelector("#inspector .note")?.textContent.includes(%s)) return true;
			if (id && id !== window.released) button.click();
			window.released = id;
		})()`, text))
	}
	releaseUntil("The ReplicaSet controller is about to create Pod web-")
	if pods := b.Do("get pods -o name"); pods != "" {
		t.Fatalf("a pod exists before its write was released: %s", pods)
	}
	releaseUntil("The scheduler is about to bind Pod web-")
	p.WaitForText("#inspector .diff", "name: node-")
	b.AwaitOutput("Pending:", "get", "pods", "-o", "jsonpath={.items[0].status.phase}:{.items[0].spec.nodeName}")
	releaseUntil("is about to patch the status of Pod web-")
	p.WaitForText("#inspector .diff ins", "containerStatuses")

	// Step mode belongs to the cluster, and not to one page.
	p.Do(chromedp.Reload())
	p.WaitForText("#release-next", "Release 1 of")
	p.Click("#step-mode")
	clickText(p, "#inspector .button", "End step mode")
	b.AwaitReplicas(t, "default", 1)
	p.WaitFor(`document.querySelector("#release-next").hidden && !document.querySelector("#scene .flag")`)
}
