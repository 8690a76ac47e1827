package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/testbed"
)

// skipUntil waits for a condition, and meanwhile keeps the replay from falling behind.
func (p *tab) skipUntil(condition string) {
	p.t.Helper()
	p.waitFor(`(document.querySelector("#skip").click(), ` + condition + `)`)
}

// waitForWorkers waits until just these workers are drawn, each in a space and on a wire of its own.
func (p *tab) waitForWorkers(names ...string) {
	p.t.Helper()
	p.skipUntil(js(`[...document.querySelectorAll("#workers .node")].map(e => e.dataset.place).join() === %s.join()`, append([]string{}, names...)))
	faults := evaluate[[]string](p, `{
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
	}`)
	if len(faults) > 0 {
		p.t.Errorf("with %d workers: %q", len(names), faults)
	}
}

func (p *tab) fill(selector, text string) {
	p.t.Helper()
	p.do(chromedp.Focus(chromedp.CSS(selector)))
	evaluate[chromedp.Void](p, `document.activeElement.select()`)
	p.insert(text)
}

func TestPageNamesTheRuntime(t *testing.T) {
	t.Parallel()
	labels := map[string]string{"sim": "Containers are simulated", "docker": "Containers run in Docker"}
	testbed.EachRuntime(t, func(t *testing.T, playground *testbed.Playground) {
		p := openPageOf(t, playground)
		p.waitForText(".top-bar .tag", labels[playground.Status(t).Runtime])
		if n := evaluate[int](p, `document.querySelectorAll(".top-bar .tag:not([hidden])").length`); n != 1 {
			t.Errorf("the header names %d runtimes", n)
		}
	})
}

func TestPageAddsResizesAndRemovesWorkers(t *testing.T) {
	t.Parallel()
	playground := testbed.Start(t)
	p := openPageOf(t, playground)
	// The browser logs the answer to the bad size below.
	p.expectRefusal("/api/nodes/add")
	p.waitForWorkers("node-1", "node-2", "node-3")

	p.click("#add-worker")
	p.fill("#worker-cpu", "lots")
	p.click("#worker-confirm")
	p.waitForText("#worker-error", `cpu "lots" is not a quantity`)
	p.fill("#worker-cpu", "8")
	p.click("#worker-confirm")
	p.waitForWorkers("node-1", "node-2", "node-3", "node-4")

	p.waitFor(`!document.querySelector("dialog[open]")`)
	p.click(`[data-inspect="node-4"]`)
	p.waitForText("#inspector", "8 CPU, 4Gi memory")
	p.click(".node-actions .resize")
	p.fill("#worker-memory", "16Gi")
	p.click("#worker-confirm")
	p.skipUntil(`document.querySelector("#inspector").textContent.includes("8 CPU, 16Gi memory") && !document.querySelector("dialog[open]")`)

	p.click(`[data-inspect="cp-1"]`)
	p.waitForText("#inspector", "Static pods")
	if p.has(".node-actions") {
		t.Error("a control node offers to be resized or removed")
	}

	p.click(`[data-inspect="node-2"]`)
	p.click(".node-actions .remove")
	p.waitForText("#worker-dialog", "kubectl drain node-2")
	p.click("#worker-confirm")
	p.waitForWorkers("node-1", "node-3", "node-4")
	p.waitForText("#inspector", "no such Node")
	p.click("#inspector-back")
	p.openRecord("delete Node node-2")
	p.waitForText("#inspector", "cloud-controller-manager")

	names := []string{"node-1", "node-2", "node-3"}
	for len(names) < controlplane.MaxWorkers {
		if code, body := post(t, playground, "/api/nodes/add", "{}"); code != http.StatusOK {
			t.Fatalf("adding a worker answered %d %s", code, body)
		}
		names = append(names, fmt.Sprintf("node-%d", len(names)+1))
		p.waitForWorkers(names...)
	}
}

func TestPageStartsCountsAndStopsUserTraffic(t *testing.T) {
	t.Parallel()
	playground := testbed.Start(t)
	p := openPageOf(t, playground)
	p.choose("#examples", "A load balancer and user traffic")
	p.click("#apply")
	p.skipUntil(`/LB \d.*2\/2 endpoints/.test(document.querySelector("#services > :first-child").textContent)`)
	p.skipUntil(`[...document.querySelectorAll(".trace-row")].some(e => e.textContent.includes("update rules for Service shop"))`)

	p.click(`[data-service="default/shop"] .send`)
	p.waitForText("#traffic", "Working")
	p.waitFor(`parseInt(document.querySelector("#traffic-counts").textContent) >= 20`)
	p.skipUntil(`document.querySelector("#mode").textContent === "Live"`)

	p.choose("#speed", "4×")
	playground.Run(t, "kubectl", "scale", "deployment", "shop", "--replicas=0")
	p.waitForText("#traffic", "Failing")
	p.waitForText(".trace-list [data-tone=bad]", "user traffic to Service shop")
	p.waitForText("#mode", "Live")
	if p.has("#refusal") {
		t.Errorf("failed traffic is drawn as a refusal: %s", p.text("#refusal"))
	}
	p.openRecord("user traffic to Service shop")
	p.waitForText("#inspector .stage", "GET shop:80/")

	// Traffic outlives its Service, and can still be stopped.
	playground.Run(t, "kubectl", "delete", "service", "shop")
	p.skipUntil(`!document.querySelector('[data-service="default/shop"]')`)
	p.click("#traffic-stop")
	p.waitFor(`document.querySelector("#traffic").hidden`)
	if traffic := playground.Status(t).Traffic; traffic != nil {
		t.Errorf("traffic still runs: %+v", traffic)
	}
}

func TestPageDrawsABoundedPartOfALargeCluster(t *testing.T) {
	t.Parallel()
	playground := testbed.Start(t)
	p := openPageOf(t, playground)
	applyFromEditor(t, playground, `{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: many}, spec: {replicas: 200, selector: {matchLabels: {app: many}},
  template: {metadata: {labels: {app: many}}, spec: {nodeSelector: {fits: nowhere}, containers: [{name: c, image: playground/demo}]}}}}`)
	p.skipUntil(`document.querySelectorAll("#waiting .pod").length + parseInt(document.querySelector("#waiting .more")?.textContent) === 200`)
	for selector, most := range map[string]int{"#waiting .pod": 44, ".trace-row": 400, "*": 4000} {
		if n := evaluate[int](p, js(`document.querySelectorAll(%s).length`, selector)); n > most {
			t.Errorf("%d elements match %s, want at most %d", n, selector, most)
		}
	}
}
