package repair

import (
	"strings"
	"testing"

	"controlplane.example/playground/backend/wire"
)

func TestBrokenComponentsShowWhyAndCanBeMended(t *testing.T) {
	o := newOperator(t, "--etcd-members", "1")
	o.awaitWork(3)

	t.Log("a flag typo")
	o.do(o.manual("A bad flag", 1))
	o.awaitState("kube-apiserver", "CrashLoopBackOff")
	o.until(o.manual("Without the API server", 1), "degraded", "unknown flag: --etcd-severs", "etcd-cp-1")
	o.until("! playground containers cp-1 | grep kube-apiserver")
	o.do("for n in 1 2 3; do playground containers node-$n; done", "nginx:1.27", "Running")
	o.refused("playground containers node-9", "cp-1, node-1")
	o.restarting(o.manual("A bad flag", 2), "kube-apiserver")
	// The outage may cost the scheduler its Lease, and a run that has only just begun has no log.
	const renewed = "kubectl get lease -n kube-system kube-scheduler -o jsonpath={.spec.renewTime}"
	o.do(renewed + " > renewed")
	o.until("now=$(" + renewed + `); test "$now" != "$(cat renewed)"`)

	t.Log("a manifest that does not parse, and then none")
	const manifest = `"$CLUSTER/cp-1/manifests/kube-scheduler.yaml"`
	o.do("cp " + manifest + " saved.yaml; echo '  - [' >> " + manifest)
	o.awaitState("kube-scheduler", "InvalidManifest")
	o.do("playground logs kube-scheduler", "Starting Kubernetes Scheduler", "cannot run kube-scheduler.yaml: yaml: line")
	o.refused("playground flag set kube-scheduler --v=2", "kube-scheduler.yaml: yaml: line")
	o.do("rm " + manifest)
	o.awaitState("kube-scheduler", "NoManifest")
	o.do("playground logs kube-scheduler", "Starting Kubernetes Scheduler")
	o.restarting("cp saved.yaml "+manifest, "kube-scheduler")
	o.refused("playground flag set etcd-7 --v=2", "etcd-1, kube-apiserver")

	t.Log("an etcd panic")
	o.do(`mv "$CLUSTER/cp-1/manifests/etcd.yaml" .`)
	o.await("etcd-1", func(c wire.Component) bool { return c.State == "NoManifest" && c.PID == 0 })
	o.do(`printf '%070000d' 0 > "$CLUSTER/cp-1/etcd/member/snap/db"; mv etcd.yaml "$CLUSTER/cp-1/manifests/"`)
	o.awaitState("etcd-1", "CrashLoopBackOff")
	o.until("playground logs etcd-1", "panic")
	o.do("playground reset")
	if status := o.Status(t); status.Phase != wire.PhaseReady || status.Topology.EtcdMembers != 1 {
		t.Errorf("after a reset: %+v", status)
	}
}

func TestManifestEditsTurnFeaturesOn(t *testing.T) {
	o := newOperator(t, "--etcd-members", "1")

	o.restarting(o.manual("Audit logging", 1), "kube-apiserver")
	o.do(o.manual("Audit logging", 2), `"verb":"delete"`, `"username":"kubernetes-admin"`)

	o.do("kubectl create secret generic db --from-literal=password=hunter2; etcdctl get /registry/secrets --prefix", "hunter2")
	o.restarting(o.manual("Encryption at rest", 1), "kube-apiserver")
	if out := o.do(o.manual("Encryption at rest", 2), "k8s:enc:secretbox:v1:one"); strings.Contains(out, "hunter2") {
		t.Errorf("the Secret is still legible: %s", out)
	}
	o.do("kubectl get secret db -o jsonpath={.data.password} | base64 -d", "hunter2")

	o.refused(o.manual("OIDC", 2), "Unauthorized")
	o.restarting(o.manual("OIDC", 1), "kube-apiserver")
	o.until(o.manual("OIDC", 2), "oidc:ada", "developers")
	o.refused("kubectl --user ada get pods", `User "oidc:ada" cannot list`)
	o.refused(`kubectl --user ada --token "$(playground oidc token ada --duration=-1m)" auth whoami`, "Unauthorized")

	o.restarting(o.manual("An older version", 1), "kube-apiserver", "kube-scheduler", "kube-controller-manager")
	o.do(o.manual("An older version", 2), `"emulationMinor": "36"`)
	o.awaitWork(2)
}
