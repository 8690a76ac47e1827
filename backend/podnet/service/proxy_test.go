package service

import (
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
)

func TestAConnectionGoesOnlyWhereKubeProxyWouldSendIt(t *testing.T) {
	client, node := netip.MustParseAddr("192.0.2.100"), netip.MustParseAddr("192.0.2.101")
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		toss := func() bool { return random.IntN(2) == 0 }
		local, sticky, byNodePort := toss(), toss(), toss()
		s := &v1.Service{Spec: v1.ServiceSpec{ClusterIP: "198.51.100.1", Ports: []v1.ServicePort{{Name: "web", Protocol: v1.ProtocolTCP, Port: 80, NodePort: 30080}}}}
		s.Name = "s"
		if local {
			s.Spec.InternalTrafficPolicy, s.Spec.ExternalTrafficPolicy = new(v1.ServiceInternalTrafficPolicyLocal), v1.ServiceExternalTrafficPolicyLocal
		}
		if sticky {
			s.Spec.SessionAffinity, s.Spec.SessionAffinityConfig = v1.ServiceAffinityClientIP, &v1.SessionAffinityConfig{ClientIP: &v1.ClientIPConfig{TimeoutSeconds: new(int32(10))}}
		}
		slice := &discoveryv1.EndpointSlice{AddressType: discoveryv1.AddressTypeIPv4, Ports: []discoveryv1.EndpointPort{
			{Name: new("other"), Port: new(int32(9))}, {Name: new("web"), Port: new(int32(8080))},
		}}
		slice.Labels = map[string]string{discoveryv1.LabelServiceName: "s"}
		ready, draining, anywhere := map[netip.AddrPort]bool{}, map[netip.AddrPort]bool{}, false
		for i := range random.IntN(4) {
			address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{192, 0, 2, byte(1 + i)}), 8080)
			serving, terminating, here := toss(), toss(), toss()
			slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
				Addresses: []string{address.Addr().String()}, NodeName: new(map[bool]string{true: "here", false: "there"}[here]),
				Conditions: discoveryv1.EndpointConditions{Ready: new(serving && !terminating), Serving: &serving, Terminating: &terminating},
			})
			if anywhere = anywhere || serving; serving && (here || !local) {
				map[bool]map[netip.AddrPort]bool{false: ready, true: draining}[terminating][address] = true
			}
		}
		want, wantVerdict := ready, Forwarded
		if len(ready) == 0 {
			want = draining
		}
		if !anywhere {
			wantVerdict = Rejected
		} else if len(want) == 0 {
			wantVerdict = Dropped
		}

		proxy := NewProxy("here", node)
		proxy.Sync(NewTable([]*v1.Service{s}, []*discoveryv1.EndpointSlice{slice}), time.Time{})
		front := netip.MustParseAddrPort("198.51.100.1:80")
		if byNodePort {
			front = netip.AddrPortFrom(node, 30080)
		}
		reached := map[netip.AddrPort]bool{}
		for range 100 {
			from, to, verdict := proxy.Route(v1.ProtocolTCP, client, front, time.Time{})
			if verdict != wantVerdict || verdict == Forwarded && (!want[to] || (from == node) != (byNodePort && !local)) {
				t.Fatalf("seed %d: verdict %d from %s to %s, want %d to one of %v", seed, verdict, from, to, wantVerdict, want)
			}
			reached[to] = true
		}
		if sticky && len(reached) != 1 || !sticky && len(reached) < len(want) {
			t.Fatalf("seed %d: reached %v of %v, sticky: %t", seed, reached, want, sticky)
		}
		if _, _, verdict := proxy.Route(v1.ProtocolUDP, client, front, time.Time{}); verdict != Untouched {
			t.Fatalf("seed %d: a TCP rule took UDP", seed)
		}
	}
}
