package broker

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote"
	"controlplane.example/playground/backend/runtime/sim"
)

const patience = 90 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	var last error
	if wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}) != nil {
		t.Fatalf("still not so after %s: %v", patience, last)
	}
}

// simHost runs simulated engines. They use no disk, so a test says what is measured.
type simHost struct {
	dir   func(seat string) string
	disks map[string]Disk
}

func (h *simHost) Open(_ context.Context, seat string) (runtime.Engine, error) {
	return sim.New(h.dir(seat)), nil
}

func (h *simHost) Stores(_ context.Context, seat string) ([]string, error) {
	return slices.Collect(maps.Keys(runtime.Archives(h.dir(seat)))), nil
}

func (h *simHost) Measure(context.Context) (map[string]Disk, error) { return h.disks, nil }

func (h *simHost) Wipe(_ context.Context, seat string) error { return os.RemoveAll(h.dir(seat)) }

func newBroker(t *testing.T, limits Limits, images ...string) (*Broker, *simHost) {
	t.Helper()
	dir := t.TempDir()
	host := &simHost{dir: func(seat string) string { return filepath.Join(dir, seat) }}
	b, err := New(host, limits, slices.Concat(DefaultImages, images))
	must(t, err)
	return b, host
}

// serve returns a sandbox's end of a stream, and what closes when the broker is done with it.
func serve(t *testing.T, b *Broker, seat string) (net.Conn, <-chan struct{}) {
	near, far := pipe.Stream(netip.AddrPort{}, netip.AddrPort{})
	served := make(chan struct{})
	go func() {
		defer close(served)
		b.Serve(t.Context(), seat, far)
	}()
	t.Cleanup(func() { <-served })
	return near, served
}

// tenant is a sandbox that follows the protocol.
type tenant struct {
	*remote.Engine
	t      *testing.T
	stream net.Conn
	served <-chan struct{}
}

func newTenant(t *testing.T, b *Broker, seat string) *tenant {
	e := &tenant{Engine: remote.New(), t: t}
	e.connect(b, seat)
	return e
}

func (e *tenant) connect(b *Broker, seat string) {
	e.stream, e.served = serve(e.t, b, seat)
	e.Connect(e.stream)
}

// Close waits for the server's part, as a launcher does.
func (e *tenant) Close() error {
	defer func() { <-e.served }()
	return e.Engine.Close()
}

type noNetwork struct{}

func (noNetwork) Dial(context.Context, runtime.Protocol, netip.AddrPort) (net.Conn, error) {
	return nil, syscall.ENETUNREACH
}

func (noNetwork) Ping(netip.Addr) bool { return false }

func podSpec(volumes ...runtime.Volume) runtime.SandboxSpec {
	return runtime.SandboxSpec{
		Namespace: "default", Name: "web", UID: "web", Hostname: "web", IP: netip.MustParseAddr("10.244.1.7"),
		Network: noNetwork{}, Volumes: volumes,
	}
}

func idle(mounts ...runtime.Mount) runtime.ContainerSpec {
	return runtime.ContainerSpec{Name: "app", Image: "busybox", Command: []string{"sleep", "3600"}, Mounts: mounts}
}

func (e *tenant) tryPod(spec runtime.SandboxSpec) (runtime.Sandbox, error) {
	return e.Node("node-1").RunSandbox(e.t.Context(), spec)
}

func (e *tenant) pod(volumes ...runtime.Volume) runtime.Sandbox {
	e.t.Helper()
	pod, err := e.tryPod(podSpec(volumes...))
	must(e.t, err)
	return pod
}

func (e *tenant) start(pod runtime.Sandbox, spec runtime.ContainerSpec) runtime.Container {
	e.t.Helper()
	c, err := pod.CreateContainer(e.t.Context(), spec)
	must(e.t, err)
	must(e.t, c.Start(e.t.Context()))
	return c
}

// withStore runs a container that has a store at /data.
func (e *tenant) withStore(store string) (runtime.Sandbox, runtime.Container) {
	e.t.Helper()
	pod := e.pod(runtime.Volume{Name: "data", Store: store})
	return pod, e.start(pod, idle(runtime.Mount{Volume: "data", Path: "/data"}))
}

func (e *tenant) prints(c runtime.Container, script, want string) {
	e.t.Helper()
	var output strings.Builder
	code, err := c.Exec(e.t.Context(), []string{"sh", "-c", script}, runtime.Streams{Stdout: &output, Stderr: &output})
	if code != 0 || err != nil || output.String() != want {
		e.t.Errorf("%s: got code %d, %v and %q, want %q", script, code, err, &output, want)
	}
}

func (e *tenant) awaitAlive(want ...string) {
	e.t.Helper()
	eventually(e.t, func() error {
		alive, err := e.Node("node-1").Relist(e.t.Context())
		if err == nil && !slices.Equal(slices.Sorted(slices.Values(alive)), slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("alive are %q, not %q", alive, want)
		}
		return err
	})
}

// stuck takes nothing until the test ends, and closes full once it has been asked to.
func stuck(t *testing.T) (_ io.Writer, full <-chan struct{}) {
	asked := make(chan struct{})
	tell := sync.OnceFunc(func() { close(asked) })
	return writerFunc(func([]byte) (int, error) {
		tell()
		<-t.Context().Done()
		return 0, io.ErrClosedPipe
	}), asked
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
