package fault

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

func TestALostNodeIsOffOrStoppedOrIsolated(t *testing.T) {
	onNodesOfEachRuntime(t, func(b nodeBench) {
		b.Deploy(demoWeb)
		b.pin("unplugged", "node-1", "")
		b.pin("unwatched", "node-2", "")
		b.pin("unprobed", "node-2", "livenessProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 1, timeoutSeconds: 10}")
		b.pin("unreached", "node-3", "")
		b.AwaitReplicas(b.T, b.NS, 3)
		b.play("node add")
		b.client("client", "node-4")
		unplugged, unwatched, unprobed, unreached := b.awaitRun("unplugged", 0), b.awaitRun("unwatched", 0), b.awaitRun("unprobed", 0), b.awaitRun("unreached", 0)
		for pod, address := range map[string]string{"unplugged": unplugged, "unprobed": unprobed, "unreached": unreached} {
			b.Sees("client", testbed.Fetch(address), "from "+pod)
		}
		b.play("traffic start web")
		b.awaitSoundTraffic()

		b.play("break power-off node-1", "break stop node-2", "break isolate node-3")
		b.awaitPatchyTraffic("no answer")
		b.Prints("client", testbed.Fetch(unplugged), "dropped\n")
		b.Prints("client", testbed.Fetch(unreached), "dropped\n")
		b.Sees("client", testbed.Fetch(unwatched), "from unwatched")
		b.Sees("client", testbed.Fetch(unprobed+"/healthz/fail"), "is set to fail")
		b.Refuses("connection refused", "logs", "unwatched")
		b.awaitSandboxes(map[string]int{"node-1": 0, "node-2": 3, "node-3": 2})
		for _, node := range []string{"node-1", "node-2", "node-3"} {
			b.awaitNode(node, nodeSilent, "node.kubernetes.io/unreachable:NoExecute")
		}

		b.AwaitText("<unknown>", "top nodes")

		b.T.Log("the pods are replaced elsewhere, and nobody is there to end the old ones")
		const webNodes = "-o=jsonpath={.items[*].spec.nodeName}"
		b.AwaitOutput("node-1 node-2 node-3 node-4 node-4 node-4", "get", "pods", "-l=app=web", "--sort-by=.spec.nodeName", webNodes)
		b.AwaitReplicas(b.T, b.NS, 3)
		b.awaitSoundTraffic()
		b.Sees("client", testbed.Fetch(unprobed+"/healthz"), "503")

		b.play("heal isolate node-3", "heal power-off node-1", "heal stop node-2")
		b.AwaitOutput("node-4 node-4 node-4", "get", "pods", "-l=app=web", webNodes)
		b.AwaitEvent("node-1", "Rebooted")
		b.Sees("client", testbed.Fetch(b.awaitRun("unplugged", 1)), "from unplugged")
		b.Sees("client", testbed.Fetch(b.awaitRun("unreached", 0)), "from unreached")
		b.awaitRun("unwatched", 0)
		b.awaitRun("unprobed", 1)
		b.AwaitText("GET / from", "logs unwatched")
		b.awaitSandboxes(map[string]int{"node-1": 1, "node-2": 2, "node-3": 1})
	})
}

func (b nodeBench) awaitSandboxes(want map[string]int) {
	b.T.Helper()
	testbed.Eventually(b.T, func() error {
		var now wire.Diagnostics
		b.Get(b.T, "/api/diagnostics", &now)
		for node, count := range want {
			if now.Sandboxes[node] != count {
				return fmt.Errorf("the engine has the sandboxes %v, want %v", now.Sandboxes, want)
			}
		}
		return nil
	})
}

func TestANodeThatRunsCanStillFailItsPods(t *testing.T) {
	onNodesOfEachRuntime(t, func(b nodeBench) {
		b.pin("old", "node-1", "")
		old := b.awaitRun("old", 0)
		b.play("break fail-pulls node-1", "break fail-mounts node-2", "break fail-network node-3")
		b.pin("pull", "node-1", "")
		b.pin("mount", "node-2", "")
		b.pin("network", "node-3", "")
		b.AwaitPod("pull", "Pending ImagePullBackOff")
		b.AwaitEvent("pull", "503 Service Unavailable")
		for pod, event := range map[string]string{
			"mount":   `FailedMount: MountVolume.SetUp failed for volume "kube-api-access-`,
			"network": "FailedCreatePodSandBox: Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network",
		} {
			b.AwaitEvent(pod, event)
			b.AwaitPod(pod, "Pending ContainerCreating", func(p *v1.Pod) bool { return p.Status.PodIP == "" })
		}
		b.play("heal --all")
		b.client("client", "cp-2")
		for _, pod := range []string{"old", "pull", "mount", "network"} {
			b.awaitRun(pod, 0)
		}

		b.T.Log("a hung runtime, and two kinds of pressure")
		b.play("break hang-runtime node-1", "break memory-pressure node-2", "break disk-pressure node-3")
		b.pin("stuck", "node-1", "")
		b.Do("delete pod pull --wait=false")
		b.awaitNode("node-2", "MemoryPressure=True KubeletHasInsufficientMemory", "node.kubernetes.io/memory-pressure:NoSchedule", nodeReady)
		b.awaitNode("node-3", "DiskPressure=True KubeletHasDiskPressure", "node.kubernetes.io/disk-pressure:NoSchedule", nodeReady)
		b.AwaitEvent("mount", "Evicted: The node was low on resource: memory. Threshold quantity: 100Mi")
		b.AwaitEvent("network", "Evicted: The node was low on resource: ephemeral-storage. Threshold quantity: 2Gi, available: 1Gi.")
		b.AwaitOutput("Evicted Evicted", "get", "pods", "mount", "network", "-o=jsonpath={.items[*].status.reason}")
		b.pin("late", "node-3", "resources: {requests: {cpu: 10m}}")
		b.AwaitEvent("late", "The node had condition: [DiskPressure]")
		b.play("heal memory-pressure node-2", "heal disk-pressure node-3")

		b.awaitNode("node-1", "Ready=False KubeletNotReady: PLEG is not healthy: pleg was last seen active", "(3m0s in production)")
		lease := []string{"get", "lease", "node-1", "-n=kube-node-lease", "-o=jsonpath={.spec.renewTime}"}
		renewed := b.Kubectl(lease...)
		testbed.Eventually(b.T, func() error {
			if b.Kubectl(lease...) == renewed {
				return fmt.Errorf("the lease was last renewed at %s", renewed)
			}
			return nil
		})
		b.Sees("client", testbed.Fetch(old), "from old")
		b.AwaitPod("stuck", "Pending ContainerCreating")
		b.AwaitText("Terminating", "get pod pull")

		b.play("heal hang-runtime node-1")
		b.awaitRun("stuck", 0)
		b.awaitRun("old", 0)
		b.AwaitOutput("", "get", "pod", "pull", "--ignore-not-found")
		for _, node := range []string{"node-1", "node-2", "node-3"} {
			b.awaitNode(node, nodeReady, "MemoryPressure=False", "DiskPressure=False", nodeUntainted)
		}
	})
}

func TestANodesProxyLagsAndItsConnectionTableFills(t *testing.T) {
	b := startNodeBench(t, "sim")
	b.Deploy(demoWeb)
	b.client("behind", "node-1")
	b.client("current", "node-2")
	b.AwaitReplicas(t, b.NS, 3)
	b.play("traffic start web")
	b.awaitSoundTraffic()

	b.play("break lag-proxy node-1 --delay 1h")
	b.Do("delete pods -l app=web")
	b.AwaitReplicas(t, b.NS, 3)
	b.Sees("current", testbed.Fetch("web"), "from web-")
	b.Sees("behind", testbed.Fetch("web"), "No route to host")
	b.awaitPatchyTraffic("no route to host")
	b.play("heal lag-proxy node-1")
	b.awaitSoundTraffic()

	t.Log("a slow sync ends by itself")
	b.play("break lag-proxy node-1 --delay 2s")
	b.Do("expose deployment web --name=late --port=80 --target-port=8080")
	b.Sees("behind", testbed.Fetch("late"), "from web-")
	b.play("heal lag-proxy node-1")

	b.play("break fill-conntrack node-1 --drop 100")
	b.awaitPatchyTraffic("no answer")
	b.Sees("current", testbed.Fetch(b.Do("get pods -l app=web --field-selector=spec.nodeName=node-1 -o jsonpath={..status.podIP}:8080")), "dropped")
	if !slices.ContainsFunc(b.Trace(t), func(e wire.Event) bool {
		return e.Component == "node-1" && strings.Contains(e.Message, "nf_conntrack: table full")
	}) {
		t.Error("the trace has no dropped packet")
	}
	b.awaitNode("node-1", nodeReady)
	b.play("heal fill-conntrack node-1")
	b.awaitSoundTraffic()

	b.refusesToPlay("break fill-conntrack node-1 --drop 0", "a percentage from 1 to 100")
	b.refusesToPlay("break memory-pressure node-1 --left lots", "a size from 1Mi to 1Ti")
	b.refusesToPlay("break power-off node-9", "node-3, zone-a")
	if faults := b.Status(t).Faults; len(faults) > 0 {
		t.Errorf("refused faults are in force: %+v", faults)
	}

	t.Log("a frozen agent answers nothing, and one that restarts registers again")
	b.play("break freeze node-2")
	// kubectl has two timers of that length, and words the error by whichever fires first.
	if _, err := b.TryKubectl("logs", "current", "--request-timeout=2s"); err == nil || !regexp.MustCompile("Timeout|deadline exceeded").MatchString(err.Error()) {
		t.Errorf("reading a log did not time out: %v", err)
	}
	b.awaitNode("node-2", nodeSilent)
	b.play("heal freeze node-2")
	b.awaitNode("node-2", nodeReady)
	b.Do("delete node node-3")
	b.play("break crash node-3", "break crash node-1")
	b.awaitNode("node-3", nodeReady, nodeUntainted)
	b.Sees("behind", "echo alive", "alive\n")
	b.awaitRun("behind", 0)
}

func TestZonesAndControlPlaneNodesLosePower(t *testing.T) {
	b := startNodeBench(t, "sim")
	dead, ready := func(c wire.Component) bool { return c.PID == 0 && !c.Ready }, func(c wire.Component) bool { return c.Ready }
	b.Deploy(demoWeb)
	b.AwaitReplicas(t, b.NS, 3)

	b.play("break power-off node-2", "break power-off zone-b", "node resize node-2 --cpu=3", "node add", "node add")
	b.awaitComponent("etcd-2", "dead", dead)
	if log := b.Run(t, "logs", "etcd-2"); !strings.Contains(log, "ready to serve") || strings.Contains(log, "shutting down") {
		t.Errorf("want the log of a member that had no time to shut down, got:\n%s", log)
	}
	b.awaitNode("cp-2", nodeSilent)
	b.awaitNode("node-4", nodeReady)
	b.Refuses("not found", "get", "node", "node-5")

	b.play("heal power-off zone-b")
	b.awaitComponent("etcd-2", "ready", ready)
	b.awaitNode("cp-2", nodeReady)
	b.awaitNode("node-5", nodeReady)
	b.awaitNode("node-2", nodeSilent)
	b.play("break power-off zone-b", "heal power-off node-2")
	b.refusesToPlay("break crash node-2", "is not running")
	b.play("heal power-off zone-b")
	b.awaitNode("node-2", nodeReady)
	b.AwaitOutput("3", "get", "node", "node-2", "-o=jsonpath={.status.capacity.cpu}")
	b.awaitComponent("etcd-2", "ready", ready)

	t.Log("a worker takes its faults with it")
	b.play("break hang-runtime node-3", "break isolate node-3", "break freeze node-3", "break power-off node-5", "node remove node-3", "node remove node-5")
	if faults := b.Status(t).Faults; len(faults) > 0 {
		t.Errorf("still in force: %+v", faults)
	}

	t.Log("an isolated member runs on, and finds no leader")
	b.play("break isolate cp-3")
	b.awaitComponent("etcd-3", "leaderless", func(c wire.Component) bool { return c.PID != 0 && strings.Contains(c.Message, "no leader") })
	b.play("heal isolate cp-3")
	b.awaitComponent("etcd-3", "ready", func(c wire.Component) bool { return c.Ready && c.Restarts == 0 })
	// While the member takes calls that it cannot serve, the node controller may never win its Lease.
	b.play("break stop etcd-3", "break isolate cp-3")
	b.awaitNode("cp-3", nodeSilent)
	b.play("heal --all")
	b.AwaitOutput("", "get", "nodes", "node-3", "node-5", "--ignore-not-found")

	t.Log("user traffic outlives the API server's node")
	b.AwaitOutput("3 3", "get", "deployment", "web", "-o=jsonpath={.status.replicas} {.status.readyReplicas}")
	b.play("traffic start web")
	b.awaitSoundTraffic()
	b.play("break power-off cp-1")
	for _, name := range []string{"etcd-1", wire.ComponentAPIServer, wire.ComponentScheduler, wire.ComponentControllerManager} {
		b.awaitComponent(name, "dead", dead)
	}
	b.Refuses("refused", "get", "nodes")
	b.awaitSoundTraffic()
	b.play("heal --all")
	b.Do("scale deployment web --replicas=4")
	b.AwaitReplicas(t, b.NS, 4)
}
