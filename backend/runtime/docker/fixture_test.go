package docker_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"testing"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func newConfig(t testing.TB, host string) docker.Config {
	return docker.Config{Host: host, Instance: "test-" + rand.Text(), ArchiveDir: t.TempDir()}
}

// open returns an engine that is closed when the test ends, at the latest.
func open(t testing.TB, config docker.Config) *docker.Engine {
	t.Helper()
	engine, err := docker.New(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	return engine
}

type noNetwork struct{}

func (noNetwork) Dial(context.Context, runtime.Protocol, netip.AddrPort) (net.Conn, error) {
	return nil, syscall.ENETUNREACH
}

func (noNetwork) Ping(netip.Addr) bool { return false }

func podSpec(volumes ...runtime.Volume) runtime.SandboxSpec {
	return runtime.SandboxSpec{Namespace: "default", Name: "web", Hostname: "web", IP: netip.MustParseAddr("10.244.1.7"), Network: noNetwork{}, Volumes: volumes}
}

func start(t testing.TB, sandbox runtime.Sandbox, spec runtime.ContainerSpec) runtime.Container {
	t.Helper()
	c, err := sandbox.CreateContainer(t.Context(), spec)
	must(t, err)
	must(t, c.Start(t.Context()))
	return c
}

// idlePod runs a container that has a store at /data and an empty volume at /scratch.
func idlePod(t testing.TB, engine runtime.Engine) (runtime.Sandbox, runtime.Container) {
	t.Helper()
	sandbox, err := engine.Node("node-1").RunSandbox(t.Context(), podSpec(runtime.Volume{Name: "data", Store: "disk"}, runtime.Volume{Name: "scratch"}))
	must(t, err)
	return sandbox, start(t, sandbox, runtime.ContainerSpec{
		Name: "app", Image: "busybox", Command: []string{"sleep", "3600"},
		Mounts: []runtime.Mount{{Volume: "data", Path: "/data"}, {Volume: "scratch", Path: "/scratch"}},
	})
}

func prints(t testing.TB, c runtime.Container, script, want string) {
	t.Helper()
	var output strings.Builder
	code, err := c.Exec(t.Context(), []string{"sh", "-c", script}, runtime.Streams{Stdout: &output, Stderr: &output})
	if code != 0 || err != nil || output.String() != want {
		t.Errorf("%s: got code %d, %v and %q, want %q", script, code, err, &output, want)
	}
}

func none(left []string) error {
	if len(left) > 0 {
		return fmt.Errorf("left in the engine: %v", left)
	}
	return nil
}
