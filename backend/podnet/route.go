package podnet

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"time"

	"controlplane.example/playground/backend/gate"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"controlplane.example/playground/backend/podnet/policy"
	"controlplane.example/playground/backend/podnet/service"
	"controlplane.example/playground/backend/runtime"
)

// The ranges of cluster addresses.
var (
	PodRange     = netip.MustParsePrefix("10.244.0.0/16")
	ServiceRange = netip.MustParsePrefix("10.96.0.0/16")
	NodeRange    = netip.MustParsePrefix("10.0.0.0/24")
	// BalancerRange holds the addresses of LoadBalancer Services.
	BalancerRange = netip.MustParsePrefix("10.0.1.0/24")
	// Outside is the user's address, which is on no node. It reaches a Service as
	// through a load balancer: by the proxy of any worker that is on the network.
	Outside = netip.MustParseAddr("10.0.0.254")
)

// synTimeout is when Linux gives up on a connection that gets no answer.
const synTimeout = 127 * time.Second

// Dial connects from a node's or a pod's address, or from [Outside].
func (n *Network) Dial(ctx context.Context, from netip.Addr, protocol runtime.Protocol, to netip.AddrPort) (net.Conn, error) {
	conn, err := n.connect(ctx, from, protocol, to)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: string(protocol), Addr: net.TCPAddrFromAddrPort(to), Err: err}
	}
	return conn, nil
}

func (n *Network) connect(ctx context.Context, from netip.Addr, protocol runtime.Protocol, to netip.AddrPort) (net.Conn, error) {
	f := n.route(from, protocol, to)
	patience, cancel := context.WithTimeoutCause(ctx, synTimeout, syscall.ETIMEDOUT)
	defer cancel()
	if n.handshake(patience, f.path, f.to) == nil {
		switch accept, err := n.deliver(f); {
		case err != nil:
			return nil, err
		case accept != nil:
			conn, err := accept(ctx, f.source)
			if err != nil || len(f.path.cables) == 0 {
				return conn, err
			}
			return gate.Hold(conn, f.path.cables...), nil
		}
	}
	<-patience.Done()
	return nil, cmp.Or(ctx.Err(), context.Cause(patience))
}

// flow is a connection after the Service rules.
type flow struct {
	protocol runtime.Protocol
	// source is the client as the server sees it.
	client, source netip.Addr
	to             netip.AddrPort
	verdict        service.Verdict
	path           path
}

func (f flow) kind() v1.Protocol { return v1.Protocol(strings.ToUpper(string(f.protocol))) }

func (n *Network) route(from netip.Addr, protocol runtime.Protocol, to netip.AddrPort) flow {
	n.mu.RLock()
	defer n.mu.RUnlock()
	f := flow{protocol: protocol, client: from, source: from, to: to}
	var via *node
	// No Service may take over a port of the control plane, as by an external IP.
	if n.ports[port{protocol, to}] == nil {
		for _, via = range n.rulesFor(f) {
			if f.source, f.to, f.verdict = via.proxy.Route(f.kind(), from, to, time.Now()); f.verdict != service.Dropped {
				break
			}
		}
	}
	if f.verdict == service.Untouched {
		f.to, via = n.hostPort(f.kind(), to), nil
	}
	f.path = n.pathOf(from, via, f.to.Addr())
	return f
}

// deliver returns who takes a connection. With neither an acceptor nor an error,
// its packets are dropped.
func (n *Network) deliver(f flow) (acceptor, error) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	to := f.to.Addr()
	target, host, listener := n.pods[to], n.nodes[to], n.ports[port{f.protocol, f.to}]
	switch {
	case n.api == nil && ServiceRange.Contains(to):
		// No rules are known until the API server is ready, and a resumed one is not ready
		// until its call to the metrics Service has ended. A drop would cost it five seconds.
		return nil, syscall.ECONNREFUSED
	case f.verdict == service.Rejected, host != nil && host.troubles.Closed == f.to.Port():
		return nil, syscall.ECONNREFUSED
	case f.verdict == service.Dropped, !n.allows(f.client, f.source, f.to, f.kind()):
		return nil, nil
	case listener != nil:
		return listener, nil
	case target != nil && target.sandbox != nil:
		return func(ctx context.Context, source netip.Addr) (net.Conn, error) {
			return target.sandbox.Dial(ctx, f.protocol, source, int(f.to.Port()))
		}, nil
	case target != nil, host != nil:
		return nil, syscall.ECONNREFUSED
	case PodRange.Contains(to), NodeRange.Contains(to):
		return nil, syscall.EHOSTUNREACH
	case ServiceRange.Contains(to), BalancerRange.Contains(to):
		return nil, nil
	}
	return nil, syscall.ENETUNREACH
}

// rulesFor returns the nodes whose proxies may see a connection, in the order in
// which to try them: the one that is dialled, or else the client's own.
func (n *Network) rulesFor(f flow) []*node {
	if one := cmp.Or(n.nodes[f.to.Addr()], n.nodeOf(f.client)); one != nil {
		return []*node{one}
	}
	entries := slices.DeleteFunc(slices.Collect(maps.Values(n.nodes)), func(node *node) bool { return node.troubles.Cut })
	if slices.ContainsFunc(entries, func(node *node) bool { return node.Worker }) {
		entries = slices.DeleteFunc(entries, func(node *node) bool { return !node.Worker })
	}
	slices.SortFunc(entries, func(a, b *node) int { return a.Address.Compare(b.Address) })
	// Each proxy has its own memory of a client's backend.
	if len(entries) > 0 && !entries[0].proxy.Sticks(f.kind(), f.to) {
		rand.Shuffle(len(entries), reflect.Swapper(entries))
	}
	return entries
}

// nodeOf returns the node that has an address, or whose pods' range does, or nil.
func (n *Network) nodeOf(address netip.Addr) *node {
	for _, node := range n.nodes {
		if node.Address == address || node.Pods.Contains(address) {
			return node
		}
	}
	return nil
}

// pathOf returns the way between two addresses, by a node's proxy unless via is nil.
func (n *Network) pathOf(from netip.Addr, via *node, to netip.Addr) (p path) {
	first, last := n.nodeOf(from), n.nodeOf(to)
	if to.IsLoopback() {
		return p
	}
	for _, node := range []*node{first, via, last} {
		if node != nil && !slices.Contains(p.nodes, node) {
			p.nodes, p.cables = append(p.nodes, node), append(p.cables, &node.cable)
		}
	}
	if first == last && len(p.nodes) == 1 && first != nil {
		p.cables = nil
	}
	return p
}

// hostPort turns a port of a node into that of the pod which has claimed it.
func (n *Network) hostPort(protocol v1.Protocol, to netip.AddrPort) netip.AddrPort {
	host := n.nodes[to.Addr()]
	if host == nil || n.ports[port{runtime.TCP, to}] != nil {
		return to
	}
	for address, p := range n.pods {
		if p.node != host {
			continue
		}
		for _, container := range n.peer(address).Pod.Spec.Containers {
			for _, claimed := range container.Ports {
				if claimed.HostPort == int32(to.Port()) && claimed.Protocol == protocol {
					return netip.AddrPortFrom(address, uint16(claimed.ContainerPort))
				}
			}
		}
	}
	return to
}

// allows applies NetworkPolicy to a connection by client, which arrives from source.
func (n *Network) allows(client, source netip.Addr, to netip.AddrPort, protocol v1.Protocol) bool {
	if n.api == nil || client == to.Addr() {
		return true
	}
	policies, _ := n.api.policies.List(labels.Everything())
	if len(policies) == 0 {
		return true
	}
	flow := policy.Flow{From: n.peer(client), To: n.peer(to.Addr()), Protocol: protocol, Port: int32(to.Port())}
	if !policy.Leaves(policies, flow) {
		return false
	}
	// No policy can keep a pod's own node out.
	if target := n.pods[to.Addr()]; target != nil && target.node != nil && target.node.Address == source {
		return true
	}
	flow.From = n.peer(source)
	return policy.Arrives(policies, flow)
}

func (n *Network) peer(address netip.Addr) policy.Peer {
	peer, p := policy.Peer{IP: address}, n.pods[address]
	if p == nil {
		return peer
	}
	if peer.Pod = p.known; n.api == nil {
		return peer
	}
	if current, err := n.api.pods.Pods(p.known.Namespace).Get(p.known.Name); err == nil {
		peer.Pod = current
	}
	if namespace, err := n.api.namespaces.Get(p.known.Namespace); err == nil {
		peer.NamespaceLabels = namespace.Labels
	}
	return peer
}

// ping is answered by nodes and pods. A Service's address is only a rule.
func (n *Network) ping(from, to netip.Addr) bool {
	n.mu.RLock()
	defer n.mu.RUnlock()
	cut := slices.ContainsFunc(n.pathOf(from, nil, to).cables, (*gate.Gate).IsShut)
	return !cut && (n.nodes[to] != nil || n.pods[to] != nil) && n.allows(from, from, netip.AddrPortFrom(to, 0), "")
}
