// Package podnet is the cluster's network, in user space and at the level of
// connections. It is the same for every runtime.
//
//	network.go  who is at which address
//	route.go    a connection's way: Service rules, then policy, then the listener
//	follow.go   the API objects behind those decisions
//	sync.go     when each node's proxy gets its rules
//	trouble.go  a node that is cut off, or drops packets
//	runtime.go  plugs pods in
//	proxy.go    lets host processes in
//
// A cluster address (10.x) exists only here, and is never dialled on the host. No
// other address can be reached from here.
package podnet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"controlplane.example/playground/backend/gate"
	"controlplane.example/playground/backend/tap"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/podnet/dns"
	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/podnet/service"
	"controlplane.example/playground/backend/runtime"
)

// Network is safe for concurrent use.
type Network struct {
	// table is what DNS answers from, and what a new node's proxy starts with.
	table atomic.Pointer[service.Table]
	// api is set when synced closes. Pods wait for that before they connect.
	api    *listers
	synced chan struct{}

	mu    sync.RWMutex
	nodes map[netip.Addr]*node
	pods  map[netip.Addr]*pod
	// ports holds the listeners that are not in a runtime's pod.
	ports   map[port]acceptor
	observe func(tap.Action)
}

// Node is a machine on the network.
type Node struct {
	Name    string
	Address netip.Addr
	Pods    netip.Prefix
	// Worker nodes take the connections from [Outside].
	Worker bool
}

type node struct {
	Node
	proxy *service.Proxy
	// cable is shut while the node is cut off.
	cable       gate.Gate
	dropReports rate.Sometimes
	// These belong to the network's lock.
	troubles Troubles
	sync     syncing
}

type pod struct {
	// known stands in for the API's object, which an add-on does not have.
	known *v1.Pod
	// node and sandbox are nil for an add-on, which is on no node.
	node    *node
	sandbox runtime.Sandbox
}

type port struct {
	protocol runtime.Protocol
	address  netip.AddrPort
}

type acceptor func(ctx context.Context, from netip.Addr) (net.Conn, error)

// New returns a network with nothing on it.
func New() *Network {
	n := &Network{synced: make(chan struct{}), nodes: map[netip.Addr]*node{}, pods: map[netip.Addr]*pod{}, ports: map[port]acceptor{}, observe: func(tap.Action) {}}
	n.table.Store(&service.Table{})
	return n
}

func (n *Network) change(f func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f()
}

// AddNode puts a node on the network, with a Service proxy of its own.
func (n *Network) AddNode(machine Node) (remove func()) {
	added := &node{Node: machine, proxy: service.NewProxy(machine.Name, machine.Address), dropReports: rate.Sometimes{Interval: dropReport}}
	n.change(func() {
		n.syncNow(added, time.Now())
		n.nodes[machine.Address] = added
	})
	return func() {
		// This lets go of the connections that a cut has held.
		n.SetTroubles(machine.Address, Troubles{})
		n.change(func() { delete(n.nodes, machine.Address) })
	}
}

// AddAddon makes NetworkPolicy see an address as a pod in kube-system with the
// label k8s-app, which is how policies name DNS on a real cluster.
func (n *Network) AddAddon(app string, address netip.Addr) {
	known := &v1.Pod{}
	known.Namespace, known.Labels = "kube-system", map[string]string{"k8s-app": app}
	n.change(func() { n.pods[address] = &pod{known: known} })
}

// ServeDNS answers for the cluster's domain at an address.
func (n *Network) ServeDNS(address netip.AddrPort) {
	for protocol, connect := range map[runtime.Protocol]func(_, _ netip.AddrPort) (_, _ *pipe.Conn){runtime.TCP: pipe.Stream, runtime.UDP: pipe.Datagram} {
		n.open(port{protocol, address}, func(_ context.Context, from netip.Addr) (net.Conn, error) {
			client, server := connect(ephemeral(from), address)
			go dns.Serve(server, n.table.Load)
			return client, nil
		})
	}
}

// Forward routes a cluster address to a loopback port of the host.
func (n *Network) Forward(address netip.AddrPort, to int) {
	n.open(port{runtime.TCP, address}, func(ctx context.Context, _ netip.Addr) (net.Conn, error) { return DialLoopback(ctx, to) })
}

// DialLoopback connects to a port that a control-plane process listens on.
func DialLoopback(ctx context.Context, port int) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
}

func (n *Network) open(p port, accept acceptor) { n.change(func() { n.ports[p] = accept }) }

func ephemeral(address netip.Addr) netip.AddrPort {
	return netip.AddrPortFrom(address, uint16(32768+rand.IntN(28000)))
}

// Listen returns an in-memory TCP listener on a cluster address.
func (n *Network) Listen(address netip.AddrPort) net.Listener {
	l := &listener{address: address, conns: make(chan net.Conn)}
	l.ctx, l.close = context.WithCancel(context.Background())
	n.open(port{runtime.TCP, address}, func(ctx context.Context, from netip.Addr) (net.Conn, error) {
		client, server := pipe.Stream(ephemeral(from), address)
		select {
		case l.conns <- server:
			return client, nil
		case <-l.ctx.Done():
			return nil, syscall.ECONNREFUSED
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	})
	return l
}

type listener struct {
	address netip.AddrPort
	conns   chan net.Conn
	ctx     context.Context
	close   context.CancelFunc
}

func (l *listener) Addr() net.Addr { return net.TCPAddrFromAddrPort(l.address) }

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.close()
	return nil
}
