package e2e

import (
	"fmt"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

func TestTraceLeadsEachRemovalBackToWhatAskedForIt(t *testing.T) {
	t.Parallel()
	p := testbed.Start(t)
	s := testbed.DefaultBench(t, p)
	s.Deploy(testbed.WebApp + `---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 3, selector: {matchLabels: {app: web}}}}`)
	p.AwaitReplicas(t, s.NS, 3)
	find := func(what string, match func(wire.Event) bool) (found wire.Event) {
		t.Helper()
		testbed.Eventually(t, func() error {
			all := where(p.Trace(t), match)
			if len(all) == 0 {
				return fmt.Errorf("the trace has no %s", what)
			}
			found = all[0]
			return nil
		})
		return found
	}
	byLearner := func(verb, kind string) wire.Event {
		return find(verb+" of a "+kind, func(e wire.Event) bool {
			return e.Store != nil && e.Component == wire.ComponentClient && e.Verb == verb && e.Object.Kind == kind
		})
	}
	markedBy := func(actor string) wire.Event {
		return find("deletion by "+actor, func(e wire.Event) bool { return e.Store != nil && e.Store.Marked && e.Actor == actor })
	}

	pod := s.Do("get pods -o jsonpath={.items[0].metadata.name}")
	eviction := `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "` + pod + `"}}`
	s.AwaitText("1", "get pdb web -o jsonpath={.status.observedGeneration}")
	if _, err := p.Try(eviction, "kubectl", "create", "--raw", "/api/v1/namespaces/default/pods/"+pod+"/eviction", "-f", "-"); err == nil {
		t.Error("the budget allowed an eviction")
	}
	mustContain(t, p.Run(t, "trace"), "A disruption budget refuses to let kubectl evict Pod "+pod)

	s.Do("taint node " + s.Do("get pod "+pod+" -o jsonpath={.spec.nodeName}") + " x=y:NoExecute")
	if got, want := markedBy("node-controller"), byLearner("patch", "Node"); got.Root != want.Request {
		t.Errorf("%+v does not lead back to the taint %s", got, want.Request)
	}
	p.AwaitReplicas(t, s.NS, 3)
	s.Do("delete deployment web")
	if got, want := markedBy("generic-garbage-collector"), byLearner("delete", "Deployment"); got.Root != want.Request {
		t.Errorf("%+v does not lead back to the deletion %s", got, want.Request)
	}
}
