package e2e

import (
	"bufio"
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
	if pods := b.kubectl("get", "--raw", "/api/v1/nodes/cp-1/proxy/pods"); !strings.Contains(pods, `"kube-apiserver-cp-1"`) {
		t.Errorf("the kubelet's pods: %s", pods)
	}
}

func TestPodLifeAsAWatcherAndTheTraceSeeIt(t *testing.T) {
	b := sharedPodBench(t)
	pods := b.Client.CoreV1().Pods(b.namespace)
	list, err := pods.List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	changes, err := pods.Watch(t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion, TimeoutSeconds: new(int64(testbed.Patience.Seconds()))})
	if err != nil {
		t.Fatal(err)
	}
	defer changes.Stop()

	b.create("web", `containers: [{name: web, image: nginx, readinessProbe: {httpGet: {port: 80}}}]`)
	pod := b.await("web", "Running Ready")
	cidr := netip.MustParsePrefix(b.kubectl("get", "node", pod.Spec.NodeName, "-o=jsonpath={.spec.podCIDR}"))
	if !cidr.Contains(netip.MustParseAddr(pod.Status.PodIP)) || pod.Status.ObservedGeneration != pod.Generation {
		t.Errorf("status: %v", &pod.Status)
	}
	b.kubectl("delete", "pod", "web")
	b.awaitEvent("web", "Killing: Stopping container web")

	var seen []string
	for change := range changes.ResultChan() {
		if change.Type == watch.Deleted {
			break
		}
		// A status between the start and the first probe may be overtaken.
		if summary := podSummary(change.Object.(*v1.Pod)); summary != "Running" {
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
		if got := fmt.Sprint(steps); got != "[admit sandbox pull create start probe ready stop exit remove]" {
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
		{"deadline", `activeDeadlineSeconds: 2, ` + nginxContainer, "Failed DeadlineExceeded Completed", "DeadlineExceeded"},
		{"port", `containers: [{name: a, image: nginx}, {name: b, image: nginx}]`, "Running CrashLoopBackOff", "Back-off restarting failed container b"},
		{"probe", `containers: [{name: c, image: nginx, readinessProbe: {tcpSocket: {port: 8080}}}]`, "Running", ":8080: connect: connection refused"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := sharedPodBench(t)
			b.create(c.name, c.spec)
			b.await(c.name, c.summary)
			b.awaitEvent(c.name, c.event)
			b.kubectl("delete", "pod", c.name, "--timeout="+testbed.Patience.String())
		})
	}
}

func TestPodWaitsForItsVolumeItsVariableAndItsGate(t *testing.T) {
	b := sharedPodBench(t)
	b.create("app", `readinessGates: [{conditionType: example.com/open}], volumes: [{name: v, configMap: {name: settings}}],
  containers: [{name: c, image: busybox, args: ["$(WORD)"], env: [{name: WORD, valueFrom: {secretKeyRef: {name: words, key: word}}}]}]`)
	b.awaitEvent("app", `FailedMount: MountVolume.SetUp failed for volume "v" : configmap "settings" not found`)
	b.await("app", "Pending ContainerCreating")
	b.refuses("is waiting to start: ContainerCreating", "logs", "app")

	b.kubectl("create", "configmap", "settings")
	b.await("app", "Pending CreateContainerConfigError")
	b.awaitEvent("app", `Error: secret "words" not found`)

	b.kubectl("create", "secret", "generic", "words", "--from-literal=word=hello")
	b.await("app", "Running")
	if log := b.kubectl("logs", "app"); !strings.Contains(log, `["hello"]`) || !strings.Contains(log, "simulated") {
		t.Errorf("log: %s", log)
	}

	b.kubectl("patch", "pod", "app", "--subresource=status", "-p", `{"status":{"conditions":[{"type":"example.com/open","status":"True"}]}}`)
	b.await("app", "Running Ready")
}

func TestLogsFollowARunAndKeepThePreviousOne(t *testing.T) {
	b := sharedPodBench(t)
	b.create("web", nginxContainer)
	b.await("web", "Running Ready")
	b.refuses("previous terminated container", "logs", "web", "--previous")
	if line := b.kubectl("logs", "web", "--tail=1", "--timestamps", "--since=1h"); strings.Count(line, "\n") != 1 || !strings.Contains(line, "kube-probe") {
		t.Errorf("the last line: %q", line)
	}

	stream, err := b.Client.CoreV1().Pods(b.namespace).GetLogs("web", &v1.PodLogOptions{Follow: true, TailLines: new(int64(0))}).Stream(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stream.Close() }()
	followed := bufio.NewReader(stream)
	if line, err := followed.ReadString('\n'); !strings.Contains(line, `"GET / HTTP/1.1" 200`) {
		t.Errorf("the first followed line: %q, %v", line, err)
	}
	b.kubectl("set", "image", "pod/web", "web=nginx:1.28")
	if rest, err := io.ReadAll(followed); err != nil || !strings.Contains(string(rest), "shutting down") {
		t.Errorf("the end of the followed log: %q, %v", rest, err)
	}
	b.await("web", "Running Ready", func(p *v1.Pod) bool { return p.Status.ContainerStatuses[0].RestartCount == 1 })
	if now, before := b.kubectl("logs", "web"), b.kubectl("logs", "web", "--previous"); !strings.Contains(now, "nginx:1.28") || !strings.Contains(before, "nginx:1.27") {
		t.Errorf("current log: %s\nprevious log: %s", now, before)
	}
}

func TestWhatNodesCannotDoIsSaidPlainly(t *testing.T) {
	b := sharedPodBench(t)
	b.create("app", `containers: [{name: c, image: busybox, readinessProbe: {exec: {command: ["false"]}}}]`)
	b.await("app", "Running Ready")
	b.awaitEvent("app", "NotSupported: The playground's nodes do not run exec or gRPC probes yet")
	b.refuses("do not support exec yet", "exec", "app", "--", "ls")
	b.refuses("do not support port-forward yet", "port-forward", "app", ":80")
}
