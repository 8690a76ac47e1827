package fault

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// nodeBench is a playground whose nodes a test may break.
type nodeBench struct{ testbed.Bench }

func startNodeBench(t *testing.T, runtime string) nodeBench {
	t.Helper()
	t.Parallel()
	return nodeBench{testbed.StartBench(t, runtime)}
}

func onNodesOfEachRuntime(t *testing.T, test func(nodeBench)) {
	t.Parallel()
	for _, runtime := range []string{"sim", "docker"} {
		t.Run(runtime, func(t *testing.T) { test(startNodeBench(t, runtime)) })
	}
}

// play runs "playground COMMAND" for each command.
func (b nodeBench) play(commands ...string) {
	b.T.Helper()
	for _, command := range commands {
		b.Run(b.T, strings.Fields(command)...)
	}
}

func (b nodeBench) refusesToPlay(command, want string) {
	b.T.Helper()
	if _, err := b.Try("", strings.Fields(command)...); err == nil || !strings.Contains(err.Error(), want) {
		b.T.Errorf("%s: got %v, want an error with %q", command, err, want)
	}
}

// pin makes a pod of the demo app that no taint moves from its node.
func (b nodeBench) pin(name, node, fields string) {
	b.T.Helper()
	b.Create(name, fmt.Sprintf("nodeName: %s, tolerations: [{operator: Exists}], containers: [%s]", node, testbed.DemoContainer("c", "serve", fields)))
}

func (b nodeBench) client(name, node string) {
	b.T.Helper()
	b.Create(name, fmt.Sprintf("nodeName: %s, containers: [%s]", node, testbed.ShellContainer("c", "sleep 3600", "")))
}

// awaitRun waits until a pod is ready after just so many restarts, and returns its app's address.
func (b nodeBench) awaitRun(pod string, restarts int32) string {
	b.T.Helper()
	return b.AwaitPod(pod, "Running Ready", func(p *v1.Pod) bool { return p.Status.ContainerStatuses[0].RestartCount == restarts }).Status.PodIP + ":8080"
}

// awaitNode waits until each want is part of a line "TYPE=STATUS REASON: MESSAGE" of
// the node's conditions, or of the line "taints: [KEY:EFFECT ...]".
func (b nodeBench) awaitNode(name string, wants ...string) {
	b.T.Helper()
	testbed.Eventually(b.T, func() error {
		node, err := b.Client.CoreV1().Nodes().Get(b.T.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		var taints []string
		for _, taint := range node.Spec.Taints {
			taints = append(taints, taint.ToString())
		}
		text := fmt.Sprintf("taints: %v", taints)
		for _, c := range node.Status.Conditions {
			text += fmt.Sprintf("\n%s=%s %s: %s", c.Type, c.Status, c.Reason, c.Message)
		}
		if slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(text, want) }) {
			return fmt.Errorf("want %q, but %s has %s", wants, name, text)
		}
		return nil
	})
}

const (
	nodeReady     = "Ready=True KubeletReady"
	nodeSilent    = "Ready=Unknown NodeStatusUnknown: Kubelet stopped posting node status."
	nodeUntainted = "taints: []"
)

func (b nodeBench) awaitComponent(name, want string, is func(wire.Component) bool) {
	b.T.Helper()
	testbed.Eventually(b.T, func() error {
		components := b.Status(b.T).Components
		if !slices.ContainsFunc(components, func(c wire.Component) bool { return c.Name == name && is(c) }) {
			return fmt.Errorf("%s is not %s: %+v", name, want, components)
		}
		return nil
	})
}

// awaitTraffic waits until some seconds in a row of user traffic, all from now on,
// meet a condition.
func (b nodeBench) awaitTraffic(want string, seconds int, met func(wire.Event) bool) {
	b.T.Helper()
	reports := func() []wire.Event {
		return slices.DeleteFunc(b.Trace(b.T), func(e wire.Event) bool { return e.Traffic == nil })
	}
	earlier := len(reports())
	testbed.Eventually(b.T, func() error {
		streak, all := 0, reports()
		for _, e := range all[min(earlier+1, len(all)):] {
			if streak++; !met(e) {
				streak = 0
			}
			if streak == seconds {
				return nil
			}
		}
		return fmt.Errorf("user traffic is not %s; the totals are %+v", want, b.Status(b.T).Traffic)
	})
}

func (b nodeBench) awaitSoundTraffic() {
	b.T.Helper()
	b.awaitTraffic("sound", 3, func(e wire.Event) bool { return e.Traffic.Failed == 0 })
}

// awaitPatchyTraffic waits for a second in which some requests succeed and some fail so.
func (b nodeBench) awaitPatchyTraffic(message string) {
	b.T.Helper()
	b.awaitTraffic("failing in part with "+message, 1, func(e wire.Event) bool { return e.Traffic.Succeeded > 0 && strings.Contains(e.Message, message) })
}

// demoWeb is the Deployment and Service web, with one pod on each of three workers if it can.
var demoWeb = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {
    topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: Honor, labelSelector: {matchLabels: {app: web}}}],
    containers: [` + testbed.DemoContainer("c", "serve, --quiet", "") + `]}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}`
