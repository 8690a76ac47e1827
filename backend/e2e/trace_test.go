package e2e

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

func stagesOf(events []wire.Event, request string) string {
	var stages []string
	for _, e := range where(events, func(e wire.Event) bool { return e.Request == request && e.Stage != wire.StageWatch }) {
		stages = append(stages, string(e.Stage))
	}
	return strings.Join(stages, " ")
}

func firstEvent(t *testing.T, events []wire.Event, what string, match func(wire.Event) bool) wire.Event {
	t.Helper()
	i := slices.IndexFunc(events, match)
	if i < 0 {
		t.Fatalf("the trace has no %s", what)
	}
	return events[i]
}

func TestTraceTellsOneKubectlCommandFromTheNext(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	p.Apply(t, namespace, testbed.WebApp)
	p.Run(t, "kubectl", "create", "configmap", "next", "-n", namespace)
	commands := map[string]string{}
	testbed.Eventually(t, func() error {
		for _, e := range traceOf(t, p, namespace) {
			if e.Stage == wire.StageAuthenticate && e.Client == "kubectl" {
				commands[e.Object.Kind] = e.Command
			} else if e.Command != "" && e.Client != "kubectl" {
				t.Fatalf("what kubectl did not send has a command: %+v", e)
			}
		}
		if commands["ConfigMap"] == "" {
			return fmt.Errorf("the commands are %v", commands)
		}
		return nil
	})
	if apply := commands["Deployment"]; apply == "" || apply != commands["Service"] || apply == commands["ConfigMap"] {
		t.Errorf("the commands are %v, want one for the apply and another for the ConfigMap", commands)
	}
}

func TestTraceFollowsAnApplyFromRequestToEndpoint(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	p.Apply(t, namespace, testbed.WebApp)
	p.AwaitReplicas(t, namespace, 3)
	testbed.Eventually(t, func() error {
		ready := p.Run(t, "kubectl", "get", "endpointslices", "-n", namespace, "-o", "jsonpath={..conditions.ready}")
		if ready != "true true true" {
			return fmt.Errorf("endpoints are %q", ready)
		}
		return nil
	})
	events := traceOf(t, p, namespace)
	commit := func(actor, kind, name, subresource string) wire.Event {
		t.Helper()
		return firstEvent(t, events, fmt.Sprint("commit by ", actor, " of ", kind, " ", subresource), func(e wire.Event) bool {
			return e.Stage == wire.StageStore && e.Outcome == wire.OutcomeOK && e.Actor == actor && e.Object.Kind == kind &&
				strings.HasPrefix(e.Object.Name, name) && e.Subresource == subresource
		})
	}
	// follows checks that the cause's commit reached the actor before it acted.
	follows := func(effect, cause wire.Event) {
		t.Helper()
		sent := firstEvent(t, events, "delivery to "+effect.Component, func(e wire.Event) bool {
			return e.Stage == wire.StageWatch && e.Request == cause.Request && slices.Contains(e.Watch.Receivers, effect.Component)
		})
		if effect.Cause != cause.Request || effect.Root != cause.Root || sent.Seq < cause.Seq || effect.Seq < sent.Seq {
			t.Errorf("%+v\ndoes not follow from\n%+v\nthrough event %d", effect, cause, sent.Seq)
		}
	}

	deployment := commit("kubernetes-admin", "Deployment", "web", "")
	if deployment.Store.Key != "/registry/deployments/"+namespace+"/web" || deployment.Cause != "" || deployment.Root != deployment.Request {
		t.Errorf("the first request is %+v", deployment)
	}
	mustContain(t, p.Run(t, "etcdctl", "get", deployment.Store.Key, "-w", "fields"), fmt.Sprintf("\"CreateRevision\" : %d\n", deployment.Store.Revision))
	replicaSet := commit("deployment-controller", "ReplicaSet", "web-", "")
	follows(replicaSet, deployment)

	pods, err := p.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
	if err != nil || len(pods.Items) != 3 {
		t.Fatalf("pods: %v, %v", pods, err)
	}
	for _, pod := range pods.Items {
		about := where(events, func(e wire.Event) bool { return e.Object.UID == string(pod.UID) })
		created := commit("replicaset-controller", "Pod", pod.Name, "")
		follows(created, replicaSet)
		mutated := firstEvent(t, about, "mutation", func(e wire.Event) bool { return e.Stage == wire.StageMutate })
		i := slices.IndexFunc(mutated.Plugins, func(p wire.Plugin) bool { return p.Name == "DefaultTolerationSeconds" })
		if i < 0 || len(mutated.Plugins[i].Patch) != 1 || mutated.Plugins[i].Patch[0].Path != "/spec/tolerations" {
			t.Errorf("plugins are %+v", mutated.Plugins)
		}

		scheduled := firstEvent(t, about, "scheduling", func(e wire.Event) bool { return e.Stage == wire.StageSchedule })
		follows(scheduled, created)
		checkPlacement(t, scheduled.Placement, pod.Spec.NodeName)
		bound := commit("kube-scheduler", "Pod", pod.Name, "binding")
		follows(bound, created)

		var steps []wire.Step
		for _, e := range where(about, func(e wire.Event) bool { return e.Stage == wire.StageKubelet }) {
			follows(e, bound)
			if steps = append(steps, e.Kubelet.Step); !e.Kubelet.Simulated {
				t.Errorf("%+v does not say that it is simulated", e)
			}
		}
		if got := fmt.Sprint(steps); !regexp.MustCompile(`^\[admit (mount )?sandbox pull create start ready]$`).MatchString(got) {
			t.Errorf("the kubelet's steps are %s", got)
		}
		follows(commit(pod.Spec.NodeName, "Pod", pod.Name, "status"), bound)
	}
	updates := where(events, func(e wire.Event) bool { return e.Store != nil && e.Object.Kind == "EndpointSlice" })
	if last := updates[len(updates)-1]; last.Actor != "endpointslice-controller" || last.Root != deployment.Request && last.Root != commit("kubernetes-admin", "Service", "web", "").Request {
		t.Errorf("the chain does not lead to %+v", last)
	}
	for _, e := range where(events, func(e wire.Event) bool { return e.Stage == wire.StageStore && e.Outcome == wire.OutcomeOK }) {
		if got := stagesOf(events, e.Request); got != "authenticate flowcontrol authorize mutate validate admit store" {
			t.Errorf("%s has the stages %s", e.Summary, got)
		}
	}
	mustContain(t, p.Run(t, "trace"), "The Deployment controller has no ReplicaSet for this pod template, so it creates "+replicaSet.Object.Name+", for 3 pods.",
		"The ReplicaSet controller wants 3 pods and has 0, so it creates web-", "["+replicaSet.Store.Key+" at revision "+strconv.FormatInt(replicaSet.Store.Revision, 10)+"]")
}

func checkPlacement(t *testing.T, placement *wire.Placement, node string) {
	t.Helper()
	totals := map[string]int64{}
	for _, v := range placement.Nodes {
		var sum int64
		for _, score := range v.Scores {
			sum += score.Score
		}
		tainted := strings.HasPrefix(v.Name, "cp-")
		if totals[v.Name] = v.Total; tainted != (v.Plugin == "TaintToleration") || tainted == (sum > 0) || sum != v.Total {
			t.Errorf("verdict %+v", v)
		}
	}
	if placement.Node != node || len(totals) != 6 || totals[node] != slices.Max(slices.Collect(maps.Values(totals))) {
		t.Errorf("the pod is on %s, and the placement is %+v", node, placement)
	}
}

func TestTraceStopsARefusalAtItsCheckpoint(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	p.Run(t, "kubectl", "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	stranger := rest.AnonymousClientConfig(p.Config)
	stranger.BearerToken = "not-a-real-token"
	alice := rest.CopyConfig(p.Config)
	alice.Impersonate.UserName = "alice"
	pod := func(change func(*v1.Pod)) *v1.Pod {
		pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "refused"}, Spec: v1.PodSpec{Containers: []v1.Container{{Name: "web", Image: "nginx"}}}}
		change(pod)
		return pod
	}
	for _, c := range []struct {
		config                *rest.Config
		change                func(*v1.Pod)
		actor, plugin, stages string
	}{
		{stranger, func(*v1.Pod) {}, "unknown", "", "authenticate"},
		{alice, func(*v1.Pod) {}, "alice", "", "authenticate flowcontrol authorize"},
		{p.Config, func(p *v1.Pod) { p.Spec.PriorityClassName = "none" }, "kubernetes-admin", "Priority", "authenticate flowcontrol authorize mutate"},
		{p.Config, func(p *v1.Pod) { p.Spec.Containers[0].Image = "" }, "kubernetes-admin", "", "authenticate flowcontrol authorize mutate validate"},
		{p.Config, func(*v1.Pod) {}, "kubernetes-admin", "PodSecurity", "authenticate flowcontrol authorize mutate validate admit"},
	} {
		var refusal error
		// Until admission has seen the namespace's label.
		testbed.Eventually(t, func() error {
			_, refusal = kubernetes.NewForConfigOrDie(c.config).CoreV1().Pods(namespace).Create(t.Context(), pod(c.change), metav1.CreateOptions{DryRun: []string{"All"}})
			if refusal == nil {
				return fmt.Errorf("not refused after %s", c.stages)
			}
			return nil
		})
		events := where(traceOf(t, p, namespace), func(e wire.Event) bool { return e.Object.Kind == "Pod" })
		last := events[len(events)-1]
		if got := stagesOf(events, last.Request); got != c.stages || last.Outcome != wire.OutcomeRefused || last.Actor != c.actor || !strings.HasPrefix(last.Message, refusal.Error()) {
			t.Errorf("%v\nwent through %q, want %q, and ended with %+v", refusal, got, c.stages, last)
		}
		if c.plugin != "" && !slices.ContainsFunc(last.Plugins, func(p wire.Plugin) bool { return p.Name == c.plugin && p.Outcome == wire.OutcomeRefused }) {
			t.Errorf("%s is not named in %+v", c.plugin, last.Plugins)
		}
	}
}

func TestTraceTellsWhatWasStoredFromWhatWasNot(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	for _, command := range []string{
		"create configmap a --dry-run=server", "create configmap a", "create configmap a",
		"patch configmap a -p {}", "label configmap a x=y", "delete configmap a", "delete configmap a",
	} {
		_, _ = p.Try("", append([]string{"kubectl", "-n", namespace}, strings.Fields(command)...)...)
	}
	var got []string
	for _, e := range where(traceOf(t, p, namespace), func(e wire.Event) bool { return e.Stage == wire.StageStore && e.Object.Name == "a" }) {
		got = append(got, fmt.Sprint(e.Verb, " ", e.Outcome, " ", e.Code, " ", e.Store != nil && e.Store.Revision > 0))
	}
	want := []string{
		"create skipped 0 false", "create ok 0 true", "create refused 409 false",
		"patch skipped 0 false", "patch ok 0 true", "delete ok 0 true", "delete refused 404 false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}

	key := "/notes/" + namespace
	p.Run(t, "etcdctl", "put", key, "by hand")
	direct := firstEvent(t, p.Trace(t), "direct write", func(e wire.Event) bool { return e.Store != nil && e.Store.Key == key })
	if direct.Actor != "etcd" || direct.Request != "" {
		t.Errorf("a write that bypassed the API server is %+v", direct)
	}
}

func TestTraceCoversCustomResources(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	group := namespace + ".example"
	p.Apply(t, namespace, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.%[1]s},
  spec: {group: %[1]s, scope: Namespaced, names: {kind: Widget, plural: widgets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, group))
	testbed.Eventually(t, func() error {
		result := applyFromEditor(t, p, fmt.Sprintf("{apiVersion: %s/v1, kind: Widget, metadata: {name: one, namespace: %s}}", group, namespace))[0]
		if result.Problems != nil {
			return fmt.Errorf("%+v", result)
		}
		return nil
	})
	stored := firstEvent(t, traceOf(t, p, namespace), "Widget", func(e wire.Event) bool { return e.Store != nil && e.Object.Kind == "Widget" })
	if stored.Store.Key != "/registry/"+group+"/widgets/"+namespace+"/one" || stored.Client != "editor" {
		t.Errorf("%+v, %+v", stored, stored.Store)
	}
}

func TestTraceSaysWhyNoNodeFits(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	p.Apply(t, namespace, `{apiVersion: v1, kind: Pod, metadata: {name: big}, spec: {containers: [{name: c, image: nginx, resources: {requests: {cpu: 3}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: claimless}, spec: {containers: [{name: c, image: nginx}], volumes: [{name: v, persistentVolumeClaim: {claimName: none}}]}}`)
	for name, plugin := range map[string]string{"big": "NodeResourcesFit", "claimless": "VolumeRestrictions"} {
		var attempts []wire.Event
		testbed.Eventually(t, func() error {
			attempts = where(traceOf(t, p, namespace), func(e wire.Event) bool { return e.Stage == wire.StageSchedule && e.Object.Name == name })
			if len(attempts) == 0 {
				return fmt.Errorf("no attempt for %s", name)
			}
			return nil
		})
		e := attempts[0]
		if nodes := e.Placement.Nodes; e.Outcome != wire.OutcomeRefused || len(nodes) != 6 || nodes[5].Plugin != plugin || nodes[5].Reason == "" {
			t.Errorf("%+v, %+v", e, e.Placement)
		}
	}
}

func TestTraceHoldsNoCredential(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	const password = "correct-horse-battery"
	secret := "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: " + password + "}"
	p.Apply(t, namespace, secret+"}")
	// The server's answer to a bad patch quotes the whole object.
	if _, err := p.Try(secret+", typo: 1}", "kubectl", "apply", "-n", namespace, "-f", "-"); err == nil {
		t.Fatal("an unknown field was accepted")
	}
	misfit := "{apiVersion: v1, kind: Secret, metadata: {name: other}, stringData: " + password + "}"
	if _, err := p.Try(misfit, "kubectl", "apply", "--server-side", "-n", namespace, "-f", "-"); err == nil || !strings.Contains(err.Error(), password) {
		t.Fatalf("want an error that quotes the value, got: %v", err)
	}
	refused := firstEvent(t, traceOf(t, p, namespace), "refused apply", func(e wire.Event) bool { return e.Object.Name == "other" && e.Code != 0 })
	if refused.Stage != wire.StageValidate || refused.Outcome != wire.OutcomeRefused {
		t.Errorf("a misfit ended as %+v", refused)
	}
	token := strings.TrimSpace(p.Run(t, "kubectl", "create", "token", "default", "-n", namespace))
	if _, err := p.Try("{apiVersion: authentication.k8s.io/v1, kind: TokenReview, spec: {token: "+token+"}}", "kubectl", "create", "-f", "-"); err != nil {
		t.Fatal(err)
	}
	firstEvent(t, traceOf(t, p, namespace), "refused Secret", func(e wire.Event) bool { return e.Object.Kind == "Secret" && e.Code != 0 })
	all := p.Run(t, "trace", "--json")
	for _, credential := range []string{password, base64.StdEncoding.EncodeToString([]byte(password)), token, p.Token} {
		if strings.Contains(all, credential) {
			t.Errorf("the trace holds %s", credential)
		}
	}
}

func TestHeartbeatsAreCountedAndNotKept(t *testing.T) {
	p := testbed.Shared(t)
	before := p.Status(t).Trace.Heartbeats
	testbed.Eventually(t, func() error {
		if now := p.Status(t).Trace.Heartbeats; now < before+2 {
			return fmt.Errorf("%d heartbeats", now)
		}
		return nil
	})
	for _, e := range where(p.Trace(t), func(e wire.Event) bool { return e.Store != nil && e.Verb == "update" && e.Object.Kind == "Lease" }) {
		t.Errorf("kept: %s", e.Summary)
	}
}
