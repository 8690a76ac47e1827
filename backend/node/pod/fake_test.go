package pod

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime"
)

// fake is a runtime that runs on a virtual clock.
//
// A container with the args [DURATION, CODE] prints "bye", exits with that code
// after that time, and ignores SIGTERM. Any other exits cleanly when told to. An
// exec of [DURATION, CODE] does the same, and any other is not found. Only port 80
// is open, and the image nginx:1.91 does not exist.
type fake struct {
	mu        sync.Mutex
	made      int
	sandboxes map[string]bool
	// containers holds those that have not been removed, and specs all there were.
	containers map[*fakeContainer]bool
	specs      []runtime.ContainerSpec
	files      map[string]map[string]runtime.File
}

func newFake() *fake {
	return &fake{sandboxes: map[string]bool{}, containers: map[*fakeContainer]bool{}, files: map[string]map[string]runtime.File{}}
}

func (f *fake) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (*fake) Info() runtime.Info { return runtime.Info{Name: "fake"} }

func (f *fake) Relist(context.Context) (ids []string, _ error) {
	f.locked(func() { ids = slices.Collect(maps.Keys(f.sandboxes)) })
	return ids, nil
}

func (*fake) Image(_ context.Context, name string) (*runtime.Image, error) {
	if name == "nginx:1.91" {
		return nil, nil
	}
	return &runtime.Image{ID: "sha256:" + name}, nil
}

func (f *fake) PullImage(ctx context.Context, name string, _ func(done, total int64)) error {
	if image, _ := f.Image(ctx, name); image == nil {
		return errors.New("not found")
	}
	return nil
}

func (f *fake) RunSandbox(context.Context, runtime.SandboxSpec) (runtime.Sandbox, error) {
	s := fakeSandbox{fake: f}
	f.locked(func() {
		f.made++
		s.id = strconv.Itoa(f.made)
		f.sandboxes[s.id] = true
	})
	return s, nil
}

type fakeSandbox struct {
	*fake
	id string
}

func (s fakeSandbox) ID() string { return s.id }

func (s fakeSandbox) WriteVolume(_ context.Context, volume string, files map[string]runtime.File) error {
	s.locked(func() { s.files[volume] = files })
	return nil
}

func (fakeSandbox) Dial(_ context.Context, _ runtime.Protocol, _ netip.Addr, port int) (net.Conn, error) {
	if port != 80 {
		return nil, syscall.ECONNREFUSED
	}
	near, far := net.Pipe()
	return near, far.Close()
}

func (s fakeSandbox) Remove(context.Context) error {
	s.locked(func() {
		delete(s.sandboxes, s.id)
		clear(s.containers)
	})
	return nil
}

func (s fakeSandbox) CreateContainer(_ context.Context, spec runtime.ContainerSpec) (runtime.Container, error) {
	c := &fakeContainer{fake: s.fake, spec: spec, exited: make(chan struct{})}
	s.locked(func() { s.containers[c], s.specs = true, append(s.specs, spec) })
	return c, nil
}

type fakeContainer struct {
	*fake
	spec   runtime.ContainerSpec
	once   sync.Once
	exited chan struct{}
	exit   runtime.Exit
}

func script(words []string) (lasts time.Duration, code int, ok bool) {
	var text string
	if _, err := fmt.Sscan(strings.Join(words, " "), &text, &code); err != nil {
		return 0, 0, false
	}
	lasts, err := time.ParseDuration(text)
	return lasts, code, err == nil
}

func (c *fakeContainer) ID() string { return c.spec.Name }

func (c *fakeContainer) Start(context.Context) error {
	if slices.Contains(c.spec.Command, "missing") {
		return errors.New("executable file not found")
	}
	if lasts, code, ok := script(c.spec.Args); ok {
		_, _ = fmt.Fprintln(c.spec.Output, "bye")
		time.AfterFunc(lasts, func() { c.end(code) })
	}
	return nil
}

func (c *fakeContainer) end(code int) {
	c.once.Do(func() {
		c.exit = runtime.Exit{Code: code, At: time.Now()}
		close(c.exited)
	})
}

func (c *fakeContainer) Wait() runtime.Exit {
	<-c.exited
	return c.exit
}

func (c *fakeContainer) Stop(ctx context.Context, grace time.Duration) {
	if _, _, stubborn := script(c.spec.Args); !stubborn {
		c.end(0)
	}
	select {
	case <-c.exited:
	case <-ctx.Done():
	case <-time.After(grace):
	}
	c.end(137)
}

func (*fakeContainer) Exec(ctx context.Context, command []string, _ runtime.Streams) (int, error) {
	lasts, code, ok := script(command)
	if !ok {
		return 0, errors.New("executable file not found")
	}
	select {
	case <-time.After(lasts):
		return code, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (*fakeContainer) Attach(context.Context, runtime.Streams) error { return errors.ErrUnsupported }

func (*fakeContainer) Usage(context.Context) (runtime.Usage, error) {
	return runtime.Usage{}, errors.ErrUnsupported
}

func (c *fakeContainer) Remove(context.Context) error {
	c.locked(func() { delete(c.containers, c) })
	return nil
}
