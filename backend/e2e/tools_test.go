package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// stockTool returns a function that runs a program from PATH on the playground.
func stockTool(t *testing.T, p *testbed.Playground, program, namespace string) func(stdin, command string) {
	path, home := testbed.Need(t, program), t.TempDir()
	return func(stdin, command string) {
		t.Helper()
		cmd := exec.Command(path, append(strings.Fields(command), "--namespace", namespace)...)
		cmd.Dir, cmd.Stdin, cmd.Env = home, strings.NewReader(stdin), []string{"HOME=" + home, "KUBECONFIG=" + p.Kubeconfig()}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s %s: %v\n%s", filepath.Base(path), command, err, out)
		}
	}
}

// checkCommits waits until the app is gone, and compares what a client committed.
func checkCommits(t *testing.T, p *testbed.Playground, namespace, client string, want ...string) {
	t.Helper()
	testbed.Eventually(t, func() error {
		if left := p.Run(t, "kubectl", "get", "all", "-n", namespace, "-o", "name"); left != "" {
			return fmt.Errorf("left: %s", left)
		}
		return nil
	})
	var got []string
	for _, e := range traceOf(t, p, namespace) {
		if e.Store != nil && e.Store.Revision > 0 && strings.EqualFold(e.Client, client) && e.Object.Kind == "Deployment" {
			got = append(got, strings.TrimSpace(e.Verb+" "+e.Subresource))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s committed %q, want %q", client, got, want)
	}
	// Any commit that no request claimed would be in the trace as etcd's own.
	for _, e := range p.Trace(t) {
		if e.Actor == wire.ComponentEtcd && e.Store != nil && strings.Contains(e.Store.Key, "/"+namespace+"/") {
			t.Errorf("no request is known for %+v", e.Store)
		}
	}
}

func TestStockKubectlRunsAnApp(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	kubectl := stockTool(t, p, "kubectl", namespace)
	kubectl(testbed.WebApp, "apply -f -")
	kubectl("", "scale deployment web --replicas 5")
	p.AwaitReplicas(t, namespace, 5)
	kubectl("", "set image deployment/web web=nginx:1.28")
	kubectl("", "rollout status deployment/web --timeout 90s")
	kubectl("", "logs deployment/web")
	kubectl(testbed.WebApp, "delete -f -")
	checkCommits(t, p, namespace, "kubectl", "create", "patch scale", "patch", "delete")
}

func TestStockHelmRunsAnApp(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	helm := stockTool(t, p, "helm", namespace)
	helm("", "create web")
	helm("", "install web ./web --wait --timeout 90s")
	helm("", "upgrade web ./web --set replicaCount=3 --wait --timeout 90s")
	p.AwaitReplicas(t, namespace, 3)
	helm("", "upgrade web ./web --set replicaCount=3,image.tag=1.27 --wait --timeout 90s")
	helm("", "uninstall web")
	// Helm 3 installs with a create, and Helm 4 with a server-side apply.
	first := firstEvent(t, traceOf(t, p, namespace), "install", func(e wire.Event) bool { return e.Store != nil && e.Object.Kind == "Deployment" })
	checkCommits(t, p, namespace, "helm", first.Verb, "patch", "patch", "delete")
}
