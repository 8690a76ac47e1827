package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// The usual length outlasts the API server's deadline of a minute, every Lease and a node's grace period.
var holdFor = flag.Duration("hold", 65*time.Second, "how long the test of a long hold lets writes wait")

func TestALongHoldHarmsNothingAndAnAbandonedOneEnds(t *testing.T) {
	t.Parallel()
	b := testbed.StartBench(t, "sim")
	set := func(names string) {
		t.Helper()
		if code, body := b.Post(t, "/api/steps", `{"breakpoints": [`+names+`]}`); code != http.StatusOK {
			t.Fatalf("setting breakpoints answered %d %s", code, body)
		}
	}
	var steps wire.Steps
	awaitHeld := func(component string) {
		t.Helper()
		testbed.Eventually(t, func() error {
			b.Get(t, "/api/steps", &steps)
			if !slices.ContainsFunc(steps.Held, func(h wire.Held) bool { return h.Component == component }) {
				return fmt.Errorf("nothing of %s is held in %+v", component, steps)
			}
			return nil
		})
	}
	_, refusal := b.Post(t, "/api/steps", `{"breakpoints": ["kublet"]}`)
	mustContain(t, refusal, "no breakpoint", "kublet", "kubelet", "replicaset-controller")

	const all = `"kube-controller-manager", "kube-scheduler", "kubelet"`
	set(all)
	b.Deploy(testbed.WebApp)
	b.Create("unbound", "containers: [{name: c, image: nginx}]")
	b.Create("bound", "nodeName: node-1, containers: [{name: c, image: nginx}]")
	for _, component := range []string{wire.ComponentControllerManager, wire.ComponentScheduler, "node-1"} {
		awaitHeld(component)
	}
	held := steps.Held
	for began := time.Now(); time.Since(began) < *holdFor; time.Sleep(5 * time.Second) {
		// A command shows that somebody is still there.
		set(all)
		if status := b.Status(t); status.Phase != wire.PhaseReady {
			t.Fatalf("after %s the cluster is %s: %s", time.Since(began), status.Phase, status.Problem)
		}
	}
	steps = wire.Steps{}
	b.Get(t, "/api/steps", &steps)
	for _, before := range held {
		if !slices.ContainsFunc(steps.Held, func(now wire.Held) bool { return now.ID == before.ID }) {
			t.Errorf("a write did not wait: %s", before.Summary)
		}
	}
	b.AwaitOutput("bound=Pending:node-1 unbound=Pending: ", "get", "pods", "-o", "jsonpath={range .items[*]}{.metadata.name}={.status.phase}:{.spec.nodeName} {end}")

	b.AwaitReplicas(t, "default", 3)
	b.AwaitPod("unbound", "Running Ready")
	b.AwaitPod("bound", "Running Ready")
	steps = wire.Steps{}
	b.Get(t, "/api/steps", &steps)
	mustContain(t, steps.Ended, "no page was open")
	for _, c := range b.Status(t).Components {
		if c.Restarts > 0 {
			t.Errorf("%s restarted", c.Name)
		}
	}
	events, err := b.Client.CoreV1().Events("").List(t.Context(), metav1.ListOptions{FieldSelector: "reason=NodeNotReady"})
	if err != nil || len(events.Items) > 0 {
		t.Errorf("a node was not ready meanwhile: %v %v", events, err)
	}
}
