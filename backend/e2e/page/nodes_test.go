package page

import (
	"fmt"
	"net/http"
	"testing"

	"controlplane.example/playground/backend/testbed/browser"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/testbed"
)

// waitForWorkers waits until just these workers are drawn, each in a space and on a wire of its own.
func waitForWorkers(p *browser.Tab, names ...string) {
	p.T.Helper()
	p.SkipUntil(browser.JS(`[...document.querySelectorAll("#workers .node")].map(e => e.dataset.place).join() === %s.join()`, append([]string{}, names...)))
	const layoutFaults = `{
		const box = e => e.getBoundingClientRect();
		const within = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
		const spot = (line, i) => {
			const {x, y} = new DOMPoint(line.points[i].x, line.points[i].y).matrixTransform(line.getScreenCTM());
			return {left: x, right: x, top: y, bottom: y};
		};
		const wires = [...document.querySelectorAll("#wires polyline")], hub = box(document.querySelector("#hub"));
		[...document.querySelectorAll("#workers .node")].flatMap(card => {
			const name = card.querySelector(".card-title .clip");
			return [
				within(box(card), box(card.parentElement)) || "is outside the workers' space",
				name.scrollWidth <= name.clientWidth || "has its name cut",
				box(card.querySelector(".pods")).height >= 9 || "has no room for pods",
				wires.some(w => within(spot(w, 0), box(card)) && within(spot(w, w.points.length - 1), hub)) || "has no wire to the hub",
			].filter(fault => fault !== true).map(fault => card.dataset.place + " " + fault);
		});
	}`
	// The scene is fitted to its pane a frame after that has changed.
	testbed.Eventually(p.T, func() error {
		if faults := browser.Evaluate[[]string](p, layoutFaults); len(faults) > 0 {
			return fmt.Errorf("with %d workers: %q", len(names), faults)
		}
		return nil
	})
}

func TestPageNamesTheRuntime(t *testing.T) {
	t.Parallel()
	labels := map[string]string{"sim": "Containers are simulated", "docker": "Containers run in Docker"}
	testbed.EachRuntime(t, func(t *testing.T, playground *testbed.Playground) {
		p := browser.OpenOf(t, playground)
		p.WaitForText(".top-bar .tag", labels[playground.Status(t).Runtime])
		if n := browser.Evaluate[int](p, `document.querySelectorAll(".top-bar .tag:not([hidden])").length`); n != 1 {
			t.Errorf("the header names %d runtimes", n)
		}
	})
}

func TestPageAddsResizesAndRemovesWorkers(t *testing.T) {
	t.Parallel()
	playground := testbed.Start(t)
	p := browser.OpenOf(t, playground)
	// The browser logs the answer to the bad size below.
	p.ExpectRefusal("/api/nodes/add")
	waitForWorkers(p, "node-1", "node-2", "node-3")

	p.Click("#add-worker")
	p.Fill("#worker-cpu", "lots")
	p.Click("#worker-confirm")
	p.WaitForText("#worker-error", `cpu "lots" is not a quantity`)
	p.Fill("#worker-cpu", "8")
	p.Click("#worker-confirm")
	waitForWorkers(p, "node-1", "node-2", "node-3", "node-4")

	p.WaitFor(`!document.querySelector("dialog[open]")`)
	p.Click(`[data-inspect="node-4"]`)
	p.WaitForText("#inspector", "8 CPU, 4Gi memory")
	p.Click(".node-actions .resize")
	p.Fill("#worker-memory", "16Gi")
	p.Click("#worker-confirm")
	p.SkipUntil(`document.querySelector("#inspector").textContent.includes("8 CPU, 16Gi memory") && !document.querySelector("dialog[open]")`)

	p.Click(`[data-inspect="cp-1"]`)
	p.WaitForText("#inspector", "Static pods")
	if p.Has(".node-actions") {
		t.Error("a control node offers to be resized or removed")
	}

	p.Click(`[data-inspect="node-2"]`)
	p.Click(".node-actions .remove")
	p.WaitForText("#worker-dialog", "kubectl drain node-2")
	p.Click("#worker-confirm")
	waitForWorkers(p, "node-1", "node-3", "node-4")
	p.WaitForText("#inspector", "no such Node")
	p.Click("#inspector-close")
	p.OpenRecord("delete Node node-2")
	p.WaitForText("#inspector", "cloud-controller-manager")

	names := []string{"node-1", "node-2", "node-3"}
	for len(names) < controlplane.MaxWorkers {
		if code, body := playground.Post(t, "/api/nodes/add", "{}"); code != http.StatusOK {
			t.Fatalf("adding a worker answered %d %s", code, body)
		}
		names = append(names, fmt.Sprintf("node-%d", len(names)+1))
		waitForWorkers(p, names...)
	}
}

func TestPageStartsCountsAndStopsUserTraffic(t *testing.T) {
	t.Parallel()
	playground := testbed.Start(t)
	p := browser.OpenOf(t, playground)
	p.ShowTimeline()
	p.Choose("#examples", "A load balancer and user traffic")
	p.Click("#apply")
	p.SkipUntil(`/LB \d.*2\/2 endpoints/.test(document.querySelector("#services > :first-child").textContent)`)
	p.SkipUntil(`[...document.querySelectorAll(".trace-row")].some(e => e.textContent.includes("update rules for Service shop"))`)

	p.Click(`[data-service="default/shop"] .send`)
	p.WaitForText("#traffic", "Working")
	p.WaitFor(`parseInt(document.querySelector("#traffic-counts").textContent) >= 20`)
	p.SkipUntil(`document.querySelector("#mode").textContent === "Live"`)

	p.Choose("#speed", "4×")
	playground.Run(t, "kubectl", "scale", "deployment", "shop", "--replicas=0")
	p.WaitForText("#traffic", "Failing")
	p.WaitForText(".trace-list [data-tone=bad]", "user traffic to Service shop")
	p.WaitForText("#mode", "Live")
	if p.Has("#refusal") {
		t.Errorf("failed traffic is drawn as a refusal: %s", p.Text("#refusal"))
	}
	p.OpenRecord("user traffic to Service shop")
	p.WaitForText("#inspector .stage", "GET shop:80/")

	// Traffic outlives its Service, and can still be stopped.
	playground.Run(t, "kubectl", "delete", "service", "shop")
	p.SkipUntil(`!document.querySelector('[data-service="default/shop"]')`)
	p.Click("#traffic-stop")
	p.WaitFor(`document.querySelector("#traffic").hidden`)
	if traffic := playground.Status(t).Traffic; traffic != nil {
		t.Errorf("traffic still runs: %+v", traffic)
	}
}

func TestPageDrawsABoundedPartOfALargeCluster(t *testing.T) {
	t.Parallel()
	playground := testbed.Start(t)
	p := browser.OpenOf(t, playground)
	p.ShowTimeline()
	playground.Apply(t, "default", `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: many}, spec: {replicas: 200, selector: {matchLabels: {app: many}},
  template: {metadata: {labels: {app: many}}, spec: {nodeSelector: {fits: nowhere}, containers: [{name: c, image: playground/demo}]}}}}`)
	p.SkipUntil(`document.querySelectorAll("#waiting .pod").length + parseInt(document.querySelector("#waiting .more")?.textContent) === 200`)
	for selector, most := range map[string]int{"#waiting .pod": 44, ".trace-row": 400, "*": 4000} {
		if n := browser.Evaluate[int](p, browser.JS(`document.querySelectorAll(%s).length`, selector)); n > most {
			t.Errorf("%d elements match %s, want at most %d", n, selector, most)
		}
	}
}
