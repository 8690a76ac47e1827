package runtimetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"controlplane.example/playground/backend/runtime"
)

// patience bounds every wait. It is generous, since the suite measures no speed.
const patience = 90 * time.Second

var (
	podIP  = netip.MustParseAddr("10.244.1.7")
	peerIP = netip.MustParseAddr("10.244.2.9")
)

const (
	hosts      = "127.0.0.1\tlocalhost\n10.244.1.7\tweb-0\n10.244.2.9\tpeer\n"
	resolvConf = "search default.svc.cluster.local\nnameserver 10.96.0.10\noptions ndots:5\n"
)

type fixture struct {
	*testing.T
	ctx    context.Context
	engine runtime.Engine
	node   runtime.Runtime
}

func newFixture(t *testing.T, engine runtime.Engine) *fixture {
	// An engine may compile a program on first use.
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	t.Cleanup(cancel)
	return &fixture{t, ctx, engine, engine.Node("node-1")}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if got != want {
		f.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func (f *fixture) contains(what, got, want string) {
	f.Helper()
	if !strings.Contains(got, want) {
		f.Errorf("%s: got %q, want %q in it", what, got, want)
	}
}

func (f *fixture) eventually(check func() error) {
	f.Helper()
	tick, deadline := time.Tick(20*time.Millisecond), time.After(patience)
	for err := check(); err != nil; err = check() {
		select {
		case <-tick:
		case <-deadline:
			f.Fatalf("still not so after %s: %v", patience, err)
		}
	}
}

func (f *fixture) await(output *buffer, want string) {
	f.Helper()
	f.eventually(func() error {
		if !strings.Contains(output.String(), want) {
			return fmt.Errorf("no %q in %q", want, output)
		}
		return nil
	})
}

func receive[T any](f *fixture, what string, from <-chan T) (value T) {
	f.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		f.Fatalf("still waiting for %s after %s", what, patience)
	}
	return value
}

func (f *fixture) image(name string) *runtime.Image {
	f.Helper()
	image, err := f.node.Image(f.ctx, name)
	if err == nil && image == nil {
		must(f.T, f.node.PullImage(f.ctx, name, func(int64, int64) {}))
		image, err = f.node.Image(f.ctx, name)
	}
	if err != nil || image == nil {
		f.Fatalf("no image %s: %v", name, err)
	}
	return image
}

type pod struct {
	*fixture
	runtime.Sandbox
	containers []*container
	removal    sync.Once
}

// pod runs a sandbox until the test ends, filling in its identity.
func (f *fixture) pod(spec runtime.SandboxSpec) *pod {
	f.Helper()
	spec.Namespace, spec.Name, spec.UID, spec.Hostname = "default", "web-0", strings.ToLower(rand.Text()), "web-0"
	spec.IP, spec.Hosts, spec.ResolvConf = podIP, hosts, resolvConf
	if spec.Network == nil {
		spec.Network = network{}
	}
	sandbox, err := f.node.RunSandbox(f.ctx, spec)
	must(f.T, err)
	p := &pod{fixture: f, Sandbox: sandbox}
	f.Cleanup(p.remove)
	return p
}

func (p *pod) remove() {
	p.removal.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		for _, c := range p.containers {
			c.Stop(ctx, 0)
		}
		must(p.T, p.Remove(ctx))
	})
}

type container struct {
	*fixture
	runtime.Container
	output *buffer
}

// shell is a busybox container that runs a script.
func shell(script string, mounts ...runtime.Mount) runtime.ContainerSpec {
	return runtime.ContainerSpec{Image: "busybox", Command: []string{"sh", "-c", script}, Mounts: mounts}
}

// idle is a busybox container to exec into.
func idle(mounts ...runtime.Mount) runtime.ContainerSpec { return shell("sleep 3600", mounts...) }

func (p *pod) create(spec runtime.ContainerSpec) (*container, error) {
	p.Helper()
	p.image(spec.Image)
	output := new(buffer)
	spec.Name, spec.Output = fmt.Sprint("app-", len(p.containers)), output
	created, err := p.CreateContainer(p.ctx, spec)
	return &container{p.fixture, created, output}, err
}

func (p *pod) start(spec runtime.ContainerSpec) *container {
	p.Helper()
	c, err := p.create(spec)
	must(p.T, err)
	must(p.T, c.Start(p.ctx))
	p.containers = append(p.containers, c)
	return c
}

// run returns the output of a container that must succeed.
func (p *pod) run(spec runtime.ContainerSpec) string {
	p.Helper()
	c := p.start(spec)
	if exit := c.exit(); exit.Code != 0 {
		p.Fatalf("%q %q exited with %d: %s", spec.Command, spec.Args, exit.Code, c.output)
	}
	return c.output.String()
}

func (c *container) exit() runtime.Exit {
	c.Helper()
	exited := make(chan runtime.Exit, 1)
	go func() { exited <- c.Wait() }()
	return receive(c.fixture, "the container to exit", exited)
}

// try runs a script by exec, and returns its exit code and all its output.
func (c *container) try(script string) (int, string) {
	c.Helper()
	var output buffer
	code, err := c.Exec(c.ctx, []string{"sh", "-c", script}, runtime.Streams{Stdout: &output, Stderr: &output})
	must(c.T, err)
	return code, output.String()
}

func (c *container) prints(script, want string) {
	c.Helper()
	if code, got := c.try(script); code != 0 || got != want {
		c.Errorf("%s: got code %d and %q, want 0 and %q", script, code, got, want)
	}
}

func (c *container) fails(script, complaint string) {
	c.Helper()
	if code, got := c.try(script); code == 0 || !strings.Contains(strings.ToLower(got), complaint) {
		c.Errorf("%s: got code %d and %q, want a failure with %q", script, code, got, complaint)
	}
}

// keyboard returns a standard input that stays open until the test ends.
func (f *fixture) keyboard() (stdin io.Reader, press func(string)) {
	r, w := io.Pipe()
	f.Cleanup(func() { _ = w.Close() })
	return r, func(keys string) { go func() { _, _ = io.WriteString(w, keys) }() }
}

type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
