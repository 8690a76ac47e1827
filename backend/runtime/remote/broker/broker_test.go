package broker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"

	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote"
	"controlplane.example/playground/backend/runtime/remote/call"
	"controlplane.example/playground/backend/runtime/runtimetest"
)

func TestContract(t *testing.T) {
	t.Parallel()
	runtimetest.Run(t, func(t *testing.T, archiveDir string) runtime.Engine {
		b, host := newBroker(t, DefaultLimits)
		host.dir = func(string) string { return archiveDir }
		return newTenant(t, b, "one")
	})
}

func TestPodsEndWithTheStreamAndStoresDoNot(t *testing.T) {
	t.Parallel()
	_, err := remote.New().Node("node-1").Relist(t.Context())
	wantError(t, err, "not connected")

	b, _ := newBroker(t, DefaultLimits)
	one := newTenant(t, b, "one")
	pod, c := one.withStore("disk")
	one.prints(c, "echo kept > /data/file", "")
	must(t, one.stream.Close())
	if exit := c.Wait(); exit.Code != 137 {
		t.Errorf("the container ended with %+v", exit)
	}
	<-one.served
	_, err = one.Node("node-1").Relist(t.Context())
	wantError(t, err, "not connected")

	one.connect(b, "one")
	one.awaitAlive()
	must(t, errors.Join(c.Remove(t.Context()), pod.Remove(t.Context())))
	_, c = one.withStore("disk")
	one.prints(c, "cat /data/file", "kept\n")

	must(t, errors.Join(one.Close(), b.Wipe(t.Context(), "one")))
	one = newTenant(t, b, "one")
	_, c = one.withStore("disk")
	one.prints(c, "ls /data", "")
}

func TestAHandleMeansNothingToAnotherSeat(t *testing.T) {
	t.Parallel()
	b, _ := newBroker(t, DefaultLimits)
	one := newTenant(t, b, "one")
	pod := one.pod(runtime.Volume{Name: "data", Store: "disk"}, runtime.Volume{Name: "config", Projected: true})
	c := one.start(pod, runtime.ContainerSpec{Name: "app", Image: "nginx", Mounts: []runtime.Mount{{Volume: "data", Path: "/data"}}})
	one.prints(c, "echo mine > /data/file", "")

	stream, _ := serve(t, b, "two")
	two := call.Sandbox(t.Context(), stream)
	spec := podSpec()
	spec.Network = nil
	_, own, err := two.Begin(t.Context(), call.Request{Op: call.RunPod, Node: "node-1", Pod: spec})
	must(t, err)
	debugger := idle()
	debugger.Target = c.ID()
	for _, c := range []struct {
		call.Request
		want string
	}{
		{call.Request{Op: call.CreateContainer, ID: pod.ID(), Container: idle()}, "there is no pod"},
		{call.Request{Op: call.WriteVolume, ID: pod.ID(), Name: "config"}, "there is no pod"},
		{call.Request{Op: call.Dial, ID: pod.ID(), Protocol: runtime.TCP, Port: 80}, "no route to host"},
		{call.Request{Op: call.Exec, ID: c.ID(), Command: []string{"true"}}, "not running"},
		{call.Request{Op: call.Attach, ID: c.ID()}, "not running"},
		{call.Request{Op: call.Usage, ID: c.ID()}, "not running"},
		{call.Request{Op: call.CreateContainer, ID: own.ID, Container: debugger}, "not in this pod"},
	} {
		_, err := two.Ask(t.Context(), c.Request)
		wantError(t, err, c.want)
	}
	if listed, err := two.Ask(t.Context(), call.Request{Op: call.Relist, Node: "node-1"}); err != nil || fmt.Sprint(listed.Alive) != "["+own.ID+"]" {
		t.Errorf("the second seat lists %q: %v", listed.Alive, err)
	}
	_, err = two.Ask(t.Context(), call.Request{Op: call.RemoveStore, Name: "disk"})
	must(t, err)
	one.prints(c, "cat /data/file", "mine\n")
}

func TestTheAllowlist(t *testing.T) {
	t.Parallel()
	b, _ := newBroker(t, DefaultLimits, "redis:7", "registry.example/team/app")
	one := newTenant(t, b, "one")
	node, pod, hex := one.Node("node-1"), one.pod(), strings.Repeat("8e", 32)
	for image, allowed := range map[string]bool{
		"nginx": true, "docker.io/library/alpine:3": true, "busybox@sha256:" + hex: true, "playground/demo:v2": true,
		"redis:7": true, "registry.example/team/app:1": true,

		"redis": false, "redis:6": false, "redis:7@sha256:" + hex: false, "controlplane-playground": false,
		"nginx/nginx": false, "nginx2": false, "nginx:80/app": false, "registry.example/nginx": false, "registry.example/team/app/more": false,
		"sha256:" + hex: false, hex: false, hex[:12]: false, "debian@sha256:" + hex: false, "": false, "NGINX": false,
	} {
		_, inspecting := node.Image(t.Context(), image)
		spec := idle()
		spec.Image = image
		_, creating := pod.CreateContainer(t.Context(), spec)
		for _, err := range []error{inspecting, creating, node.PullImage(t.Context(), image, nil)} {
			if refused := errors.Is(err, runtime.ErrNotAllowed) || strings.Contains(fmt.Sprint(err), "is malformed"); refused == allowed {
				t.Errorf("%q: %v", image, err)
			}
		}
	}
	_, err := New(nil, DefaultLimits, []string{"Not An Image"})
	wantError(t, err, "cannot allow")
}

func TestWhatIsRefusedSaysWhy(t *testing.T) {
	t.Parallel()
	b, _ := newBroker(t, DefaultLimits)
	one, ctx := newTenant(t, b, "one"), t.Context()
	type podFields = runtime.SandboxSpec
	for want, spoil := range map[string]func(*podFields){
		`namespace "a/b"`:    func(p *podFields) { p.Namespace = "a/b" },
		"not a host name":    func(p *podFields) { p.Hostname = "a\nb" },
		"a pod's address":    func(p *podFields) { p.IP = netip.IPv6Loopback() },
		"user or group":      func(p *podFields) { p.FSGroup = new(int64(-1)) },
		`store "../two/a"`:   func(p *podFields) { p.Volumes = []runtime.Volume{{Name: "a", Store: "../two/a"}} },
		"two volumes":        func(p *podFields) { p.Volumes = []runtime.Volume{{Name: "a"}, {Name: "a"}} },
		"at most 64 volumes": func(p *podFields) { p.Volumes = make([]runtime.Volume, 65) },
		"KiB to describe":    func(p *podFields) { p.Hosts = strings.Repeat("#", call.MaxFrame) },
	} {
		spec := podSpec()
		spoil(&spec)
		_, err := one.tryPod(spec)
		wantError(t, err, want)
	}

	pod := one.pod(runtime.Volume{Name: "data"}, runtime.Volume{Name: "config", Projected: true})
	type spec = runtime.ContainerSpec
	mount := func(m runtime.Mount) func(*spec) { return func(c *spec) { c.Mounts = []runtime.Mount{m} } }
	for want, spoil := range map[string]func(*spec){
		`container ""`:           func(c *spec) { c.Name = "" },
		"NUL":                    func(c *spec) { c.Args = []string{"a\x00"} },
		"NAME=value":             func(c *spec) { c.Env = []string{"PATH"} },
		"working directory":      func(c *spec) { c.WorkingDir = "/proc/self" },
		"negative":               func(c *spec) { c.Resources.MemoryLimit = -1 },
		"4294967296 is not":      func(c *spec) { c.Security.User = new(int64(1 << 32)) },
		`no volume "other"`:      mount(runtime.Mount{Volume: "other", Path: "/a"}),
		`cannot be at "a/../dev`: mount(runtime.Mount{Volume: "data", Path: "a/../dev"}),
		"at the root":            mount(runtime.Mount{Volume: "data", Path: "/"}),
		"leaves the volume":      mount(runtime.Mount{Volume: "data", Path: "/a", SubPath: "b/../.."}),
	} {
		spec := idle()
		spoil(&spec)
		_, err := pod.CreateContainer(ctx, spec)
		wantError(t, err, want)
	}

	wantError(t, pod.WriteVolume(ctx, "data", nil), "no projected volume")
	wantError(t, pod.WriteVolume(ctx, "config", map[string]runtime.File{"/etc/passwd": {}}), "must be relative")
	wantError(t, pod.WriteVolume(ctx, "config", map[string]runtime.File{"big": {Data: make([]byte, maxVolume)}}), "at most 8 MiB")
	wantError(t, one.RemoveStore(ctx, "../two"), "not a DNS label")
	_, err := pod.Dial(ctx, "unix", netip.Addr{}, 80)
	wantError(t, err, "neither tcp nor udp")
	_, err = one.Node("").Relist(ctx)
	wantError(t, err, `node ""`)
}

// fill returns all that can be made before the first refusal.
func fill[T any](t *testing.T, want int, refusal string, next func(i int) (T, error)) (made []T) {
	t.Helper()
	for len(made) <= want {
		item, err := next(len(made))
		if err != nil {
			wantError(t, err, refusal)
			break
		}
		made = append(made, item)
	}
	if len(made) != want {
		t.Fatalf("made %d before %q, want %d", len(made), refusal, want)
	}
	return made
}

func TestASeatHasLimitsOfItsOwn(t *testing.T) {
	t.Parallel()
	b, _ := newBroker(t, DefaultLimits, "registry.example/app")
	one, ctx := newTenant(t, b, "one"), t.Context()
	pods := fill(t, maxPods, "may have 40 pods", func(int) (runtime.Sandbox, error) { return one.tryPod(podSpec()) })
	// Each round needs all that the removal of the last one's pod gave back.
	for i, c := range []struct {
		runtime.Resources
		fit     int
		refusal string
	}{
		{runtime.Resources{MemoryLimit: 3 << 29}, 2, "may have 4096Mi of memory limits; 1024Mi is left, and this needs 1536Mi"},
		{runtime.Resources{MilliCPULimit: 4000}, 2, "8000m of CPU limits"},
		{runtime.Resources{}, 32, "memory limits"},
		{runtime.Resources{MemoryLimit: 1, MilliCPULimit: 1}, maxContainers, "may have 60 containers"},
	} {
		spec := idle()
		spec.Resources = c.Resources
		fill(t, c.fit, c.refusal, func(int) (runtime.Container, error) { return pods[i].CreateContainer(ctx, spec) })
		must(t, pods[i].Remove(ctx))
	}
	one.pod()

	two := newTenant(t, b, "two")
	withStore := func(i int) (runtime.Sandbox, error) {
		return two.tryPod(podSpec(runtime.Volume{Name: "data", Store: fmt.Sprint("disk-", i)}, runtime.Volume{Name: "config", Projected: true}))
	}
	pods = fill(t, maxStores, "32 persistent", withStore)
	wantError(t, two.RemoveStore(ctx, "disk-31"), "still has")
	must(t, errors.Join(pods[31].Remove(ctx), two.RemoveStore(ctx, "disk-31")))
	_, err := withStore(maxStores)
	must(t, err)

	files := map[string]runtime.File{}
	for i := range maxWords {
		files[fmt.Sprint("dir/", i)] = runtime.File{}
	}
	fill(t, maxProjected/maxVolume, "of projected volumes", func(i int) (any, error) { return nil, pods[i].WriteVolume(ctx, "config", files) })
	must(t, errors.Join(pods[0].Remove(ctx), pods[1].WriteVolume(ctx, "config", files), pods[5].WriteVolume(ctx, "config", files)))

	fill(t, maxPulls, "16 images", func(i int) (any, error) {
		return nil, two.Node("node-1").PullImage(ctx, fmt.Sprint("registry.example/app:v", i), nil)
	})
}

func TestASeatOverItsDiskLosesPods(t *testing.T) {
	t.Parallel()
	b, host := newBroker(t, DefaultLimits)
	one, two, ctx := newTenant(t, b, "one"), newTenant(t, b, "two"), t.Context()
	large, neighbour := one.pod(), two.pod()
	small, keeper := one.withStore("disk")
	// Output that the sandbox does not take must not hold the eviction up.
	flood := idle()
	var full <-chan struct{}
	flood.Command = []string{"seq", "1", "100000000"}
	flood.Output, full = stuck(t)
	one.start(large, flood)
	<-full
	writer := one.start(large, idle())

	limit := DefaultLimits.Disk
	host.disks = map[string]Disk{
		"one": {Pods: map[string]int64{large.ID(): limit, small.ID(): 1}, Stores: map[string]int64{"disk": limit}},
		"two": {Pods: map[string]int64{neighbour.ID(): limit}},
	}
	must(t, b.Measure(ctx))
	wantError(t, errors.New(writer.Wait().Message), "went over the 1024 MiB of disk")
	one.awaitAlive(small.ID())
	_, err := one.tryPod(podSpec())
	wantError(t, err, "went over the 1024 MiB of disk")
	again := one.pod()

	host.disks = map[string]Disk{"one": {Stores: map[string]int64{"disk": limit + 1}}}
	must(t, b.Measure(ctx))
	wantError(t, errors.New(keeper.Wait().Message), "delete a claim")
	one.awaitAlive(again.ID())
	two.awaitAlive(neighbour.ID())

	must(t, one.Close())
	one = newTenant(t, b, "one")
	_, err = one.tryPod(podSpec(runtime.Volume{Name: "data", Store: "another"}))
	wantError(t, err, "delete a claim")
	must(t, one.RemoveStore(ctx, "disk"))
	one.withStore("another")
}

func TestConnectionsWaitAndHoldNothingElseUp(t *testing.T) {
	t.Parallel()
	b, _ := newBroker(t, DefaultLimits)
	one := newTenant(t, b, "one")
	pod := one.pod()
	one.start(pod, runtime.ContainerSpec{Name: "app", Image: "nginx"})
	dial := func(ctx context.Context) error {
		_, err := pod.Dial(ctx, runtime.TCP, netip.Addr{}, 80)
		return err
	}
	eventually(t, func() error { return dial(t.Context()) })
	last, err := pod.Dial(t.Context(), runtime.TCP, netip.Addr{}, 80)
	must(t, err)
	for range call.MaxConnections - 2 {
		must(t, dial(t.Context()))
	}
	waiting := make(chan error, 1)
	go func() { waiting <- dial(t.Context()) }()
	for range 20 {
		one.awaitAlive(pod.ID())
	}
	if len(waiting) > 0 {
		t.Fatalf("one connection too many: %v", <-waiting)
	}
	must(t, errors.Join(last.Close(), <-waiting))
}

// echoes is a pod network in which every address sends back what it gets, and never closes.
type echoes struct{ noNetwork }

func (echoes) Dial(_ context.Context, _ runtime.Protocol, to netip.AddrPort) (net.Conn, error) {
	near, far := pipe.Datagram(netip.AddrPort{}, to)
	go func() { _, _ = io.CopyBuffer(far, far, make([]byte, 1<<16)) }()
	return near, nil
}

func TestOldUDPFlowsMakeRoomForNew(t *testing.T) {
	t.Parallel()
	b, _ := newBroker(t, DefaultLimits)
	spec := podSpec()
	spec.Network = echoes{}
	pod, err := newTenant(t, b, "one").tryPod(spec)
	must(t, err)
	n := &network{session: b.seat("one").session.Load()}
	n.pod.Store(new(pod.ID()))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for i := range 2 * call.MaxConnections {
		// The first is the largest that there can be.
		datagram := make([]byte, 65507/(1+i))
		flow, err := n.Dial(ctx, runtime.UDP, netip.MustParseAddrPort("10.96.0.10:53"))
		must(t, err)
		_, err = flow.Write(datagram)
		must(t, err)
		if got, err := flow.Read(make([]byte, 1<<16)); got != len(datagram) {
			t.Fatalf("flow %d got %d of %d bytes: %v", i, got, len(datagram), err)
		}
	}
}
