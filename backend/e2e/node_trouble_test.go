package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/container"
	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/runtime/docker/dockertest"
	"controlplane.example/playground/backend/testbed"
)

func TestPodsWrittenStraightIntoEtcdAreRefusedByName(t *testing.T) {
	b := podBench{testbed.Start(t), t, "default"}
	for name, c := range map[string]struct{ spec, field string }{
		"privileged": {`"containers": [{"name": "c", "image": "nginx", "securityContext": {"privileged": true}}]`, "spec.containers[0].securityContext.privileged"},
		"network":    {`"hostNetwork": true, "containers": [{"name": "c", "image": "nginx", "command": ["etcd"]}]`, "spec.hostNetwork"},
		"empty":      {`"containers": []`, "spec.containers: Required value"},
		"twins":      {`"containers": [{"name": "c", "image": "nginx"}, {"name": "c", "image": "nginx"}]`, "spec.containers[1].name: Duplicate value"},
		"escape":     {`"containers": [{"name": "../../c", "image": "nginx", "livenessProbe": {}}]`, "spec.containers[0].name: Invalid value"},
	} {
		b.Run(t, "etcdctl", "put", "/registry/pods/default/"+name, fmt.Sprintf(
			`{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": %q, "uid": "same"}, "spec": {"nodeName": "cp-1", %s}}`, name, c.spec))
		b.awaitEvent(name, c.field)
		testbed.Eventually(t, func() error {
			if status := b.kubectl("get", "pod", name, "-o=jsonpath={.status}"); !strings.Contains(status, c.field) || !strings.Contains(status, `"phase":"Pending"`) || strings.Contains(status, "podIP") {
				return fmt.Errorf("%s: %s", name, status)
			}
			return nil
		})
	}
	b.kubectl("delete", "pods", "--all", "--timeout="+testbed.Patience.String())
}

func TestShrunkenNodeRejectsAndEvicts(t *testing.T) {
	for _, runtime := range []string{"sim", "docker"} {
		t.Run(runtime, func(t *testing.T) {
			if runtime == "docker" {
				testbed.NeedDocker(t)
			}
			p := testbed.StartOn(t, testbed.Binary, filepath.Join(t.TempDir(), "data"), "--runtime", runtime)
			b := podBench{p, t, p.Namespace(t)}
			on := func(name, args, requests string) {
				b.create(name, `nodeName: node-1, containers: [`+demoContainer("c", args, "resources: {requests: {"+requests+"}}")+`]`)
			}
			on("modest", "serve", "memory: 64Mi")
			on("hog", "hog, --memory=180Mi, --step=60Mi, --every=10ms", "memory: 16Mi")
			on("wide", "serve", "cpu: 1500m")
			for _, name := range []string{"modest", "hog", "wide"} {
				b.await(name, "Running Ready")
			}

			p.Run(t, "node", "resize", "node-1", "--cpu=1", "--memory=256Mi")
			b.await("wide", "Failed OutOfcpu Completed")
			b.awaitEvent("hog", "Evicted: The node was low on resource: memory. Threshold quantity: 100Mi")
			b.kubectl("wait", "pod/hog", "--for=condition=DisruptionTarget")
			b.awaitOutput("Failed Evicted", "get", "pod", "hog", "-o=jsonpath={.status.phase} {.status.reason}")
			b.kubectl("wait", "node/node-1", "--for=condition=MemoryPressure")
			on("careless", "serve", "")
			b.await("careless", "Failed Evicted")
			b.await("modest", "Running Ready")
		})
	}
}

func TestNodesFollowTheirEngine(t *testing.T) {
	engine, proxy := dockertest.Client(t), dockertest.NewProxy(t)
	t.Setenv("DOCKER_HOST", proxy.Host)
	p := testbed.StartOn(t, testbed.Binary, filepath.Join(t.TempDir(), "data"), "--runtime", "docker")
	b := podBench{p, t, p.Namespace(t)}
	b.create("web", `nodeName: node-1, containers: [`+demoContainer("c", "serve", "readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}")+`]`)
	idOf := func(p *v1.Pod) string {
		return strings.TrimPrefix(p.Status.ContainerStatuses[0].ContainerID, "docker://")
	}
	first := idOf(b.await("web", "Running Ready"))

	app, err := engine.ContainerInspect(t.Context(), first)
	if err == nil {
		err = engine.ContainerRemove(t.Context(), app.HostConfig.NetworkMode.ConnectedContainer(), container.RemoveOptions{Force: true})
	}
	if err != nil {
		t.Fatal(err)
	}
	b.awaitEvent("web", "SandboxChanged")
	b.await("web", "Running Ready", func(p *v1.Pod) bool { return idOf(p) != first })

	proxy.Cut()
	b.kubectl("wait", "node/node-1", "--for=condition=Ready=False")
	if node := b.kubectl("describe", "node/node-1"); !strings.Contains(node, "container runtime is down") {
		t.Errorf("no reason in: %s", node)
	}
	proxy.Restore()
	b.kubectl("wait", "node/node-1", "--for=condition=Ready")
	b.create("next", `nodeName: node-1, containers: [`+demoContainer("c", "serve", "")+`]`)
	b.await("next", "Running Ready")
	b.await("web", "Running Ready")
}
