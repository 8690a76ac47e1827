package e2e

import (
	"regexp"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

func TestTerminalIsARealShellAimedAtTheSandbox(t *testing.T) {
	p := testbed.Shared(t)
	shell := p.Socket(t, "/api/terminal?cols=200&rows=30")
	testbed.TypeIn(t, shell, "stty size", `30 200`)
	if err := shell.WriteJSON(wire.Resize{Cols: 150, Rows: 40}); err != nil {
		t.Fatal(err)
	}
	testbed.TypeIn(t, shell, "stty size", `40 150`)
	testbed.TypeIn(t, shell, "pwd", regexp.QuoteMeta("/sandbox/home\r\n"))
	testbed.TypeIn(t, shell, "k get nodes -o name | tail -n 1", `node/node-3`)
	testbed.TypeIn(t, shell, "etcdctl member list | wc -l", `\b3\r\n`)
	// A flag and a variable of the learner's own both replace the default.
	testbed.TypeIn(t, shell, `etcdctl --endpoints="$PLAYGROUND_ETCD_ENDPOINTS" endpoint health`, `is healthy`)
	testbed.TypeIn(t, shell, `ETCDCTL_CERT=missing.crt etcdctl member list`, `missing.crt: no such file`)
	testbed.TypeIn(t, shell, "playground status", `kube-controller-manager +cp-1`)
	namespace := p.Namespace(t)
	testbed.TypeIn(t, shell, "kubectl apply -n "+namespace+" -f - <<EOF\n"+testbed.WebApp+"EOF", `service/web created`)
}
