package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"controlplane.example/playground/backend/testbed"
)

// canary is a server on the host that nothing may reach.
func canary(t *testing.T) string {
	var reached atomic.Bool
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { reached.Store(true) }
	server.StartTLS()
	t.Cleanup(func() {
		if server.Close(); reached.Load() {
			t.Error("a server on the host was dialled")
		}
	})
	return server.URL
}

func awaitOutput(t *testing.T, p *testbed.Playground, want, command string) {
	t.Helper()
	testbed.Eventually(t, func() error {
		out, err := p.Try("", strings.Fields(command)...)
		if err == nil && !strings.Contains(out, want) {
			err = fmt.Errorf("%s printed %q, want %q", command, out, want)
		}
		return err
	})
}

func TestReleasedVolumeDeletesNothingOnTheHost(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	// Upstream's plugin would remove any path with /tmp/ in it.
	dir := filepath.Join(t.TempDir(), "tmp", "precious")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	p.Apply(t, namespace, fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {storageClassName: %[1]s,
  capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], persistentVolumeReclaimPolicy: Delete, hostPath: {path: %[2]q}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: %[1]s,
  accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, namespace, dir))
	phase := "kubectl get pv " + namespace + " -o jsonpath={.status.phase}"
	awaitOutput(t, p, "Bound", phase)
	p.Run(t, "kubectl", "delete", "pvc", "data", "-n", namespace)
	awaitOutput(t, p, "Failed", phase)
	if _, err := os.Stat(dir); err != nil {
		t.Error(err)
	}
}

func TestWebhookIsNotDialledOnTheHost(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	p.Apply(t, namespace, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %[1]s},
  webhooks: [{name: canary.playground.example, clientConfig: {url: %[2]q}, sideEffects: None, admissionReviewVersions: [v1],
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]}]}`, namespace, canary(t)))
	testbed.Eventually(t, func() error {
		_, err := p.Try("", "kubectl", "create", "secret", "generic", "s", "-n", namespace, "--dry-run=server")
		if err == nil || !strings.Contains(err.Error(), "network is unreachable") {
			return fmt.Errorf("want the network's refusal, got: %w", err)
		}
		return nil
	})
}

func TestClientsIgnoreTheUsersOwnCluster(t *testing.T) {
	p := testbed.Shared(t)
	home, theirs := t.TempDir(), canary(t)
	config := filepath.Join(home, "config")
	text := fmt.Sprintf("{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", theirs)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"kubectl get nodes", "kubectl config set-context --current --namespace=default", "etcdctl member list", "status"} {
		cmd := p.Command(strings.Fields(command)...)
		cmd.Env = append(cmd.Env, "HOME="+home, "KUBECONFIG="+config, "KUBERNETES_MASTER="+theirs, "ETCDCTL_ENDPOINTS="+theirs)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", command, err, out)
		}
	}
	after, _ := os.ReadFile(config)
	if files, _ := os.ReadDir(home); string(after) != text || len(files) != 1 {
		t.Errorf("the user's home now holds %v, and their kubeconfig %s", files, after)
	}
}
