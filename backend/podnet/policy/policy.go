// Package policy decides what NetworkPolicies allow. It keeps no state.
package policy

import (
	"cmp"
	"net/netip"
	"slices"

	v1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// Peer is one end of a connection.
type Peer struct {
	IP netip.Addr
	// Pod is nil for a node or the like, which only an ipBlock can match.
	Pod             *v1.Pod
	NamespaceLabels map[string]string
}

// Flow is a new connection, after a Service's address has become a pod's. One
// with no Protocol, such as a ping, passes only rules that name no port.
type Flow struct {
	From, To Peer
	Protocol v1.Protocol
	Port     int32
}

// Leaves reports whether the policies on a flow's source let it out.
func Leaves(policies []*networkingv1.NetworkPolicy, f Flow) bool {
	return f.passes(policies, networkingv1.PolicyTypeEgress, f.From, f.To)
}

// Arrives reports whether the policies on a flow's destination let it in.
func Arrives(policies []*networkingv1.NetworkPolicy, f Flow) bool {
	return f.passes(policies, networkingv1.PolicyTypeIngress, f.To, f.From)
}

// passes is true unless a policy isolates own in this direction and none admits other.
func (f Flow) passes(policies []*networkingv1.NetworkPolicy, direction networkingv1.PolicyType, own, other Peer) bool {
	isolated := false
	for _, p := range policies {
		if own.Pod == nil || p.Namespace != own.Pod.Namespace || !slices.Contains(p.Spec.PolicyTypes, direction) || !matches(&p.Spec.PodSelector, own.Pod.Labels) {
			continue
		}
		isolated = true
		admits := func(peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) bool {
			return (len(ports) == 0 || slices.ContainsFunc(ports, f.usesPort)) &&
				(len(peers) == 0 || slices.ContainsFunc(peers, func(peer networkingv1.NetworkPolicyPeer) bool { return other.is(peer, p.Namespace) }))
		}
		if direction == networkingv1.PolicyTypeIngress {
			if slices.ContainsFunc(p.Spec.Ingress, func(r networkingv1.NetworkPolicyIngressRule) bool { return admits(r.From, r.Ports) }) {
				return true
			}
		} else if slices.ContainsFunc(p.Spec.Egress, func(r networkingv1.NetworkPolicyEgressRule) bool { return admits(r.To, r.Ports) }) {
			return true
		}
	}
	return !isolated
}

func (f Flow) usesPort(p networkingv1.NetworkPolicyPort) bool {
	switch {
	case ptr.Deref(p.Protocol, v1.ProtocolTCP) != f.Protocol:
		return false
	case p.Port == nil:
		return true
	case p.Port.Type == intstr.Int:
		return p.Port.IntVal <= f.Port && f.Port <= ptr.Deref(p.EndPort, p.Port.IntVal)
	case f.To.Pod == nil:
		return false
	}
	// A name means a port of the pod that is called, in either direction.
	for _, container := range slices.Concat(f.To.Pod.Spec.InitContainers, f.To.Pod.Spec.Containers) {
		for _, port := range container.Ports {
			if port.Name == p.Port.StrVal && port.ContainerPort == f.Port && cmp.Or(port.Protocol, v1.ProtocolTCP) == f.Protocol {
				return true
			}
		}
	}
	return false
}

func (p Peer) is(peer networkingv1.NetworkPolicyPeer, policyNamespace string) bool {
	if block := peer.IPBlock; block != nil {
		return p.within(block.CIDR) && !slices.ContainsFunc(block.Except, p.within)
	}
	if p.Pod == nil || peer.PodSelector != nil && !matches(peer.PodSelector, p.Pod.Labels) {
		return false
	}
	if peer.NamespaceSelector == nil {
		return p.Pod.Namespace == policyNamespace
	}
	return matches(peer.NamespaceSelector, p.NamespaceLabels)
}

func (p Peer) within(cidr string) bool {
	prefix, err := netip.ParsePrefix(cidr)
	return err == nil && prefix.Contains(p.IP)
}

func matches(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(set))
}
