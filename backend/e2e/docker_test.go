package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/client"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/runtime/docker/confine"
	"controlplane.example/playground/backend/runtime/docker/dockertest"
	"controlplane.example/playground/backend/testbed"
)

// dockerApp has each kind of volume: a store, an empty one and the token.
const dockerApp = `{apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {
  terminationGracePeriodSeconds: 0,
  containers: [{name: app, image: busybox, imagePullPolicy: Never, command: [sleep, "3600"],
    volumeMounts: [{name: data, mountPath: /data}, {name: scratch, mountPath: /scratch}]}],
  volumes: [{name: data, hostPath: {path: /srv/data}}, {name: scratch, emptyDir: {}}]}}`

func startOnDocker(t *testing.T, dir string) *testbed.Playground {
	t.Helper()
	return testbed.StartOn(t, testbed.Binary, dir, "--runtime", "docker")
}

// runDockerApp returns the label of the playground's containers, once a script has
// printed want in the app.
func runDockerApp(t *testing.T, p *testbed.Playground, engine *client.Client, script, want string) (instance string) {
	t.Helper()
	testbed.Eventually(t, func() error {
		_, err := p.Try(dockerApp, "kubectl", "apply", "-f", "-")
		return err
	})
	testbed.Eventually(t, func() error {
		if out, err := p.Try("", "kubectl", "exec", "app", "--", "sh", "-c", script); err != nil || out != want {
			return fmt.Errorf("%s printed %q, want %q: %w", script, out, want, err)
		}
		id := p.Run(t, "kubectl", "get", "pod", "app", "-o", "jsonpath={.status.containerStatuses[0].containerID}")
		found, err := engine.ContainerInspect(t.Context(), strings.TrimPrefix(id, "docker://"))
		if err == nil {
			instance = found.Config.Labels[confine.InstanceLabel]
		}
		return err
	})
	return instance
}

func TestDockerIsLeftAsItWasFound(t *testing.T) {
	engine, dir := dockertest.Client(t), filepath.Join(t.TempDir(), "data")
	dockertest.Bystander(t, engine)
	p := startOnDocker(t, dir)
	instance := runDockerApp(t, p, engine, "echo kept > /data/file", "")
	left := func() []string { return dockertest.Left(t, engine, instance) }
	checkNothingLeft := func() {
		t.Helper()
		if names := left(); len(names) > 0 {
			t.Fatalf("left in the engine: %v", names)
		}
	}
	if names := left(); len(names) != 5 {
		t.Fatalf("want two containers and three volumes, got %v", names)
	}

	t.Log("exit")
	p.Stop()
	checkNothingLeft()

	t.Log("the server is killed")
	p = startOnDocker(t, dir)
	instance = runDockerApp(t, p, engine, "cat /data/file", "kept\n")
	children := descendants(parents(t), p.PID())
	p.Kill()
	awaitGone(t, children)
	checkNothingLeft()

	t.Log("the supervisor is killed too")
	p = startOnDocker(t, dir)
	instance = runDockerApp(t, p, engine, "cat /data/file; echo later > /data/other", "kept\n")
	crashed, all := left(), parents(t)
	children = descendants(all, p.PID())
	// Frozen, the server cannot start another supervisor.
	signal(t, p.PID(), syscall.SIGSTOP)
	for _, pid := range children {
		if all[pid] == p.PID() {
			signal(t, pid, syscall.SIGKILL)
		}
	}
	p.Kill()
	awaitGone(t, children)
	if len(left()) == 0 {
		t.Fatal("the crash left nothing to sweep")
	}
	p = startOnDocker(t, dir)
	runDockerApp(t, p, engine, "cat /data/file /data/other", "kept\nlater\n")
	// The store's volume is made again under its old name.
	if stale := slices.DeleteFunc(left(), func(name string) bool { return !slices.Contains(crashed, name) }); len(stale) != 1 {
		t.Fatalf("still there from before the crash: %v", stale)
	}

	t.Log("reset")
	p.Run(t, "reset")
	checkNothingLeft()
	runDockerApp(t, p, engine, "ls /data", "")
}

func TestNodesFollowTheDockerEngine(t *testing.T) {
	engine, proxy := dockertest.Client(t), dockertest.NewProxy(t)
	t.Setenv("DOCKER_HOST", proxy.Host)
	dir := filepath.Join(t.TempDir(), "data")
	p := startOnDocker(t, dir)
	instance := runDockerApp(t, p, engine, "echo kept > /data/file", "")
	awaitWorkers := func(status v1.ConditionStatus, message string) {
		t.Helper()
		for _, name := range []string{"node-1", "node-2", "node-3"} {
			testbed.Eventually(t, func() error {
				node, err := p.Client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
				if err == nil && !slices.ContainsFunc(node.Status.Conditions, func(c v1.NodeCondition) bool {
					return c.Type == v1.NodeReady && c.Status == status && strings.Contains(c.Message, message)
				}) {
					err = fmt.Errorf("the conditions of %s are %+v", name, node.Status.Conditions)
				}
				return err
			})
		}
	}

	t.Log("a sandbox is removed behind the node's back")
	b := testbed.DefaultBench(t, p)
	b.Create("web", `nodeName: node-1, containers: [`+testbed.DemoContainer("c", "serve", "readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}")+`]`)
	idOf := func(p *v1.Pod) string {
		return strings.TrimPrefix(p.Status.ContainerStatuses[0].ContainerID, "docker://")
	}
	first := idOf(b.AwaitPod("web", "Running Ready"))
	app, err := engine.ContainerInspect(t.Context(), first)
	if err == nil {
		err = engine.ContainerRemove(t.Context(), app.HostConfig.NetworkMode.ConnectedContainer(), container.RemoveOptions{Force: true})
	}
	if err != nil {
		t.Fatal(err)
	}
	b.AwaitEvent("web", "SandboxChanged")
	b.AwaitPod("web", "Running Ready", func(p *v1.Pod) bool { return idOf(p) != first })

	t.Log("the engine goes away and returns")
	proxy.Cut()
	awaitWorkers(v1.ConditionFalse, "container runtime is down")
	awaitWorkers(v1.ConditionFalse, "no Docker engine answers at "+proxy.Host)
	proxy.Restore()
	awaitWorkers(v1.ConditionTrue, "")
	runDockerApp(t, p, engine, "cat /data/file", "kept\n")
	b.Create("next", `nodeName: node-1, containers: [`+testbed.DemoContainer("c", "serve", "")+`]`)
	b.AwaitPod("next", "Running Ready")
	b.AwaitPod("web", "Running Ready")

	t.Log("exit while the engine is away")
	proxy.Cut()
	p.Stop()
	proxy.Restore()
	p = startOnDocker(t, dir)
	runDockerApp(t, p, engine, "cat /data/file", "kept\n")
	p.Stop()
	if names := dockertest.Left(t, engine, instance); len(names) > 0 {
		t.Errorf("left in the engine: %v", names)
	}
}
