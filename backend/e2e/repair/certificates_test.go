package repair

import (
	"strings"
	"testing"
)

func TestExpiredCertificatesAreFoundAndRenewed(t *testing.T) {
	o := newOperator(t, "--etcd-members", "1")
	o.refused("playground certs renew ca", "admin", "node-1")
	o.do("playground break expire-cert admin; playground break expire-cert node-1; playground break expire-cert kube-scheduler")
	o.refused("kubectl get nodes", "logged in")
	o.refused("playground kubectl get nodes", "logged in")
	o.do(strings.TrimSpace(o.manual("Certificates", 1))+" | grep -c EXPIRED", "3")
	o.do("playground certs renew admin; kubectl get nodes; playground kubectl get nodes")
	o.until("kubectl get node node-1", "NotReady")
	o.until("playground logs kube-scheduler", "Unauthorized")

	o.do("playground break expire-cert apiserver")
	o.until("kubectl get nodes 2>&1 || true", "certificate has expired")
	o.until("playground status", "kube-apiserver is not ready", "certificate has expired")
	o.do(o.manual("Certificates", 2), "Renewed node-1", "restarting")
	o.awaitWork(3)
}
