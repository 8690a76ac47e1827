package class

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

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// site is nginx behind a Service. It serves a claim, and asks for a directory of the host.
const site = `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: pages}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  containers:
  - name: nginx
    image: nginx
    imagePullPolicy: IfNotPresent
    volumeMounts: [{name: pages, mountPath: /usr/share/nginx/html}]
  - name: tools
    image: busybox
    imagePullPolicy: IfNotPresent
    command: [sleep, "3600"]
    volumeMounts: [{name: pages, mountPath: /pages}, {name: host, mountPath: /host}]
  volumes: [{name: pages, persistentVolumeClaim: {claimName: pages}}, {name: host, hostPath: {path: %q}}]
---
apiVersion: v1
kind: Service
metadata: {name: site}
spec: {selector: {app: web}, ports: [{port: 80}]}
`

// retried repeats a command until it succeeds, and returns the submatches of a pattern in its output.
func retried(t *testing.T, learner *testbed.Playground, command, pattern string) []string {
	t.Helper()
	shell := learner.Socket(t, "/api/terminal?cols=400&rows=30")
	defer shell.Close()
	return testbed.TypeIn(t, shell, "until "+command+"; do sleep 0.5; done", pattern)
}

func inPod(script string) string { return "kubectl exec web -c tools -- sh -c '" + script + "'" }

func TestASeatRunsRealPodsThatReachNothingElse(t *testing.T) {
	t.Parallel()
	canary := filepath.Join(t.TempDir(), "canary")
	if err := os.WriteFile(canary, []byte("tweet"), 0o644); err != nil {
		t.Fatal(err)
	}
	var calls atomic.Int64
	listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer listener.Close()

	h := testbed.StartHall(t, filepath.Join(t.TempDir(), "data"), "--pods", "docker")
	class := h.NewClass(t, wire.ClassPlan{Name: "Pods"})
	one, two := h.Join(t, class.Code, "One"), h.Join(t, class.Code, "Two")
	one.AwaitPhase(t, wire.PhaseReady)
	var status wire.Status
	if one.Get(t, "/api/status", &status); status.Runtime != "docker" {
		t.Fatalf("the runtime is %q", status.Runtime)
	}
	if code, body := one.Post(t, "/api/apply", fmt.Sprintf(site, filepath.Dir(canary))); code != http.StatusOK || strings.Contains(body, "problems") {
		t.Fatalf("%d %s", code, body)
	}
	// This image is in the engine, so only the allowlist stands in its way.
	run(t, one, "kubectl run other --image-pull-policy=IfNotPresent --image="+testbed.Image(t), "created")
	two.AwaitPhase(t, wire.PhaseReady)
	run(t, two, "kubectl run theirs --image=playground/demo", "created")

	retried(t, one, inPod(`echo kept-$((6*7)) > /pages/index.html; wget -qO- site`), "kept-42")
	retried(t, one, "kubectl events --for pod/other | grep --color=never allowed", "Failed.*the image is not allowed on this server, which runs only playground/demo, nginx, busybox, alpine")
	retried(t, one, "kubectl get pod other | grep --color=never Pull", "ErrImagePull|ImagePullBackOff")

	theirs := retried(t, two, `kubectl get --raw /api/v1/namespaces/default/pods/theirs:8080/proxy/ && kubectl get pod theirs -o jsonpath='at={.status.podIP};'`, `at=([\d.]+);`)[1]
	// The last address is the seat's own, and shows that the others were asked properly.
	port := listener.Listener.Addr().(*net.TCPAddr).Port
	run(t, one, inPod(fmt.Sprintf(
		`echo found:$(ls -A /host; cat %s; find / -type s; for to in 127.0.0.1:%d %s:8080 site; do timeout 10 wget -qO- $to; done):$((1+1))`,
		canary, port, theirs)), `found:kept-42:2`)
	if calls.Load() > 0 {
		t.Error("a pod reached a listener on the host")
	}

	// After the kill the sandbox runs on, and after the stop it sleeps.
	for _, end := range []func(*testbed.Playground){(*testbed.Playground).Kill, (*testbed.Playground).Stop} {
		end(h.Playground)
		h = testbed.StartHall(t, h.Dir, "--pods", "docker")
		one = h.As(one.Token)
		one.Send(t, "/api/wake", nil, nil)
		one.AwaitPhase(t, wire.PhaseReady)
		retried(t, one, inPod("wget -qO- site"), "kept-42")
	}

	var seats []string
	for _, learner := range h.Desk(t, class.Plan.ID).Learners {
		seats = append(seats, learner.Seat)
	}
	h.Send(t, "/desk/api/order", wire.Order{Class: class.Plan.ID, Kind: wire.OrderRemove, Seats: seats}, nil)
	awaitNothingLeft(t, h)
	if left, _ := os.ReadDir(datadir.Dir(h.Dir).PodArchives()); len(left) > 0 {
		t.Errorf("archives are left: %v", left)
	}
}
