package sim

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/miekg/dns"

	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/runtime"
)

// patience bounds every wait. It is generous, since no test measures speed.
const patience = 60 * time.Second

var (
	podIP     = netip.MustParseAddr("10.244.1.7")
	serviceIP = netip.MustParseAddr("10.96.0.80")
	// deniedIP drops packets, as a NetworkPolicy does.
	deniedIP = netip.MustParseAddr("10.96.0.81")
	dnsIP    = netip.MustParseAddr("10.96.0.10")
	services = map[string]netip.Addr{"web.default.svc.cluster.local.": serviceIP, "denied.default.svc.cluster.local.": deniedIP}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	tick, deadline := time.Tick(5*time.Millisecond), time.After(patience)
	for err := check(); err != nil; err = check() {
		select {
		case <-tick:
		case <-deadline:
			t.Fatalf("still not so after %s: %v", patience, err)
		}
	}
}

// fits compares all of got with want, in which … stands for any text within a line.
func fits(got, want string) bool {
	return regexp.MustCompile(`^` + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + `$`).MatchString(got)
}

// pod is a sandbox in a cluster whose Service web leads back to it.
type pod struct {
	runtime.Sandbox
	t      *testing.T
	engine *Engine
}

// newPod has an engine of its own.
func newPod(t *testing.T, volumes ...runtime.Volume) *pod {
	t.Helper()
	return podOn(t, New(t.TempDir()), volumes...)
}

func podOn(t *testing.T, engine *Engine, volumes ...runtime.Volume) *pod {
	t.Helper()
	t.Cleanup(func() { must(t, engine.Close()) })
	p := &pod{t: t, engine: engine}
	var err error
	p.Sandbox, err = engine.Node("node-1").RunSandbox(t.Context(), runtime.SandboxSpec{
		Hostname: "web-0", IP: podIP, Volumes: volumes, Network: network{p}, Hosts: "127.0.0.1\tlocalhost\n10.244.1.7\tweb-0\n",
		ResolvConf: "search default.svc.cluster.local svc.cluster.local cluster.local\nnameserver 10.96.0.10\noptions ndots:5\n",
	})
	must(t, err)
	return p
}

type network struct{ pod *pod }

func (network) Ping(to netip.Addr) bool { return to == dnsIP }

func (n network) Dial(ctx context.Context, protocol runtime.Protocol, to netip.AddrPort) (net.Conn, error) {
	switch to.Addr() {
	case serviceIP:
		return n.pod.Dial(ctx, protocol, podIP, int(to.Port()))
	case deniedIP:
		<-ctx.Done()
		return nil, ctx.Err()
	case dnsIP:
		client, server := pipe.Datagram(netip.AddrPortFrom(podIP, 40000), to)
		go answer(server)
		return client, nil
	}
	return nil, syscall.ENETUNREACH
}

// answer replies to one DNS query.
func answer(conn net.Conn) {
	packet, query := make([]byte, 512), new(dns.Msg)
	if n, err := conn.Read(packet); err != nil || query.Unpack(packet[:n]) != nil {
		return
	}
	name, reply := query.Question[0].Name, new(dns.Msg).SetRcode(query, dns.RcodeNameError)
	if addr, found := services[name]; found {
		reply.Rcode = dns.RcodeSuccess
		reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: addr.AsSlice()}}
	}
	packet, _ = reply.Pack()
	_, _ = conn.Write(packet)
}

type started struct {
	runtime.Container
	t   *testing.T
	log *output
}

func script(text string) runtime.ContainerSpec {
	return runtime.ContainerSpec{Image: "busybox", Command: []string{"sh", "-c", text}}
}

func (p *pod) start(spec runtime.ContainerSpec) started {
	p.t.Helper()
	log := new(output)
	spec.Output = log
	c, err := p.CreateContainer(p.t.Context(), spec)
	must(p.t, err)
	must(p.t, c.Start(p.t.Context()))
	return started{c, p.t, log}
}

func (c started) exit() (exit runtime.Exit) {
	c.t.Helper()
	exited := make(chan runtime.Exit, 1)
	go func() { exited <- c.Wait() }()
	select {
	case exit = <-exited:
	case <-time.After(patience):
		c.t.Fatalf("still running after %s, with the log %.500q", patience, c.log)
	}
	return exit
}

// stop has a grace period that never runs out.
func (c started) stop() runtime.Exit {
	c.t.Helper()
	go c.Stop(c.t.Context(), time.Hour)
	return c.exit()
}

// run returns the output of a script, and after it the exit code unless that is 0.
func (c started) run(text string) string {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	var out output
	// One stream keeps output and errors in the order that they were written.
	code, err := c.Exec(ctx, []string{"sh", "-c", "exec 2>&1; " + text}, runtime.Streams{Stdout: &out, Stderr: &out})
	if err != nil {
		c.t.Fatalf("%s: %v, after %.500q", text, err, &out)
	}
	got := out.String()
	if got != "" && !strings.HasSuffix(got, "\n") {
		got += "[no newline]\n"
	}
	if code != 0 {
		got += fmt.Sprintf("[exit %d]\n", code)
	}
	return got
}

func (c started) prints(text, want string) {
	c.t.Helper()
	if got := c.run(text); !fits(got, want) {
		c.t.Errorf("$ %s\ngot:\n%.2000swant:\n%s", text, got, want)
	}
}

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (o *output) await(t *testing.T, want string) {
	t.Helper()
	eventually(t, func() error {
		if !strings.Contains(o.String(), want) {
			return fmt.Errorf("no %q in %.2000q", want, o)
		}
		return nil
	})
}
