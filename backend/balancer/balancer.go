// Package balancer spreads TCP connections over the backends that pass a health
// check, as HAProxy does before the API servers of a kubeadm cluster.
//
// When none passes, all are tried, so that a client meets the servers' own errors.
package balancer

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/wire"
)

// fall is how many checks in a row a backend fails before it is marked down.
const fall = 2

// Backend is one server.
type Backend struct {
	Name  string
	Dial  func(context.Context) (net.Conn, error)
	Check func(context.Context) error
}

// Balancer is safe for concurrent use.
type Balancer struct {
	period, timeout time.Duration
	backends        []*backend

	mu   sync.Mutex
	turn int
}

type backend struct {
	Backend
	// The balancer's lock guards these.
	failures int
	conns    map[net.Conn]bool
}

func (b *backend) up() bool { return b.failures < fall }

// New returns a balancer that checks each backend every period, and waits for a
// check or a connection until timeout. Backends begin as down.
func New(period, timeout time.Duration, backends ...Backend) *Balancer {
	b := &Balancer{period: period, timeout: timeout}
	for _, given := range backends {
		b.backends = append(b.backends, &backend{Backend: given, failures: fall, conns: map[net.Conn]bool{}})
	}
	return b
}

// Backends returns the verdicts of the health checks.
func (b *Balancer) Backends() (states []wire.Backend) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, server := range b.backends {
		states = append(states, wire.Backend{Name: server.Name, Up: server.up()})
	}
	return states
}

// Serve closes listener and every connection when ctx ends, and then returns.
func (b *Balancer) Serve(ctx context.Context, listener net.Listener) {
	var running sync.WaitGroup
	defer running.Wait()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for _, server := range b.backends {
		running.Go(func() { b.watch(ctx, server) })
	}
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			running.Go(func() { b.carry(ctx, client) })
		}
	}
}

func (b *Balancer) watch(ctx context.Context, server *backend) {
	for {
		limited, cancel := context.WithTimeout(ctx, b.timeout)
		b.record(server, server.Check(limited) == nil)
		cancel()
		select {
		case <-ctx.Done():
			return
		case <-time.After(b.period):
		}
	}
}

// record cuts the clients of a backend that goes down, if they have another to go
// to. Those of a frozen one would otherwise wait.
func (b *Balancer) record(server *backend, passed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if passed {
		server.failures = 0
		return
	}
	server.failures++
	if server.failures == fall && slices.ContainsFunc(b.backends, func(other *backend) bool { return other.failures == 0 }) {
		for conn := range server.conns {
			conn.Close()
		}
	}
}

// candidates puts the backends that are up first, in turns.
func (b *Balancer) candidates() []*backend {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.turn = (b.turn + 1) % len(b.backends)
	var up, down []*backend
	for _, server := range slices.Concat(b.backends[b.turn:], b.backends[:b.turn]) {
		if server.up() {
			up = append(up, server)
		} else {
			down = append(down, server)
		}
	}
	return append(up, down...)
}

func (b *Balancer) carry(ctx context.Context, client net.Conn) {
	defer client.Close()
	for _, server := range b.candidates() {
		limited, cancel := context.WithTimeout(ctx, b.timeout)
		conn, err := server.Dial(limited)
		cancel()
		if err == nil {
			b.join(ctx, server, client, conn)
			return
		}
	}
}

func (b *Balancer) join(ctx context.Context, server *backend, client, conn net.Conn) {
	b.mu.Lock()
	server.conns[client], server.conns[conn] = true, true
	b.mu.Unlock()
	defer context.AfterFunc(ctx, func() { _, _ = client.Close(), conn.Close() })()
	pipe.Join(client, conn)
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(server.conns, client)
	delete(server.conns, conn)
}
