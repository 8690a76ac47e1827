package sim

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"controlplane.example/playground/backend/runtime"
)

func TestPull(t *testing.T) {
	for image, exists := range map[string]bool{
		"nginx": true, "nginx:1": true, "nginx:1.14.2": true, "nginx:1.27-alpine": true, "nginx:alpine-slim": true,
		"docker.io/library/nginx:stable-alpine3.20": true, "redis:7": true, "registry.example/team/nginx:1.91": true,
		"nginx@sha256:" + strings.Repeat("a", 64): true,
		"nginx:1.91": false, "nginx:1.161": false, "nginx:1.14.9": false, "nginx:lates": false, "NGINX": false, "": false,
	} {
		r := New()
		err := r.PullImage(t.Context(), image)
		if has, _ := r.HasImage(t.Context(), image); (err == nil) != exists || has != exists {
			t.Errorf("%q: pull gave %v and HasImage %v", image, err, has)
		}
	}
}

func start(t *testing.T, s runtime.Sandbox, spec runtime.ContainerSpec) (runtime.Container, *bytes.Buffer) {
	t.Helper()
	log := &bytes.Buffer{}
	spec.Output = log
	c, err := s.CreateContainer(t.Context(), spec)
	if err == nil {
		err = c.Start(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return c, log
}

func newSandbox(t *testing.T) runtime.Sandbox {
	t.Helper()
	s, err := New().RunSandbox(t.Context(), runtime.SandboxSpec{IP: netip.MustParseAddr("10.244.1.2"), NodeIP: netip.MustParseAddr("10.0.0.11")})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestNginxHoldsPort80WhileItRuns(t *testing.T) {
	s := newSandbox(t)
	first, log := start(t, s, runtime.ContainerSpec{Image: "nginx"})
	second, secondLog := start(t, s, runtime.ContainerSpec{Image: "nginx"})
	if exit := second.Wait(); exit.Code != 1 || !strings.Contains(secondLog.String(), "Address already in use") {
		t.Errorf("a second nginx exited with %d and logged %q", exit.Code, secondLog)
	}

	client := http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return s.Dial(ctx, 80) },
	}}
	response, err := client.Get("http://web/")
	if err != nil {
		t.Fatal(err)
	}
	page, _ := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if !bytes.Contains(page, []byte("Welcome to nginx!")) {
		t.Errorf("page: %q", page)
	}

	first.Stop(t.Context(), time.Minute)
	if first.Wait().Code != 0 || !strings.Contains(log.String(), "10.0.0.11 - - [") || !strings.Contains(log.String(), `"GET / HTTP/1.1" 200`) {
		t.Errorf("exit %d, log %q", first.Wait().Code, log)
	}
	if _, err := s.Dial(t.Context(), 80); err == nil || err.Error() != "dial tcp 10.244.1.2:80: connect: connection refused" {
		t.Errorf("after the stop: %v", err)
	}
}

func TestWhatIsNotRunSaysSo(t *testing.T) {
	for _, spec := range []runtime.ContainerSpec{{Image: "redis"}, {Image: "nginx", Command: []string{"sh", "-c", "exit 1"}}} {
		s := newSandbox(t)
		c, log := start(t, s, spec)
		if _, err := s.Dial(t.Context(), 80); err == nil {
			t.Errorf("%v listens", spec)
		}
		c.Stop(t.Context(), 0)
		if !strings.Contains(log.String(), "does not run the program") {
			t.Errorf("%v logged %q", spec, log)
		}
	}
}
