package probe

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	upstream "k8s.io/kubernetes/pkg/probe"
)

func TestThresholds(t *testing.T) {
	spec := &v1.Probe{SuccessThreshold: 2, FailureThreshold: 3}
	const attempts, want = "+-+++--+----++", "...^......^..^"
	var tally tally
	for i, attempt := range attempts {
		if got := tally.add(attempt == '+', spec); got != (want[i] == '^') {
			t.Errorf("after %s: decisive is %v", attempts[:i+1], got)
		}
	}
}

func TestHTTPSProbeGoesOnlyThroughTheDialer(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/broken", http.StatusFound)
		case "/broken":
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	defer server.Close()
	for path, wantOutput := range map[string]string{"/readyz": "", "/moved": "statuscode: 500"} {
		spec := &v1.Probe{TimeoutSeconds: 30, ProbeHandler: v1.ProbeHandler{
			HTTPGet: &v1.HTTPGetAction{Scheme: v1.URISchemeHTTPS, Path: path, Port: intstr.FromString("https")},
		}}
		if outcome, output := targetAt(t, server.Listener).attempt(t.Context(), spec); (outcome == upstream.Success) != (wantOutput == "") || !strings.Contains(output, wantOutput) {
			t.Errorf("%s: got %v, %q", path, outcome, output)
		}
	}
}

// targetAt is a pod whose port 6443 is the listener.
func targetAt(t *testing.T, listener net.Listener) Target {
	return Target{
		Container: &v1.Container{Ports: []v1.ContainerPort{{Name: "https", ContainerPort: 6443}}},
		PodIP:     netip.MustParseAddr("127.0.0.2"),
		Dial: func(ctx context.Context, host string, port int) (net.Conn, error) {
			if host != "127.0.0.2" || port != 6443 {
				t.Errorf("dialled port %d of %s", port, host)
			}
			return (&net.Dialer{}).DialContext(ctx, "tcp", listener.Addr().String())
		},
	}
}

func TestGRPCProbeAsksForItsService(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server, services := grpc.NewServer(), health.NewServer()
	services.SetServingStatus("down", healthv1.HealthCheckResponse_NOT_SERVING)
	healthv1.RegisterHealthServer(server, services)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()
	for service, want := range map[string]string{"": "", "down": `service unhealthy (responded with "NOT_SERVING")`, "other": "health rpc probe failed"} {
		spec := &v1.Probe{TimeoutSeconds: 30, ProbeHandler: v1.ProbeHandler{GRPC: &v1.GRPCAction{Port: 6443, Service: &service}}}
		if outcome, output := targetAt(t, listener).attempt(t.Context(), spec); (outcome == upstream.Success) != (want == "") || !strings.Contains(output, want) {
			t.Errorf("%q: got %v, %q", service, outcome, output)
		}
	}
}

func TestAnyAnswerSatisfiesAnHTTPHook(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	hook, target := &v1.LifecycleHandler{HTTPGet: &v1.HTTPGetAction{Port: intstr.FromInt32(6443)}}, targetAt(t, server.Listener)
	if err := target.Hook(t.Context(), hook, &v1.Pod{}); err != nil {
		t.Error(err)
	}
	server.Close()
	if err := target.Hook(t.Context(), hook, &v1.Pod{}); err == nil {
		t.Error("a closed port satisfies it too")
	}
}
