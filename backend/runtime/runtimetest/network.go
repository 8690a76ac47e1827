package runtimetest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"syscall"
	"time"

	"github.com/miekg/dns"

	"controlplane.example/playground/backend/demo"
	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/runtime"
)

// network is a cluster of servers, by "protocol address:port". A nil one drops
// what is sent to it. Only peerIP answers a ping.
type network map[string]func(net.Conn)

func (n network) Dial(ctx context.Context, protocol runtime.Protocol, to netip.AddrPort) (net.Conn, error) {
	serve, known := n[fmt.Sprint(protocol, " ", to)]
	switch {
	case !netip.MustParsePrefix("10.0.0.0/8").Contains(to.Addr()):
		return nil, syscall.ENETUNREACH
	case !known:
		return nil, syscall.ECONNREFUSED
	case serve == nil:
		<-ctx.Done()
		return nil, ctx.Err()
	}
	connect := pipe.Stream
	if protocol == runtime.UDP {
		connect = pipe.Datagram
	}
	client, server := connect(netip.AddrPortFrom(podIP, 40000), to)
	go func() {
		serve(server)
		_ = server.Close()
	}()
	return client, nil
}

func (network) Ping(to netip.Addr) bool { return to == peerIP }

func page(body string) func(net.Conn) {
	return func(conn net.Conn) {
		if _, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
			_, _ = fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
		}
	}
}

// dial waits for the port to open.
func (p *pod) dial(from netip.Addr, port int) (conn net.Conn) {
	p.Helper()
	p.eventually(func() (err error) {
		conn, err = p.Dial(p.ctx, runtime.TCP, from, port)
		return err
	})
	p.Cleanup(func() { _ = conn.Close() })
	must(p.T, conn.SetDeadline(time.Now().Add(patience)))
	return conn
}

// get returns the whole HTTP response for /, having closed its own half first.
func (p *pod) get(from netip.Addr, port int) string {
	p.Helper()
	conn := p.dial(from, port)
	_, err := io.WriteString(conn, "GET / HTTP/1.0\r\nHost: web\r\n\r\n")
	must(p.T, err)
	half, ok := conn.(interface{ CloseWrite() error })
	if !ok {
		p.Fatalf("a %T has no CloseWrite", conn)
	}
	// The server may have closed by now, and the response tells.
	_ = half.CloseWrite()
	response, err := io.ReadAll(conn)
	must(p.T, err)
	return string(response)
}

func (p *pod) refuses(from netip.Addr, port int) {
	p.Helper()
	if _, err := p.Dial(p.ctx, runtime.TCP, from, port); !errors.Is(err, syscall.ECONNREFUSED) {
		p.Errorf("port %d from %s: got %v, want a refusal", port, from, err)
	}
}

func nameFiles(f *fixture) {
	c := f.pod(runtime.SandboxSpec{}).start(idle())
	c.prints("cat /etc/hosts", hosts)
	c.prints("cat /etc/resolv.conf", resolvConf)
}

func inboundTCP(f *fixture) {
	p := f.pod(runtime.SandboxSpec{})
	p.refuses(peerIP, 80)
	nginx := p.start(runtime.ContainerSpec{Image: "nginx"})
	f.contains("page", p.get(peerIP, 80), "Welcome to nginx!")
	f.await(nginx.output, peerIP.String()+" - - ")
	f.contains("page for the pod itself, as through a Service", p.get(podIP, 80), "Welcome to nginx!")
	nginx.Stop(f.ctx, 0)
	p.refuses(peerIP, 80)

	p.start(runtime.ContainerSpec{Image: demo.Image})
	f.contains("the demo app's page", p.get(peerIP, 8080), "web-0")
	open := p.dial(peerIP, 8080)
	p.remove()
	if _, err := io.ReadAll(open); isTimeout(err) {
		f.Error("a connection outlived its pod")
	}
}

func isTimeout(err error) bool {
	var failure net.Error
	return errors.As(err, &failure) && failure.Timeout()
}

func loopback(f *fixture) {
	p := f.pod(runtime.SandboxSpec{})
	p.refuses(netip.Addr{}, 80)
	nginx := p.start(runtime.ContainerSpec{Image: "nginx"})
	nginx.prints("seq 1 200000 > /usr/share/nginx/html/index.html; echo small > /usr/share/nginx/html/small", "")
	f.equal("a long page is whole", strings.HasSuffix(p.get(netip.Addr{}, 80), "\n199999\n200000\n"), true)
	f.await(nginx.output, "127.0.0.1 - - ")
	f.equal("from a sibling", p.run(shell("wget -qO- 127.0.0.1/small; wget -qO- web-0/small")), "small\nsmall\n")
}

func outboundTCP(f *fixture) {
	c := f.pod(runtime.SandboxSpec{Network: network{
		"tcp 10.244.2.9:80": page("hello\n"),
		"tcp 10.244.2.9:81": page(strings.Repeat("0123456789", 200000)),
		"tcp 10.244.2.9:82": func(conn net.Conn) {
			all, _ := io.ReadAll(conn)
			_, _ = fmt.Fprintf(conn, "%d bytes\n", len(all))
		},
	}}).start(idle())
	c.prints("wget -qO- peer", "hello\n")
	c.prints("wget -qO- 10.244.2.9:81 | wc -c", "2000000\n")
	c.prints("echo half | nc 10.244.2.9 82", "5 bytes\n")
}

func failedConnections(f *fixture) {
	c := f.pod(runtime.SandboxSpec{Network: network{"tcp 10.244.2.9:81": nil}}).start(idle())
	c.fails("wget -qO- 10.244.2.9:80", "connection refused")
	c.fails("wget -qO- 192.0.2.1", "network is unreachable")
	c.fails("nc -w 1 10.244.2.9 81", "timed out")
}

func udp(f *fixture) {
	c := f.pod(runtime.SandboxSpec{Network: network{"tcp 10.96.0.33:80": page("resolved\n"), "udp 10.96.0.10:53": resolver}}).start(idle())
	c.prints("wget -qO- api", "resolved\n")
	_, answer := c.try("nslookup api.default.svc.cluster.local")
	f.contains("nslookup", answer, "10.96.0.33")
}

// resolver knows one name.
func resolver(conn net.Conn) {
	for datagram := make([]byte, 2048); ; {
		var query, reply dns.Msg
		n, err := conn.Read(datagram)
		if err != nil || query.Unpack(datagram[:n]) != nil || len(query.Question) != 1 {
			return
		}
		reply.SetReply(&query)
		reply.RecursionAvailable = true
		if q := query.Question[0]; q.Name != "api.default.svc.cluster.local." {
			reply.Rcode = dns.RcodeNameError
		} else if q.Qtype == dns.TypeA {
			reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: q.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(10, 96, 0, 33)}}
		}
		if packed, err := reply.Pack(); err == nil {
			_, _ = conn.Write(packed)
		}
	}
}

func ping(f *fixture) {
	c := f.pod(runtime.SandboxSpec{}).start(idle())
	code, output := c.try("ping -c 1 10.244.2.9")
	f.equal("code", code, 0)
	f.contains("output", output, "bytes from 10.244.2.9")
	c.fails("ping -c 1 -W 1 10.244.2.10", "100% packet loss")
}
