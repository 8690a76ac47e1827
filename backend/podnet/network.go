// Package podnet is the cluster's network, in user space.
//
// A cluster address (10.x) exists only here. Components reach one through
// [Network.Proxy], and an address that nothing listens on is refused: it is
// never dialled on the host.
package podnet

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"sync"

	"google.golang.org/grpc/test/bufconn"
)

// window is how many bytes an in-memory connection holds in each direction.
const window = 32 << 10

// Network routes connections to cluster addresses. The zero value has no routes.
type Network struct {
	routes sync.Map // netip.AddrPort to dialFunc
}

type dialFunc func(context.Context) (net.Conn, error)

// Listen returns an in-memory listener on a cluster address.
func (n *Network) Listen(address netip.AddrPort) net.Listener {
	listener := bufconn.Listen(window)
	n.routes.Store(address, dialFunc(listener.DialContext))
	return listener
}

// Forward routes a cluster address to a loopback port of the host.
func (n *Network) Forward(address netip.AddrPort, port int) {
	n.routes.Store(address, dialFunc(func(ctx context.Context) (net.Conn, error) {
		return DialLoopback(ctx, port)
	}))
}

// Dial connects to a cluster address, given as IP:port.
func (n *Network) Dial(ctx context.Context, address string) (net.Conn, error) {
	parsed, _ := netip.ParseAddrPort(address)
	dial, ok := n.routes.Load(parsed)
	if !ok {
		return nil, fmt.Errorf("no route to %s in the playground's network", address)
	}
	return dial.(dialFunc)(ctx)
}

// DialLoopback connects to a port that a control-plane process listens on.
func DialLoopback(ctx context.Context, port int) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
}
