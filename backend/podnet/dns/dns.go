// Package dns answers for the cluster's domain from a table of Services, as the
// Kubernetes DNS specification says. There is no internet behind it, so no other
// name exists.
package dns

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"
	v1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"controlplane.example/playground/backend/podnet/service"
)

const (
	domain = "cluster.local."
	ttl    = 5
	// maxAliases ends a loop of ExternalName Services.
	maxAliases = 8
)

// Answer returns the reply to a query.
func Answer(table *service.Table, query *dns.Msg) *dns.Msg {
	reply := new(dns.Msg).SetReply(query)
	if len(query.Question) != 1 {
		return reply.SetRcode(query, dns.RcodeFormatError)
	}
	reply.Authoritative, reply.RecursionAvailable = true, true
	name, wanted := query.Question[0].Name, query.Question[0].Qtype
	for range maxAliases {
		all := records(table, name)
		if len(all) == 0 {
			reply.Rcode = dns.RcodeNameError
			break
		}
		if alias, ok := all[0].(*dns.CNAME); ok && wanted != dns.TypeCNAME {
			reply.Answer, name = append(reply.Answer, alias), alias.Target
			if !strings.HasSuffix(name, "."+domain) {
				break
			}
			continue
		}
		reply.Answer = append(reply.Answer, slices.DeleteFunc(all, func(r dns.RR) bool { return r.Header().Rrtype != wanted && wanted != dns.TypeANY })...)
		break
	}
	return reply
}

// Resolve finds a name as a pod in the namespace default would.
func Resolve(table *service.Table, name string) (netip.Addr, bool) {
	for _, suffix := range []string{".default.svc." + domain, ".svc." + domain, "." + domain, ""} {
		for _, record := range Answer(table, new(dns.Msg).SetQuestion(dns.Fqdn(name+suffix), dns.TypeA)).Answer {
			if a, ok := record.(*dns.A); ok {
				return netip.AddrFromSlice(a.A.To4())
			}
		}
	}
	return netip.Addr{}, false
}

// host is one name and address of a Service: its cluster IP, or for a headless one
// a ready endpoint.
type host struct {
	name    string
	address netip.Addr
	ports   []discoveryv1.EndpointPort
}

func hosts(s *service.Service) (all []host) {
	name := s.Name + "." + s.Namespace + ".svc." + domain
	if address, err := netip.ParseAddr(s.Spec.ClusterIP); err == nil {
		own := host{name: name, address: address}
		for _, p := range s.Spec.Ports {
			own.ports = append(own.ports, discoveryv1.EndpointPort{Name: &p.Name, Protocol: &p.Protocol, Port: &p.Port})
		}
		return []host{own}
	}
	return endpoints(s, name)
}

func endpoints(s *service.Service, name string) (all []host) {
	for _, slice := range s.Slices {
		for _, e := range slice.Endpoints {
			if address := service.Address(e); address.IsValid() && service.IsReady(e) {
				label := cmp.Or(ptr.Deref(e.Hostname, ""), strings.ReplaceAll(address.String(), ".", "-"))
				all = append(all, host{label + "." + name, address, slice.Ports})
			}
		}
	}
	return all
}

// records returns the records of every type that a name has.
func records(table *service.Table, asked string) (all []dns.RR) {
	header := func(kind uint16) dns.RR_Header {
		return dns.RR_Header{Name: asked, Rrtype: kind, Class: dns.ClassINET, Ttl: ttl}
	}
	address := func(a netip.Addr) { all = append(all, &dns.A{Hdr: header(dns.TypeA), A: a.AsSlice()}) }
	name := strings.ToLower(asked)
	if strings.HasSuffix(name, ".in-addr.arpa.") {
		for _, s := range table.Services {
			for _, h := range hosts(s) {
				if reverse, _ := dns.ReverseAddr(h.address.String()); reverse == name {
					all = append(all, &dns.PTR{Hdr: header(dns.TypePTR), Ptr: h.name})
				}
			}
		}
		return all
	}
	inside, ok := strings.CutSuffix(name, "."+domain)
	labels := strings.Split(inside, ".")
	if !ok || len(labels) < 3 {
		return nil
	}
	// As in EXTRA.NAME.NAMESPACE.ZONE.cluster.local.
	n := len(labels)
	extra, key, zone := labels[:n-3], types.NamespacedName{Name: labels[n-3], Namespace: labels[n-2]}, labels[n-1]
	if a, err := netip.ParseAddr(strings.ReplaceAll(key.Name, "-", ".")); zone == "pod" && len(extra) == 0 && err == nil && a.Is4() {
		address(a)
	}
	s := table.Services[key]
	switch {
	case zone != "svc" || s == nil:
	case len(extra) == 0 && s.Spec.Type == v1.ServiceTypeExternalName:
		all = append(all, &dns.CNAME{Hdr: header(dns.TypeCNAME), Target: dns.Fqdn(s.Spec.ExternalName)})
	case len(extra) == 1:
		for _, h := range endpoints(s, strings.TrimPrefix(name, extra[0]+".")) {
			if h.name == name {
				address(h.address)
			}
		}
	default:
		for _, h := range hosts(s) {
			if len(extra) == 0 {
				address(h.address)
			}
			for _, p := range h.ports {
				named := []string{"_" + ptr.Deref(p.Name, ""), "_" + strings.ToLower(string(ptr.Deref(p.Protocol, v1.ProtocolTCP)))}
				if p.Port != nil && (len(extra) == 0 || slices.Equal(extra, named)) {
					all = append(all, &dns.SRV{Hdr: header(dns.TypeSRV), Weight: 100, Port: uint16(*p.Port), Target: h.name})
				}
			}
		}
	}
	return all
}
