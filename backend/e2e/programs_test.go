package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"

	"controlplane.example/playground/backend/testbed"
)

func goMod(t *testing.T) *modfile.File {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testbed.Root, "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	file, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func required(t *testing.T, module string) string {
	t.Helper()
	for _, r := range goMod(t).Require {
		if r.Mod.Path == module {
			return r.Mod.Version
		}
	}
	t.Fatalf("go.mod does not require %s", module)
	return ""
}

func TestGoModAllowsGoInstall(t *testing.T) {
	if file := goMod(t); len(file.Replace)+len(file.Exclude) > 0 {
		t.Error("go.mod has a replace or an exclude")
	}
}

func TestEachProgramReportsItsTrueVersion(t *testing.T) {
	kubernetes, etcd := required(t, "k8s.io/kubernetes"), strings.TrimPrefix(required(t, "go.etcd.io/etcd/server/v3"), "v")
	for command, want := range map[string]string{
		"etcd --version":                    "etcd Version: " + etcd + "\n",
		"etcdctl version":                   "etcdctl version: " + etcd + "\n",
		"etcdutl version":                   "etcdutl version: " + etcd + "\n",
		"kube-apiserver --version":          "Kubernetes " + kubernetes + "\n",
		"kube-scheduler --version":          "Kubernetes " + kubernetes + "\n",
		"kube-controller-manager --version": "Kubernetes " + kubernetes + "\n",
		"kubectl version --client":          "Client Version: " + kubernetes + "\n",
	} {
		args := strings.Fields(command)
		link := filepath.Join(t.TempDir(), args[0])
		if err := os.Symlink(testbed.Binary, link); err != nil {
			t.Fatal(err)
		}
		for _, cmd := range []*exec.Cmd{exec.Command(testbed.Binary, args...), exec.Command(link, args[1:]...)} {
			cmd.Env = []string{"HOME=" + t.TempDir()}
			if out, err := cmd.CombinedOutput(); err != nil || !strings.HasPrefix(string(out), want) {
				t.Errorf("%s: %v, printed %q, want %q", cmd, err, out, want)
			}
		}
	}
	mustContain(t, testbed.Shared(t).Run(t, "kubectl", "version"), "Server Version: "+kubernetes+"\n")
}

func TestOpenAPIV2HoldsAllThreeServers(t *testing.T) {
	document := testbed.Shared(t).Run(t, "kubectl", "get", "--raw", "/openapi/v2")
	for _, name := range []string{"api.apps.v1.Deployment", "apiextensions.v1.CustomResourceDefinition", "apiregistration.v1.APIService"} {
		if !strings.Contains(document, name+`":{`) {
			t.Errorf("the document does not define %s", name)
		}
	}
}

func TestCommandsThatLearnersBring(t *testing.T) {
	p := testbed.Shared(t)
	snapshot := filepath.Join(t.TempDir(), "backup.db")
	for _, c := range [][2]string{
		{"kubectl config current-context", "playground"},
		{"kubectl get namespaces --data " + p.Dir, "kube-node-lease"},
		{"kubectl cluster-info", "is running at"},
		{"kubectl explain pod.spec", "containers"},
		{"kubectl auth can-i create deployments -n demo", "yes"},
		{"kubectl get nodes -l node-role.kubernetes.io/control-plane -o name", "node/cp-1\nnode/cp-2\nnode/cp-3\n"},
		{"kubectl get pods -n kube-system -l component=etcd -o name", "pod/etcd-cp-1\npod/etcd-cp-2\npod/etcd-cp-3\n"},
		{"kubectl describe pod -n kube-system -l component=kube-apiserver", "--authorization-mode=Node,RBAC"},
		{"kubectl logs -n kube-system -l component=etcd --tail=1000", "starting an etcd server"},
		{"kubectl get --raw=/readyz?verbose", "[+]poststarthook/rbac/bootstrap-roles ok"},
		{"kubectl get leases -n kube-node-lease", "node-3"},
		{"kubectl get endpointslice kubernetes", "6443"},
		{"etcdctl get /registry/minions --prefix --keys-only", "/registry/minions/node-1"},
		{"etcdctl endpoint status --cluster -w table", "true"},
		{"etcdctl member list", "etcd-3"},
		{"etcdctl snapshot save " + snapshot, "Snapshot saved"},
		{"etcdutl snapshot status " + snapshot + " -w table", "TOTAL KEYS"},
		{"logs kube-scheduler", "Successfully acquired lease"},
		{"status", "leader, term"},
	} {
		testbed.Eventually(t, func() error {
			out, err := p.Try("", strings.Fields(c[0])...)
			if err == nil && !strings.Contains(out, c[1]) {
				err = fmt.Errorf("%s printed no %q in:\n%s", c[0], c[1], out)
			}
			return err
		})
	}
	// etcdctl lets a prefix stand for a command, which must not spread to the others.
	for _, command := range []string{"kubectl api-res", "stat"} {
		if _, err := p.Try("", strings.Fields(command)...); err == nil {
			t.Errorf("%q ran", command)
		}
	}
}
