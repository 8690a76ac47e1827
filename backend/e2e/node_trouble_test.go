package e2e

import (
	"fmt"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
)

func TestPodsWrittenStraightIntoEtcdAreRefusedByName(t *testing.T) {
	b := testbed.DefaultBench(t, testbed.Start(t))
	for name, c := range map[string]struct{ spec, field string }{
		"privileged": {`"containers": [{"name": "c", "image": "nginx", "securityContext": {"privileged": true}}]`, "spec.containers[0].securityContext.privileged"},
		"network":    {`"hostNetwork": true, "containers": [{"name": "c", "image": "nginx", "command": ["etcd"]}]`, "spec.hostNetwork"},
		"empty":      {`"containers": []`, "spec.containers: Required value"},
		"twins":      {`"containers": [{"name": "c", "image": "nginx"}, {"name": "c", "image": "nginx"}]`, "spec.containers[1].name: Duplicate value"},
		"escape":     {`"containers": [{"name": "../../c", "image": "nginx", "livenessProbe": {}}]`, "spec.containers[0].name: Invalid value"},
	} {
		b.Run(t, "etcdctl", "put", "/registry/pods/default/"+name, fmt.Sprintf(
			`{"apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "default", "name": %q, "uid": "same"}, "spec": {"nodeName": "cp-1", %s}}`, name, c.spec))
		b.AwaitEvent(name, c.field)
		testbed.Eventually(t, func() error {
			if status := b.Kubectl("get", "pod", name, "-o=jsonpath={.status}"); !strings.Contains(status, c.field) || !strings.Contains(status, `"phase":"Pending"`) || strings.Contains(status, "podIP") {
				return fmt.Errorf("%s: %s", name, status)
			}
			return nil
		})
	}
	b.Kubectl("delete", "pods", "--all", "--timeout="+testbed.Patience.String())
}

func TestShrunkenNodeRejectsAndEvicts(t *testing.T) {
	for _, runtime := range []string{"sim", "docker"} {
		t.Run(runtime, func(t *testing.T) {
			b := testbed.StartBench(t, runtime)
			on := func(name, args, requests string) {
				b.Create(name, `nodeName: node-1, containers: [`+testbed.DemoContainer("c", args, "resources: {requests: {"+requests+"}}")+`]`)
			}
			on("modest", "serve", "memory: 64Mi")
			on("hog", "hog, --memory=180Mi, --step=60Mi, --every=10ms", "memory: 16Mi")
			on("wide", "serve", "cpu: 1500m")
			for _, name := range []string{"modest", "hog", "wide"} {
				b.AwaitPod(name, "Running Ready")
			}

			b.Run(t, "node", "resize", "node-1", "--cpu=1", "--memory=256Mi")
			b.AwaitPod("wide", "Failed OutOfcpu Completed")
			b.AwaitEvent("hog", "Evicted: The node was low on resource: memory. Threshold quantity: 100Mi")
			b.Kubectl("wait", "pod/hog", "--for=condition=DisruptionTarget")
			b.AwaitOutput("Failed Evicted", "get", "pod", "hog", "-o=jsonpath={.status.phase} {.status.reason}")
			b.Kubectl("wait", "node/node-1", "--for=condition=MemoryPressure")
			on("careless", "serve", "")
			b.AwaitPod("careless", "Failed Evicted")
			b.AwaitPod("modest", "Running Ready")
		})
	}
}
