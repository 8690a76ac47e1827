package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
	"controlplane.example/playground/backend/wire"
)

func signalStrip(id wire.SignalID) string { return fmt.Sprintf(`.signal[data-signal=%q]`, id) }

// awaitSignal waits until the sandbox's own account of a signal meets a condition.
func awaitSignal(t *testing.T, playground *testbed.Playground, id wire.SignalID, holds func(wire.Signal) bool) {
	t.Helper()
	testbed.Eventually(t, func() error {
		var window wire.Signals
		playground.Get(t, "/api/signals", &window)
		if s := window.Signals[slices.IndexFunc(window.Signals, func(s wire.Signal) bool { return s.ID == id })]; !holds(s) {
			return fmt.Errorf("%s reads %s: %s", id, s.Now.Level, s.Now.Verdict)
		}
		return nil
	})
}

func TestPageChartsTheSignals(t *testing.T) {
	t.Parallel()
	playground := testbed.Start(t)
	playground.Apply(t, "default", testbed.WebApp)
	playground.AwaitReplicas(t, "default", 3)
	playground.Run(t, "traffic", "start", "web")
	playground.Run(t, "kubectl", "run", "nowhere", "--image=nginx", `--overrides={"spec":{"nodeSelector":{"no":"where"}}}`)
	says := func(verdict string) func(wire.Signal) bool {
		return func(s wire.Signal) bool { return s.Now.Verdict == verdict }
	}

	t.Log("With no page open, every signal is measured and a fault is remembered.")
	var window wire.Signals
	playground.Get(t, "/api/signals", &window)
	for _, signal := range window.Signals {
		awaitSignal(t, playground, signal.ID, func(s wire.Signal) bool { return s.Now.Value != nil && len(s.Series) > 0 })
	}
	awaitSignal(t, playground, wire.SignalScheduler, says("1 unschedulable"))
	playground.Run(t, "break", "stop", "kube-scheduler")
	playground.Run(t, "break", "hang-runtime", "cp-3")
	awaitSignal(t, playground, wire.SignalScheduler, says("No report from kube-scheduler"))
	playground.Run(t, "heal", "stop", "kube-scheduler")

	p := browser.OpenOf(t, playground)
	p.Click(`[data-view="signals"]`)
	p.WaitForText(".signal-faults li", "stop kube-scheduler")
	p.WaitForText(".signal-faults li", "and in force")
	p.WaitFor(browser.JS(`/unschedulable: [^.]*1[^.]*, with a gap from/.test(document.querySelector(%s).ariaLabel)`, signalStrip(wire.SignalScheduler)+" [role=img]"))
	const misplaced = `{
		const pane = document.querySelector(".signals"), first = pane.querySelector("canvas").getBoundingClientRect();
		[...pane.querySelectorAll(".signal")].filter(strip => {
			const chart = strip.querySelector("canvas").getBoundingClientRect();
			return pane.scrollHeight > pane.clientHeight || chart.height < 20 || chart.left !== first.left || chart.right !== first.right;
		}).map(strip => strip.dataset.signal);
	}`
	// A chart takes its size a frame after its strip has.
	testbed.Eventually(t, func() error {
		hidden := browser.Evaluate[[]string](p, misplaced)
		if n := browser.Evaluate[int](p, `document.querySelectorAll(".signal canvas").length`); n != 10 || len(hidden) > 0 {
			return fmt.Errorf("of %d charts, these are not all in view on one axis: %q", n, hidden)
		}
		return nil
	})

	t.Log("Real trouble changes the verdicts.")
	p.WaitFor(browser.JS(`/cp-3 (has a slow runtime|is unhealthy)/.test(document.querySelector(%s).textContent)`, signalStrip(wire.SignalRelist)))
	playground.Run(t, "kubectl", "scale", "deployment", "web", "--replicas=0")
	p.WaitForText(signalStrip(wire.SignalTraffic)+`[data-level="trouble"]`, "failed in the last 10 s")
	var cluster wire.RaftCluster
	testbed.Eventually(t, func() error {
		if playground.Get(t, "/api/etcd/members", &cluster); cluster.Leader == "" {
			return fmt.Errorf("no leader answers: %+v", cluster)
		}
		return nil
	})
	playground.Run(t, "break", "move-leader", map[bool]string{true: "etcd-2", false: "etcd-1"}[cluster.Leader == "etcd-1"])
	p.WaitForText(signalStrip(wire.SignalLeaderChanges), "Changed in the last minute")
	p.Audit()

	t.Log("The keyboard moves one cursor through all charts.")
	p.Choose("#signals-window", "15 min")
	p.WaitFor(`performance.getEntriesByType("resource").some(r => r.name.endsWith("window=15m"))`)
	p.Click(signalStrip(wire.SignalSize) + " button")
	p.WaitForText(".signal-legend", "etcd-3")
	p.Do(chromedp.KeyEvent(strings.Repeat(kb.ArrowLeft, 3)))
	p.WaitForText(".signal-moment", "At ")
	p.WaitFor(`(cursors => cursors.length === 10 && new Set(cursors.map(c => c.style.transform)).size === 1)(
		[...document.querySelectorAll(".signal .u-cursor-x:not(.u-off)")])`)
	p.Audit()
	p.Do(chromedp.KeyEvent(kb.Escape))
	p.WaitForText(".signal-moment", "Live")
}
