package e2e

import (
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

const nginxContainer = `containers: [{name: web, image: "nginx:1.27", readinessProbe: {httpGet: {port: 80}, periodSeconds: 1}}]`

func TestNodeHoldsALeaseAndServesItsAPI(t *testing.T) {
	b := sharedPodBench(t)
	node, err := b.Client.CoreV1().Nodes().Get(t.Context(), "node-1", metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if node.Spec.PodCIDR == "" || node.Status.Allocatable.Cpu().IsZero() || node.Labels[v1.LabelHostname] != "node-1" {
		t.Errorf("node: %v", node)
	}
	testbed.Eventually(t, func() error {
		lease, err := b.Client.CoordinationV1().Leases(v1.NamespaceNodeLease).Get(t.Context(), "node-1", metav1.GetOptions{})
		if err == nil && (len(lease.OwnerReferences) != 1 || lease.OwnerReferences[0].UID != node.UID) {
			t.Errorf("the lease's owners: %v", lease.OwnerReferences)
		}
		return err
	})
	if pods := b.Kubectl("get", "--raw", "/api/v1/nodes/cp-1/proxy/pods"); !strings.Contains(pods, `"kube-apiserver-cp-1"`) {
		t.Errorf("the kubelet's pods: %s", pods)
	}
}

func TestPodLifeAsAWatcherAndTheTraceSeeIt(t *testing.T) {
	b := sharedPodBench(t)
	pods := b.Client.CoreV1().Pods(b.NS)
	list, err := pods.List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	changes, err := pods.Watch(t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion, TimeoutSeconds: new(int64(testbed.Patience.Seconds()))})
	if err != nil {
		t.Fatal(err)
	}
	defer changes.Stop()

	b.Create("web", `containers: [{name: web, image: nginx, readinessProbe: {httpGet: {port: 80}}}]`)
	pod := b.AwaitPod("web", "Running Ready")
	cidr := netip.MustParsePrefix(b.Kubectl("get", "node", pod.Spec.NodeName, "-o=jsonpath={.spec.podCIDR}"))
	if !cidr.Contains(netip.MustParseAddr(pod.Status.PodIP)) || pod.Status.ObservedGeneration != pod.Generation {
		t.Errorf("status: %v", &pod.Status)
	}
	b.Kubectl("delete", "pod", "web")
	b.AwaitEvent("web", "Killing: Stopping container web")

	var seen []string
	for change := range changes.ResultChan() {
		if change.Type == watch.Deleted {
			break
		}
		// A status between the start and the first probe may be overtaken.
		if summary := testbed.PodSummary(change.Object.(*v1.Pod)); summary != "Running" {
			seen = append(seen, summary)
		}
	}
	if got, want := strings.Join(slices.Compact(seen), ", "), "Pending, Pending ContainerCreating, Running Ready, Succeeded Completed"; got != want {
		t.Errorf("watched %s\n   want %s", got, want)
	}
	testbed.Eventually(t, func() error {
		var steps []wire.Step
		for _, e := range b.Trace(t) {
			if e.Kubelet != nil && e.Object.UID == string(pod.UID) {
				steps = append(steps, e.Kubelet.Step)
			}
		}
		if got := fmt.Sprint(steps); got != "[admit mount sandbox pull create start probe ready stop exit remove]" {
			return fmt.Errorf("steps: %s", got)
		}
		return nil
	})
}

func TestPodsThatCannotRunSayWhy(t *testing.T) {
	for _, c := range []struct{ name, spec, summary, event string }{
		{"tag", `containers: [{name: c, image: "nginx:1.91"}]`, "Pending ImagePullBackOff", `Failed: Failed to pull image "nginx:1.91"`},
		{"name", `containers: [{name: c, image: NGINX}]`, "Pending InvalidImageName", "InspectFailed"},
		{"never", `containers: [{name: c, image: absent, imagePullPolicy: Never}]`, "Pending ErrImageNeverPull", "pull policy of Never"},
		{"cpu", `nodeName: node-1, containers: [{name: c, image: nginx, resources: {requests: {cpu: 64}}}]`, "Failed OutOfcpu", "requested: 64000"},
		{"selector", `nodeName: node-1, nodeSelector: {disk: none}, ` + nginxContainer, "Failed NodeAffinity", "Predicate NodeAffinity failed"},
		{"deadline", `activeDeadlineSeconds: 8, ` + nginxContainer, "Failed DeadlineExceeded Completed", "DeadlineExceeded"},
		{"nfs", `volumes: [{name: v, nfs: {server: s, path: /}}], containers: [{name: c, image: nginx, volumeMounts: [{name: v, mountPath: /v}]}]`, "Pending ContainerCreating", `volume source "nfs"`},
		{"root", `securityContext: {runAsNonRoot: true}, ` + nginxContainer, "Pending CreateContainerConfigError", "image will run as root"},
		{"host", `hostPID: true, ` + nginxContainer, "Pending CreateContainerConfigError CreateContainerConfigError", "do not support spec.hostPID"},
		{"port", `containers: [{name: a, image: nginx}, {name: b, image: nginx}]`, "Running CrashLoopBackOff", "Back-off restarting failed container b"},
		{"probe", `containers: [{name: c, image: nginx, readinessProbe: {tcpSocket: {port: 8080}}}]`, "Running", ":8080: connect: connection refused"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := sharedPodBench(t)
			b.Create(c.name, c.spec)
			b.AwaitPod(c.name, c.summary)
			b.AwaitEvent(c.name, c.event)
			b.Kubectl("delete", "pod", c.name, "--timeout="+testbed.Patience.String())
		})
	}
}

func TestPodWaitsForItsVolumeItsVariableAndItsGate(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		b.Create("app", `readinessGates: [{conditionType: example.com/open}], volumes: [{name: v, configMap: {name: settings}}], containers: [`+
			testbed.ShellContainer("c", `echo $(WORD); `+idleScript, `volumeMounts: [{name: v, mountPath: /v}], env: [{name: WORD, valueFrom: {secretKeyRef: {name: words, key: word}}}]`)+`]`)
		b.AwaitEvent("app", `FailedMount: MountVolume.SetUp failed for volume "v" : configmap "settings" not found`)
		b.AwaitPod("app", "Pending ContainerCreating")
		b.Refuses("is waiting to start: ContainerCreating", "logs", "app")

		b.Kubectl("create", "configmap", "settings")
		b.AwaitPod("app", "Pending CreateContainerConfigError")
		b.AwaitEvent("app", `Error: secret "words" not found`)

		b.Kubectl("create", "secret", "generic", "words", "--from-literal=word=hello")
		b.AwaitPod("app", "Running")
		b.AwaitOutput("hello\n", "logs", "app")

		b.Kubectl("patch", "pod", "app", "--subresource=status", "-p", `{"status":{"conditions":[{"type":"example.com/open","status":"True"}]}}`)
		b.AwaitPod("app", "Running Ready")
	})
}

func TestLogsFollowARunAndKeepThePreviousOne(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		b.Create("app", `volumes: [{name: v, emptyDir: {}}], containers: [`+testbed.ShellContainer("c",
			`if [ -f /v/go ]; then echo second; `+idleScript+`; fi; echo one; echo two; until [ -f /v/go ]; do sleep 0.1; done; echo three`,
			`volumeMounts: [{name: v, mountPath: /v}]`)+`]`)
		b.AwaitPod("app", "Running Ready")
		b.Refuses("previous terminated container", "logs", "app", "--previous")
		b.AwaitOutput("two\n", "logs", "app", "--tail=1", "--since=1h")

		stream, err := b.Client.CoreV1().Pods(b.NS).GetLogs("app", &v1.PodLogOptions{Follow: true, TailLines: new(int64(1))}).Stream(b.T.Context())
		if err != nil {
			b.T.Fatal(err)
		}
		defer func() { _ = stream.Close() }()
		// The container may exit before the command has.
		_, _ = b.TryKubectl("exec", "app", "--", "touch", "/v/go")
		if followed, err := io.ReadAll(stream); err != nil || string(followed) != "two\nthree\n" {
			b.T.Errorf("followed %q, %v", followed, err)
		}
		b.AwaitOutput("second\n", "logs", "app")
		b.AwaitOutput("one\ntwo\nthree\n", "logs", "app", "--previous")
	})
}
