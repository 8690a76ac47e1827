// Package service is kube-proxy's job: it turns Services and EndpointSlices into a
// table of rules, and picks a backend for each connection as the iptables mode would.
package service

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// Table is the rules at one moment. It never changes once built.
type Table struct {
	// Services holds every Service, headless ones too.
	Services map[types.NamespacedName]*Service

	fronts map[front]rule
}

// Service is a Service with its slices.
type Service struct {
	*v1.Service
	Slices []*discoveryv1.EndpointSlice
}

// front is what a client dials. A node port has no address.
type front struct {
	protocol v1.Protocol
	address  netip.Addr
	port     uint16
}

type rule struct {
	backends []backend
	// local keeps a connection on the node that it came to.
	local bool
	// external is true for a node port, a load balancer or an external IP.
	external bool
	affinity time.Duration
}

type backend struct {
	address netip.AddrPort
	node    string
	ready   bool
	// draining is true for a terminating pod that still passes its probe.
	draining bool
}

// NewTable builds the rules.
func NewTable(services []*v1.Service, endpointSlices []*discoveryv1.EndpointSlice) *Table {
	t := &Table{Services: map[types.NamespacedName]*Service{}, fronts: map[front]rule{}}
	for _, s := range services {
		t.Services[types.NamespacedName{Namespace: s.Namespace, Name: s.Name}] = &Service{Service: s}
	}
	for _, slice := range endpointSlices {
		s := t.Services[types.NamespacedName{Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}]
		if s != nil && slice.AddressType == discoveryv1.AddressTypeIPv4 {
			s.Slices = append(s.Slices, slice)
		}
	}
	for _, s := range t.Services {
		if clusterIP, err := netip.ParseAddr(s.Spec.ClusterIP); err == nil {
			t.add(s, clusterIP)
		}
	}
	return t
}

func (t *Table) add(s *Service, clusterIP netip.Addr) {
	outside := slices.Clone(s.Spec.ExternalIPs)
	for _, ingress := range s.Status.LoadBalancer.Ingress {
		outside = append(outside, ingress.IP)
	}
	for _, port := range s.Spec.Ports {
		r := rule{backends: s.backends(port), local: ptr.Deref(s.Spec.InternalTrafficPolicy, "") == v1.ServiceInternalTrafficPolicyLocal}
		if config := s.Spec.SessionAffinityConfig; s.Spec.SessionAffinity == v1.ServiceAffinityClientIP && config != nil && config.ClientIP != nil {
			r.affinity = time.Duration(ptr.Deref(config.ClientIP.TimeoutSeconds, 0)) * time.Second
		}
		t.fronts[front{port.Protocol, clusterIP, uint16(port.Port)}] = r
		// Every client is inside the cluster, and kube-proxy gives those all
		// backends of a load balancer whatever the external traffic policy.
		r.external, r.local = true, false
		for _, text := range outside {
			if address, err := netip.ParseAddr(text); err == nil {
				t.fronts[front{port.Protocol, address, uint16(port.Port)}] = r
			}
		}
		if port.NodePort != 0 {
			r.local = s.Spec.ExternalTrafficPolicy == v1.ServiceExternalTrafficPolicyLocal
			t.fronts[front{protocol: port.Protocol, port: uint16(port.NodePort)}] = r
		}
	}
}

func (s *Service) backends(port v1.ServicePort) (backends []backend) {
	for _, slice := range s.Slices {
		i := slices.IndexFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool {
			return ptr.Deref(p.Name, "") == port.Name && ptr.Deref(p.Protocol, v1.ProtocolTCP) == port.Protocol && p.Port != nil
		})
		if i < 0 {
			continue
		}
		for _, e := range slice.Endpoints {
			if address := Address(e); address.IsValid() {
				backends = append(backends, backend{
					address: netip.AddrPortFrom(address, uint16(*slice.Ports[i].Port)), node: ptr.Deref(e.NodeName, ""),
					ready: IsReady(e), draining: ptr.Deref(e.Conditions.Serving, true) && ptr.Deref(e.Conditions.Terminating, false),
				})
			}
		}
	}
	return backends
}

// Address returns an endpoint's address, or the zero value.
func Address(e discoveryv1.Endpoint) netip.Addr {
	address, _ := netip.ParseAddr(cmp.Or(e.Addresses...))
	return address
}

// IsReady reports whether an endpoint takes new connections.
func IsReady(e discoveryv1.Endpoint) bool { return ptr.Deref(e.Conditions.Ready, true) }
