package sim

import (
	"context"
	"net"
	"net/netip"
	"os"
	"sync"
	"syscall"

	"controlplane.example/playground/backend/runtime"
)

// sandbox is the TCP ports that the containers of one pod share, in memory.
type sandbox struct {
	id   string
	node *node
	spec runtime.SandboxSpec

	mu    sync.Mutex
	ports map[int]*listener
}

func (s *sandbox) CreateContainer(_ context.Context, spec runtime.ContainerSpec) (runtime.Container, error) {
	image, err := parseImage(spec.Image)
	if err != nil {
		return nil, err
	}
	return newContainer(image.program(spec), process{ContainerSpec: spec, listen: s.listen}), nil
}

func (s *sandbox) Dial(ctx context.Context, _ runtime.Protocol, from netip.Addr, port int) (net.Conn, error) {
	s.mu.Lock()
	l := s.ports[port]
	s.mu.Unlock()
	cause := os.NewSyscallError("connect", syscall.ECONNREFUSED)
	if l != nil {
		client, server := net.Pipe()
		select {
		case l.conns <- conn{Conn: server, remote: tcpAddr(from, 0)}:
			return client, nil
		case <-l.closed:
		case <-ctx.Done():
			cause = ctx.Err()
		}
	}
	return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: tcpAddr(s.spec.IP, port), Err: cause}
}

// Remove has nothing to free: each program closes its own listeners.
func (s *sandbox) Remove(context.Context) error {
	s.node.mu.Lock()
	defer s.node.mu.Unlock()
	delete(s.node.sandboxes, s.id)
	return nil
}

func (s *sandbox) ID() string { return s.id }

func (*sandbox) WriteVolume(context.Context, string, map[string]runtime.File) error { return nil }

func (s *sandbox) listen(port int) (net.Listener, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ports[port] != nil {
		return nil, syscall.EADDRINUSE
	}
	l := &listener{addr: tcpAddr(s.spec.IP, port), conns: make(chan net.Conn), closed: make(chan struct{})}
	l.release = sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.ports, port)
		close(l.closed)
	})
	s.ports[port] = l
	return l, nil
}

func tcpAddr(ip netip.Addr, port int) net.Addr { return &net.TCPAddr{IP: ip.AsSlice(), Port: port} }

type listener struct {
	addr    net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	release func()
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case c := <-l.conns:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.release()
	return nil
}

func (l *listener) Addr() net.Addr { return l.addr }

// conn is a pipe that knows its peer's cluster address.
type conn struct {
	net.Conn
	remote net.Addr
}

func (c conn) RemoteAddr() net.Addr { return c.remote }
