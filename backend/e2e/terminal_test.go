package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

func openSocket(t *testing.T, p *testbed.Playground, path string) *websocket.Conn {
	t.Helper()
	socket, response, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(p.URL, "http")+path, http.Header{"Authorization": {"Bearer " + p.Token}})
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	t.Cleanup(func() { socket.Close() })
	return socket
}

// typeIn types a line and returns the submatches of the first output that matches.
func typeIn(t *testing.T, shell *websocket.Conn, line, pattern string) []string {
	t.Helper()
	if err := shell.WriteMessage(websocket.BinaryMessage, []byte(line+"\n")); err != nil {
		t.Fatal(err)
	}
	_ = shell.SetReadDeadline(time.Now().Add(testbed.Patience))
	for screen := ""; ; {
		_, data, err := shell.ReadMessage()
		if err != nil {
			t.Fatalf("%v, with no %s in:\n%s", err, pattern, screen)
		}
		screen += string(data)
		if match := regexp.MustCompile(pattern).FindStringSubmatch(screen); match != nil {
			return match
		}
	}
}

func TestTerminalIsARealShellAimedAtTheSandbox(t *testing.T) {
	p := testbed.Shared(t)
	shell := openSocket(t, p, "/api/terminal?cols=200&rows=30")
	typeIn(t, shell, "stty size", `30 200`)
	if err := shell.WriteJSON(wire.Resize{Cols: 150, Rows: 40}); err != nil {
		t.Fatal(err)
	}
	typeIn(t, shell, "stty size", `40 150`)
	typeIn(t, shell, "pwd", regexp.QuoteMeta("/sandbox/home\r\n"))
	typeIn(t, shell, "k get nodes -o name | tail -n 1", `node/node-3`)
	typeIn(t, shell, "etcdctl member list | wc -l", `\b3\r\n`)
	// A flag and a variable of the learner's own both replace the default.
	typeIn(t, shell, `etcdctl --endpoints="$PLAYGROUND_ETCD_ENDPOINTS" endpoint health`, `is healthy`)
	typeIn(t, shell, `ETCDCTL_CERT=missing.crt etcdctl member list`, `missing.crt: no such file`)
	typeIn(t, shell, "playground status", `kube-controller-manager +cp-1`)
	namespace := p.Namespace(t)
	typeIn(t, shell, "kubectl apply -n "+namespace+" -f - <<EOF\n"+testbed.WebApp+"EOF", `service/web created`)
}
