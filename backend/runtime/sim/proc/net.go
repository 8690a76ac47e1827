package proc

import (
	"context"
	"net"
	"net/netip"
	"strconv"
	"sync"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/socket"
)

// MaxConnections is how many connections a listener keeps open. It hangs up on more.
const MaxConnections = 1024

// Resolver reads the container's /etc/hosts and /etc/resolv.conf as they are now.
func (p *Process) Resolver() socket.Resolver {
	hosts, _ := p.FS.ReadFile("/etc/hosts", 64<<10)
	conf, _ := p.FS.ReadFile("/etc/resolv.conf", 4<<10)
	return p.Net.Resolver(string(hosts), string(conf))
}

// Dial resolves and connects, like [net.Dialer.DialContext]. The connection closes
// when the process ends.
func (p *Process) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	p.Charge(connectCost)
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(service, 10, 16)
	if err != nil {
		return nil, &net.AddrError{Err: "invalid port", Addr: service}
	}
	addr, err := p.Resolver().Lookup(ctx, host)
	if err != nil {
		return nil, err
	}
	c, err := p.Net.Dial(ctx, runtime.Protocol(network), netip.AddrPortFrom(addr, uint16(port)))
	if err != nil {
		return nil, err
	}
	return p.own(c, func() {}), nil
}

// Listen opens a port of the pod. The listener and its connections close before the
// process is seen to have ended.
func (p *Process) Listen(protocol runtime.Protocol, port int, local bool) (net.Listener, error) {
	l, err := p.Net.Listen(protocol, port, local)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(p.ctx, func() { _ = l.Close() })
	owned := &listener{Listener: l, process: p, stop: stop, open: make(chan struct{}, MaxConnections)}
	p.listeners = append(p.listeners, l)
	return owned, nil
}

type listener struct {
	net.Listener
	process *Process
	stop    func() bool
	open    chan struct{}
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		c, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		select {
		case l.open <- struct{}{}:
			return l.process.own(c, func() { <-l.open }), nil
		default:
			_ = c.Close()
		}
	}
}

func (l *listener) Close() error {
	l.stop()
	return l.Listener.Close()
}

func (p *Process) own(c net.Conn, closed func()) net.Conn {
	stop := context.AfterFunc(p.ctx, func() { _ = c.Close() })
	return &conn{Conn: c, process: p, release: sync.OnceFunc(func() {
		stop()
		closed()
	})}
}

// conn is a connection whose traffic is charged to a process.
type conn struct {
	net.Conn
	process *Process
	release func()
}

func (c *conn) Write(p []byte) (int, error) {
	c.process.chargeBytes(len(p))
	return c.Conn.Write(p)
}

func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

func (c *conn) Close() error {
	c.release()
	return c.Conn.Close()
}
