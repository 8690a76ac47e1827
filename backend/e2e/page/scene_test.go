package page

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestPageDrawsEachHopOfADeployment(t *testing.T) {
	t.Parallel()
	p := browser.Open(t)
	startFilm(p)
	p.Click("#apply")
	p.WaitForText("#results", "deployment.apps/web created")
	p.WaitForText("#results", "service/web created")
	p.WaitForText("#mode", "Slowed replay")

	p.WaitFor(`document.querySelectorAll("#workers .pod[data-tone=ok]").length === 3`)
	p.WaitForText("#services", "3/3 endpoints")
	p.WaitForText("#workloads .row:not(.child)", "3/3 ready")
	film := seen(p)

	ready := regexp.MustCompile(`^pod (\S+) on (\S+) is Running, Ready$`)
	pods := 0
	for _, sight := range film {
		match := ready.FindStringSubmatch(sight)
		if match == nil {
			continue
		}
		pods++
		pod, node := match[1], match[2]
		sawInOrder(p, film, slices.Concat(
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
	sawInOrder(p, film, crossing("client editor*", "* Service web")...)
	if p.Has("#refusal") {
		t.Errorf("a healthy rollout left a refusal: %s", p.Text("#refusal"))
	}

	p.OpenRecord("create ReplicaSet")
	for _, fact := range []string{"Flow schema", "RBAC: allowed", "/registry/replicasets/default/web-", "Causes are inferred"} {
		p.WaitForText("#inspector", fact)
	}
	p.Click("#inspector-close")
	p.OpenRecord("schedule Pod")
	p.WaitForText("#inspector", "(chosen)")
	p.WaitForText("#inspector", "NodeResourcesFit")
}

// startGuarded returns a playground that has the namespace of the Pod Security example. In a new one,
// admission waits under two seconds for the service account, and then refuses the pod for want of it.
func startGuarded(t *testing.T) *testbed.Playground {
	t.Helper()
	b := testbed.StartBench(t, "sim")
	b.Deploy("---\n{apiVersion: v1, kind: Namespace, metadata: {name: guarded, labels: {pod-security.kubernetes.io/enforce: baseline}}}\n")
	b.NS = "guarded"
	b.AwaitText("default", "get serviceaccount default")
	b.AwaitText("kube-root-ca.crt", "get configmap kube-root-ca.crt")
	return b.Playground
}

func TestPageStopsARefusalAtItsCheckpoint(t *testing.T) {
	t.Parallel()
	p := browser.OpenOf(t, startGuarded(t))
	p.Choose("#speed", "2×")
	for _, c := range []struct{ example, object, gate, message string }{
		{"Refused by mutating admission", "Pod urgent", "mutate", "no PriorityClass with name very-important was found"},
		{"Refused by validation", "Deployment negative", "validate", "must be greater than or equal to 0"},
		{"Refused by Pod Security", "Pod privileged", "admit", `violates PodSecurity "baseline:latest"`},
	} {
		p.Choose("#examples", c.example)
		p.Click("#apply")
		p.WaitForText("#results", c.message)
		p.WaitForText("#refusal", c.message)
		p.WaitForText("#mode", "Live")
		p.WaitForText("#refusal", c.object)
		parked := browser.Evaluate[bool](p, browser.JS(`{
			const stop = document.querySelector("#refusal-stop").getBoundingClientRect();
			const under = document.elementsFromPoint(stop.x + stop.width / 2, stop.y + stop.height / 2);
			under.includes(document.querySelector("#refusal-stop")) && under.some(e => e.dataset.gate === %s);
		}`, c.gate))
		if !parked {
			t.Errorf("%s: the request does not stand at %s", c.example, c.gate)
		}
		if p.Has("[data-gate="+c.gate+"] ~ [data-lit]") || p.Has("#workloads .item") || p.Has("#waiting .pod, #workers .pod") {
			t.Errorf("%s: something is drawn beyond the refusal", c.example)
		}
	}
	p.Click("#refusal-dismiss")
	p.WaitFor(`document.querySelector("#refusal").hidden && !document.querySelector(".gate.holding")`)
}

func TestPageShowsTheLineOfBrokenYAMLAndKeepsTheText(t *testing.T) {
	t.Parallel()
	const broken = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: broken: here\ndata: {}"
	p := browser.Open(t)
	p.Edit(broken)
	p.Do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	p.WaitForText("#results", "Line 4")
	p.WaitForText("#results", "mapping values are not allowed")
	p.WaitForText(".cm-line:nth-child(4):has(.cm-lintRange-error)", "name: broken: here")
	p.WaitForEditor(broken)

	p.Do(chromedp.Reload())
	p.WaitUntilUsable()
	p.WaitForEditor(broken)

	p.Choose("#examples", "Refused by validation")
	p.WaitForText(".cm-content", "replicas: -1")
	p.Choose("#examples", "ConfigMap broken")
	p.WaitForEditor(broken)
}

func TestPageDrawsACommandFromTheTerminal(t *testing.T) {
	t.Parallel()
	p := browser.Open(t)
	p.ShowTimeline()
	startFilm(p)
	p.Run("kubectl create configmap typed")
	p.WaitForText(".xterm-rows", "configmap/typed created")
	p.WaitForText(".trace-row", "create ConfigMap typed")
	sawInOrder(p, seen(p), crossing("client kubectl*", "create ConfigMap typed")...)

	// The terminal draws 24-bit colour in a way that the content security policy could refuse.
	p.Run(`printf '\e[38;2;255;200;0m%s\e[0m\n' gold`)
	p.WaitFor(`[...document.querySelectorAll(".xterm-rows span")].some(e => getComputedStyle(e).color === "rgb(255, 200, 0)")`)
}

func TestPageShowsMarkupInClusterDataAsText(t *testing.T) {
	t.Parallel()
	const markup = "<img id=planted src=x onerror=alert(1)>"
	p := browser.Open(t)
	p.ShowTimeline()
	p.Choose("#speed", "4×")
	// A Role may have such a name, and the server quotes such a label in its refusal.
	p.Edit(strings.ReplaceAll(`{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": "MARKUP"}}
{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c", "labels": {"a": "MARKUP"}}}`, "MARKUP", markup))
	p.Click("#apply")
	for _, place := range []string{"#results", ".trace-row", "#refusal-message"} {
		p.WaitForText(place, markup)
	}
	p.OpenRecord(markup)
	p.WaitForText("#inspector-title", markup)
	p.WaitForText("#inspector .stage", "/registry/roles/default/"+markup)
	if browser.Evaluate[bool](p, `document.querySelector("#planted") !== null`) {
		t.Error("cluster data became an element")
	}
}

func TestPageShowsALogAndStartsAfreshAfterAReset(t *testing.T) {
	t.Parallel()
	p := browser.Open(t)
	p.ShowTimeline()
	p.Click(`[data-inspect="kube-scheduler"]`)
	p.WaitForText("#inspector .facts", "Running")
	p.Click(`[data-tab="Log"]`)
	p.WaitForText("#inspector .log", "Starting Kubernetes Scheduler")
	p.Click("#inspector-close")

	p.Choose("#speed", "4×")
	p.Choose("#examples", "A pod that fits on no node")
	p.Click("#apply")
	p.WaitForText("#waiting", "hungry")
	p.WaitForText(".trace-row", "no node fits")

	p.Click("#reset")
	p.ExpectRestart()
	p.Click("#reset-confirm")
	p.WaitForText(".xterm-rows", "The shell ended")
	p.WaitFor(`!document.querySelector("#waiting .pod") && document.querySelector("#reset:enabled")`)
	p.WaitFor(`/shell ended.*\$/s.test(document.querySelector(".xterm-rows").textContent)`)
	// The new shell does not wait for the cluster.
	p.WaitUntilUsable()
	p.Run("kubectl get pods")
	p.WaitForText(".xterm-rows", "No resources found")
}
