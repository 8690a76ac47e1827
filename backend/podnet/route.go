package podnet

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"time"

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
)

// synTimeout is when Linux gives up on a connection that gets no answer.
const synTimeout = 127 * time.Second

// Dial connects from a node's or a pod's address.
func (n *Network) Dial(ctx context.Context, from netip.Addr, protocol runtime.Protocol, to netip.AddrPort) (net.Conn, error) {
	accept, source, err := n.route(from, protocol, to)
	var conn net.Conn
	switch {
	case accept != nil:
		conn, err = accept(ctx, source)
	case err == nil:
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(synTimeout):
			err = syscall.ETIMEDOUT
		}
	}
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: string(protocol), Addr: net.TCPAddrFromAddrPort(to), Err: err}
	}
	return conn, nil
}

// route returns who takes a connection and the source that they see. With neither
// an acceptor nor an error, its packets are dropped.
func (n *Network) route(from netip.Addr, protocol runtime.Protocol, to netip.AddrPort) (acceptor, netip.Addr, error) {
	n.mu.RLock()
	defer n.mu.RUnlock()
	kind := v1.Protocol(strings.ToUpper(string(protocol)))
	source, verdict := from, service.Untouched
	// No Service may take over a port of the control plane, as by an external IP.
	if rules := n.rulesFor(from, to.Addr()); rules != nil && n.ports[port{protocol, to}] == nil {
		source, to, verdict = rules.proxy.Route(kind, from, to, time.Now())
	}
	if verdict == service.Untouched {
		to = n.hostPort(kind, to)
	}
	target := n.pods[to.Addr()]
	switch {
	case verdict == service.Rejected:
		return nil, source, syscall.ECONNREFUSED
	case verdict == service.Dropped, !n.allows(from, source, to, kind):
		return nil, source, nil
	case n.ports[port{protocol, to}] != nil:
		return n.ports[port{protocol, to}], source, nil
	case target != nil && target.sandbox != nil:
		return func(ctx context.Context, source netip.Addr) (net.Conn, error) {
			return target.sandbox.Dial(ctx, protocol, source, int(to.Port()))
		}, source, nil
	case target != nil, n.nodes[to.Addr()] != nil:
		return nil, source, syscall.ECONNREFUSED
	case PodRange.Contains(to.Addr()), NodeRange.Contains(to.Addr()):
		return nil, source, syscall.EHOSTUNREACH
	case ServiceRange.Contains(to.Addr()), BalancerRange.Contains(to.Addr()):
		return nil, source, nil
	}
	return nil, source, syscall.ENETUNREACH
}

// rulesFor returns the node whose proxy sees a connection: the one that is
// dialled, or else the client's own.
func (n *Network) rulesFor(from, to netip.Addr) *node {
	if dialled := n.nodes[to]; dialled != nil {
		return dialled
	}
	if client := n.pods[from]; client != nil {
		return client.node
	}
	return n.nodes[from]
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
	if target := n.pods[to.Addr()]; target != nil && target.node != nil && target.node.address == source {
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
	return (n.nodes[to] != nil || n.pods[to] != nil) && n.allows(from, from, netip.AddrPortFrom(to, 0), "")
}
