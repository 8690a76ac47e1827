package class

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"controlplane.example/playground/backend/testbed"
)

// project is docker-compose.yml under a name of its own.
type project struct {
	testbed.Hall
	t              *testing.T
	name, instance string
	program        string
	service        string
	env            []string

	mu sync.Mutex
	// published is the server's address in the engine's network namespace.
	published string
}

// bringUp starts a service, and removes all of it when the test ends.
func bringUp(t *testing.T, service string) *project {
	program, image := testbed.Need(t, "docker-compose"), testbed.Image(t)
	testbed.Need(t, "nsenter")
	testbed.Need(t, "busybox")
	socket := strings.TrimPrefix(testbed.NeedDocker(t), "unix://")
	engine, err := os.ReadFile(filepath.Join(filepath.Dir(socket), "pid"))
	if err != nil {
		testbed.Skip(t, "DOCKER_HOST is not an engine that .ci/engine has started")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &project{Hall: testbed.Hall{Playground: new(testbed.Playground)}, t: t, program: program, service: service, name: "test-" + strings.ToLower(rand.Text()[:10])}
	p.env = append(os.Environ(), "COMPOSE_PROJECT_NAME="+p.name, "PLAYGROUND_VOLUME="+p.name+"_class", "PLAYGROUND_IMAGE="+image, "PLAYGROUND_SOCKET="+socket,
		"PLAYGROUND_URL=http://"+listener.Addr().String(), "PLAYGROUND_DEMO_URL=http://"+listener.Addr().String(), "PLAYGROUND_PORT=0", "PLAYGROUND_DEMO_PORT=0",
		"PLAYGROUND_BIND=127.0.0.1", "PLAYGROUND_SEATS=4", "PLAYGROUND_PODS=sim", "PLAYGROUND_FLAGS=--spares 0 --disk-reserve 1Mi", "COMPOSE_PROFILES="+service)
	// The test's own context would end before its browsers do.
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	var relays sync.WaitGroup
	relays.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			relays.Go(func() { p.relay(ctx, conn.(*net.TCPConn), strings.TrimSpace(string(engine))) })
		}
	})
	t.Cleanup(func() {
		cancel()
		listener.Close()
		relays.Wait()
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.compose("logs"))
		}
		p.destroy()
	})
	p.up()
	return p
}

func (p *project) relay(ctx context.Context, conn *net.TCPConn, engine string) {
	defer conn.Close()
	file, err := conn.File()
	if err != nil {
		return
	}
	defer file.Close()
	p.mu.Lock()
	host, port, _ := net.SplitHostPort(p.published)
	p.mu.Unlock()
	cmd := exec.CommandContext(ctx, "nsenter", "--target", engine, "--net", "busybox", "nc", host, port)
	cmd.Stdin, cmd.Stdout = file, file
	_ = cmd.Run()
}

func (p *project) try(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = testbed.Root, p.env
	out, err := cmd.Output()
	if failed := new(exec.ExitError); errors.As(err, &failed) {
		out = append(out, failed.Stderr...)
	}
	return strings.TrimSpace(string(out)), err
}

func (p *project) must(program string, args ...string) string {
	p.t.Helper()
	out, err := p.try(program, args...)
	if err != nil {
		p.t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return out
}

func (p *project) compose(args ...string) string {
	p.t.Helper()
	return p.must(p.program, args...)
}

func (p *project) up() {
	p.t.Helper()
	p.compose("up", "--detach", "--no-build", p.service)
	testbed.Eventually(p.t, func() error { return p.ReadLink(p.compose("logs", "--no-log-prefix") + "\n") })
	p.instance = p.compose("exec", "-T", p.service, "cat", "/var/lib/playground/playground.instance")
	published := p.compose("port", p.service, "7480")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.published = published
}

// destroy leaves the engine as if the project had never run there.
func (p *project) destroy() {
	p.compose("down", "--volumes")
	if p.instance != "" {
		testbed.RemoveInstance(p.t, p.instance)
	}
}

func TestTheDemoUnderCompose(t *testing.T) {
	t.Parallel()
	if page := fetch(t, bringUp(t, "demo").As(""), "/"); !strings.Contains(page, "Start my sandbox") || !strings.Contains(page, "after 5 minutes") {
		t.Errorf("the landing page is:\n%s", page)
	}
}

// restoreFromBackup stops the class, saves it, destroys it, and brings the copy up.
func (p *project) restoreFromBackup() {
	script, dir := filepath.Join(testbed.Root, "docker", "backup"), filepath.Join(p.t.TempDir(), "backup")
	refuses := func(verb, want string) {
		if out, err := p.try(script, verb, dir); err == nil || !strings.Contains(out, want) {
			p.t.Fatalf("backup %s: %v, %q, want %q", verb, err, out, want)
		}
	}
	refuses("save", "is in use")
	p.compose("stop")
	p.must(script, "save", dir)
	refuses("restore", "exists, so nothing was restored")
	p.destroy()
	p.must(script, "restore", dir)
	p.up()
}
