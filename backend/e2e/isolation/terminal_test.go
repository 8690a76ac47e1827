package isolation

import (
	"context"
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

var labs = flag.String("labs", "rbac-denied", "the built-in labs to prove in a container, with commas between")

func TestTerminal(t *testing.T) {
	t.Parallel()
	l := sit(t, open(t, configure(t)).Sandbox("ada")).ready(t)

	progress, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "progress.db"))
	must(t, err)
	t.Cleanup(func() { progress.Close() })
	teacher := course.New(course.Config{Seat: l.Seat, Store: progress, Learner: "ada", Shelves: course.NewShelves(), Lacks: func(string) bool { return false }})
	during(t, func(ctx context.Context) { _ = teacher.Run(ctx) })
	for id := range strings.SplitSeq(*labs, ",") {
		t.Run("the lab "+id, func(t *testing.T) {
			_, err := teacher.Start(t.Context(), wire.LabStart{ID: id, Confirm: true})
			must(t, err)
			_, err = teacher.Prove(t.Context(), t.Output())
			must(t, err)
		})
	}

	t.Run("the playground's commands", func(t *testing.T) {
		l.run(t, `playground status; playground logs etcd-1 >/dev/null; playground trace >/dev/null; playground certs check-expiration; playground oidc token ada
			playground containers cp-1; playground kubectl get node cp-2; playground etcdctl get /registry/namespaces/default --keys-only
			playground break stop kube-scheduler; playground heal stop kube-scheduler`, "etcd-3", "cp-2", "/registry/namespaces/default")
		for _, command := range []string{"lab check", "lab solve", "lab list", "reset", "checkpoint restore any", "record run.html"} {
			l.refused(t, "playground "+command, "use the page")
		}
	})

	t.Run("kubeadm's spelling", func(t *testing.T) {
		l.run(t, `pki=/etc/kubernetes/pki/etcd
			for pair in server peer healthcheck-client; do
				ETCDCTL_API=3 etcdctl --endpoints=https://127.0.0.1:2379 --cacert=$pki/ca.crt --cert=$pki/$pair.crt --key=$pki/$pair.key endpoint health
			done
			curl -sS --cacert /etc/kubernetes/pki/ca.crt https://localhost:6443/version
			kubectl --kubeconfig /etc/kubernetes/admin.conf cluster-info
			ls /var/lib/etcd/member/wal
			mv /etc/kubernetes/manifests/kube-scheduler.yaml /etc/kubernetes/
			kubectl wait --for=delete -n kube-system pod/kube-scheduler-cp-1 --timeout=150s`, "2379 is healthy", "gitVersion", "https://127.0.0.1:6443")
	})

	t.Run("the tools", func(t *testing.T) {
		l.run(t, `type vim vi nano less curl jq openssl awk sed grep diff watch column; ls /usr/local/lib/playground`, "pause-", "demo-")
		l.typeUntil(t, "kubectl api-reso\t--api-group=apps", "daemonsets")
	})
}
