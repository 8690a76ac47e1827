package probe

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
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
		prober := Prober{
			Spec: &v1.Probe{TimeoutSeconds: 30, ProbeHandler: v1.ProbeHandler{
				HTTPGet: &v1.HTTPGetAction{Scheme: v1.URISchemeHTTPS, Path: path, Port: intstr.FromString("https")},
			}},
			Container: &v1.Container{Ports: []v1.ContainerPort{{Name: "https", ContainerPort: 6443}}},
			PodIP:     netip.MustParseAddr("127.0.0.1"),
			Dial: func(ctx context.Context, port int) (net.Conn, error) {
				if port != 6443 {
					t.Errorf("dialled port %d", port)
				}
				return (&net.Dialer{}).DialContext(ctx, "tcp", server.Listener.Addr().String())
			},
		}
		if passed, output := prober.attempt(t.Context()); passed != (wantOutput == "") || !strings.Contains(output, wantOutput) {
			t.Errorf("%s: got %v, %q", path, passed, output)
		}
	}
}
