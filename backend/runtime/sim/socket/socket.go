// Package socket is the network stack of one simulated pod: the ports that its
// containers share, its loopback, and a stub resolver. Whatever leaves the pod goes
// through its [runtime.Network]; nothing here opens a socket of the host.
package socket

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/runtime"
)

// backlog is how many connections may wait to be accepted.
const backlog = 128

// Loopback is the pod's own 127.0.0.1.
var Loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// Stack is safe for concurrent use.
type Stack struct {
	// IP is the pod's address.
	IP       netip.Addr
	network  runtime.Network
	lastPort atomic.Uint32

	mu    sync.Mutex
	ports map[port]*listener
}

type port struct {
	protocol runtime.Protocol
	number   int
}

// New returns a stack with no open port. With a nil network it reaches only itself.
func New(ip netip.Addr, network runtime.Network) *Stack {
	return &Stack{IP: ip, network: network, ports: map[port]*listener{}}
}

// Listen opens a port, to the pod alone if local is set. For UDP, each peer is
// accepted as a connection.
func (s *Stack) Listen(protocol runtime.Protocol, number int, local bool) (net.Listener, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := port{protocol, number}
	if number < 1 || number > 65535 {
		return nil, syscall.EINVAL
	} else if s.ports[key] != nil {
		return nil, syscall.EADDRINUSE
	}
	l := &listener{stack: s, port: key, local: local, queue: make(chan net.Conn, backlog)}
	s.ports[key] = l
	return l, nil
}

// Listening returns the open ports of a protocol, in no order.
func (s *Stack) Listening(protocol runtime.Protocol) (open []netip.AddrPort) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, l := range s.ports {
		if key.protocol == protocol {
			open = append(open, l.address())
		}
	}
	return open
}

// Deliver connects a peer to a port of the pod. A zero from is the loopback.
func (s *Stack) Deliver(protocol runtime.Protocol, from netip.Addr, number int) (net.Conn, error) {
	to := netip.AddrPortFrom(s.IP, uint16(number))
	if !from.IsValid() {
		from, to = Loopback, netip.AddrPortFrom(Loopback, uint16(number))
	}
	connect := pipe.Stream
	if protocol == runtime.UDP {
		connect = pipe.Datagram
	}
	client, server := connect(netip.AddrPortFrom(from, uint16(32768+s.lastPort.Add(1)%28000)), to)
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.ports[port{protocol, number}]; l != nil && (!l.local || from.IsLoopback()) && len(l.queue) < backlog {
		l.queue <- server
		return client, nil
	}
	return nil, &net.OpError{Op: "dial", Net: string(protocol), Addr: client.RemoteAddr(), Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
}

// Dial connects from inside the pod.
func (s *Stack) Dial(ctx context.Context, protocol runtime.Protocol, to netip.AddrPort) (net.Conn, error) {
	switch addr := to.Addr(); {
	case addr.IsLoopback() || addr.IsUnspecified():
		return s.Deliver(protocol, netip.Addr{}, int(to.Port()))
	case addr == s.IP:
		return s.Deliver(protocol, s.IP, int(to.Port()))
	case s.network == nil:
		return nil, syscall.ENETUNREACH
	}
	return s.network.Dial(ctx, protocol, to)
}

// Ping reports whether an echo would be answered.
func (s *Stack) Ping(to netip.Addr) bool {
	return to.IsLoopback() || to == s.IP || s.network != nil && s.network.Ping(to)
}

type listener struct {
	stack *Stack
	port  port
	local bool
	queue chan net.Conn
}

func (l *listener) Accept() (net.Conn, error) {
	if conn, ok := <-l.queue; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *listener) Close() (err error) {
	l.stack.mu.Lock()
	defer l.stack.mu.Unlock()
	if l.stack.ports[l.port] != l {
		return net.ErrClosed
	}
	delete(l.stack.ports, l.port)
	close(l.queue)
	for conn := range l.queue {
		err = errors.Join(err, conn.Close())
	}
	return err
}

func (l *listener) Addr() net.Addr { return net.TCPAddrFromAddrPort(l.address()) }

func (l *listener) address() netip.AddrPort {
	if l.local {
		return netip.AddrPortFrom(Loopback, uint16(l.port.number))
	}
	return netip.AddrPortFrom(netip.IPv4Unspecified(), uint16(l.port.number))
}
