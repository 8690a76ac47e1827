package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestPageDrawsEachHopOfADeployment(t *testing.T) {
	t.Parallel()
	p := openPage(t)
	p.startFilm()
	p.click("#apply")
	p.waitForText("#results", "deployment.apps/web created")
	p.waitForText("#results", "service/web created")
	p.waitForText("#mode", "Slowed replay")

	p.waitFor(`document.querySelectorAll("#workers .pod[data-tone=ok]").length === 3`)
	p.waitForText("#services", "3/3 endpoints")
	p.waitForText("#workloads .row:not(.child)", "3/3 ready")
	film := p.film()

	ready := regexp.MustCompile(`^pod (\S+) on (\S+) is Running, Ready$`)
	pods := 0
	for _, sight := range film {
		match := ready.FindStringSubmatch(sight)
		if match == nil {
			continue
		}
		pods++
		pod, node := match[1], match[2]
		p.sawInOrder(film, slices.Concat(
			crossing("client editor*", "* Deployment web"),
			[]string{"watch | * Deployment web | at kube-controller-manager"},
			crossing("kube-controller-manager deployment-controller", "create ReplicaSet web-*"),
			[]string{"watch | create ReplicaSet web-* | at kube-controller-manager"},
			crossing("kube-controller-manager replicaset-controller", "create Pod "+pod),
			[]string{
				"pod " + pod + " on no node is Pending",
				"watch | create Pod " + pod + " | at kube-scheduler",
				"kube-scheduler says Picks " + node,
				"kube-scheduler * | create binding of Pod " + pod + " | at etcd",
				"watch | create binding of Pod " + pod + " | at " + node,
				node + " says kubelet: start",
				node + " * | * status of Pod " + pod + " | at etcd",
				sight,
				"kube-controller-manager endpointslice-controller | * EndpointSlice web-* | at etcd",
			},
		)...)
	}
	if pods != 3 {
		t.Errorf("saw %d pods become Ready, want 3", pods)
	}
	p.sawInOrder(film, crossing("client editor*", "* Service web")...)
	if p.has("#refusal") {
		t.Errorf("a healthy rollout left a refusal: %s", p.text("#refusal"))
	}

	p.openRecord("create ReplicaSet")
	for _, fact := range []string{"Flow schema", "RBAC: allowed", "/registry/replicasets/default/web-", "Causes are inferred"} {
		p.waitForText("#inspector", fact)
	}
	p.click("#inspector-back")
	p.openRecord("schedule Pod")
	p.waitForText("#inspector", "(chosen)")
	p.waitForText("#inspector", "NodeResourcesFit")
}

func TestPageStopsARefusalAtItsCheckpoint(t *testing.T) {
	t.Parallel()
	p := openPage(t)
	p.choose("#speed", "2×")
	for _, c := range []struct{ example, object, gate, message string }{
		{"Refused by mutating admission", "Pod urgent", "mutate", "no PriorityClass with name very-important was found"},
		{"Refused by validation", "Deployment negative", "validate", "must be greater than or equal to 0"},
		{"Refused by Pod Security", "Pod privileged", "admit", `violates PodSecurity "baseline:latest"`},
	} {
		p.choose("#examples", c.example)
		p.click("#apply")
		p.waitForText("#results", c.message)
		p.waitForText("#refusal", c.message)
		p.waitForText("#mode", "Live")
		p.waitForText("#refusal", c.object)
		parked := evaluate[bool](p, js(`{
			const stop = document.querySelector("#refusal-stop").getBoundingClientRect();
			const under = document.elementsFromPoint(stop.x + stop.width / 2, stop.y + stop.height / 2);
			under.includes(document.querySelector("#refusal-stop")) && under.some(e => e.dataset.gate === %s);
		}`, c.gate))
		if !parked {
			t.Errorf("%s: the request does not stand at %s", c.example, c.gate)
		}
		if p.has("[data-gate="+c.gate+"] ~ [data-lit]") || p.has("#workloads .item") || p.has("#waiting .pod, #workers .pod") {
			t.Errorf("%s: something is drawn beyond the refusal", c.example)
		}
	}
	p.click("#refusal-dismiss")
	p.waitFor(`document.querySelector("#refusal").hidden && !document.querySelector(".gate.holding")`)
}

func TestPageShowsTheLineOfBrokenYAMLAndKeepsTheText(t *testing.T) {
	t.Parallel()
	const broken = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: broken: here\ndata: {}"
	p := openPage(t)
	p.edit(broken)
	p.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	p.waitForText("#results", "Line 4")
	p.waitForText("#results", "mapping values are not allowed")
	p.waitForText(".cm-line:nth-child(4):has(.cm-lintRange-error)", "name: broken: here")
	p.waitForEditor(broken)

	p.do(chromedp.Reload())
	p.waitUntilUsable()
	p.waitForEditor(broken)

	p.choose("#examples", "Refused by validation")
	p.waitForText(".cm-content", "replicas: -1")
	p.choose("#examples", "ConfigMap broken")
	p.waitForEditor(broken)
}

func TestPageDrawsACommandFromTheTerminal(t *testing.T) {
	t.Parallel()
	p := openPage(t)
	p.startFilm()
	p.run("kubectl create configmap typed")
	p.waitForText(".xterm-rows", "configmap/typed created")
	p.waitForText(".trace-row", "create ConfigMap typed")
	p.sawInOrder(p.film(), crossing("client kubectl*", "create ConfigMap typed")...)

	// The terminal draws 24-bit colour in a way that the content security policy could refuse.
	p.run(`printf '\e[38;2;255;200;0m%s\e[0m\n' gold`)
	p.waitFor(`[...document.querySelectorAll(".xterm-rows span")].some(e => getComputedStyle(e).color === "rgb(255, 200, 0)")`)
}

func TestPageShowsMarkupInClusterDataAsText(t *testing.T) {
	t.Parallel()
	const markup = "<img id=planted src=x onerror=alert(1)>"
	p := openPage(t)
	p.choose("#speed", "4×")
	// A Role may have such a name, and the server quotes such a label in its refusal.
	p.edit(strings.ReplaceAll(`{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "MARKUP"}}
{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c", "labels": {"a": "MARKUP"}}}`, "MARKUP", markup))
	p.click("#apply")
	for _, place := range []string{"#results", ".trace-row", "#refusal-message"} {
		p.waitForText(place, markup)
	}
	p.openRecord(markup)
	p.waitForText("#inspector-title", markup)
	p.waitForText("#inspector .stage", "/registry/roles/default/"+markup)
	if evaluate[bool](p, `document.querySelector("#planted") !== null`) {
		t.Error("cluster data became an element")
	}
}

func TestPageShowsALogAndStartsAfreshAfterAReset(t *testing.T) {
	t.Parallel()
	p := openPage(t)
	p.click(`[data-inspect="kube-scheduler"]`)
	p.waitForText("#inspector .facts", "Running")
	p.waitForText("#inspector .log", "Starting Kubernetes Scheduler")
	p.click("#inspector-back")

	p.choose("#speed", "4×")
	p.choose("#examples", "A pod that fits on no node")
	p.click("#apply")
	p.waitForText("#waiting", "hungry")
	p.waitForText(".trace-row", "no node fits")

	p.click("#reset")
	p.click("#reset-confirm")
	p.waitForText(".xterm-rows", "The shell ended")
	p.waitFor(`!document.querySelector("#waiting .pod") && document.querySelector("#reset:enabled")`)
	p.waitFor(`/shell ended.*\$/s.test(document.querySelector(".xterm-rows").textContent)`)
	p.run("kubectl get pods")
	p.waitForText(".xterm-rows", "No resources found")
}
