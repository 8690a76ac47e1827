package cloud

import (
	"context"
	"fmt"
	"net/netip"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	listers "k8s.io/client-go/listers/core/v1"

	"controlplane.example/playground/backend/podnet"
)

// balancers gives each LoadBalancer Service an address. The nodes' proxies carry
// its traffic, so there is nothing else to set up.
type balancers struct {
	services listers.ServiceLister

	mu sync.Mutex
	// given covers the time until an address shows in a cached status.
	given map[types.UID]netip.Addr
}

func (b *balancers) GetLoadBalancerName(_ context.Context, _ string, service *v1.Service) string {
	return service.Namespace + "/" + service.Name
}

func (b *balancers) GetLoadBalancer(_ context.Context, _ string, service *v1.Service) (*v1.LoadBalancerStatus, bool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	address := b.addressOf(service)
	return status(address), address.IsValid(), nil
}

func (b *balancers) EnsureLoadBalancer(_ context.Context, _ string, service *v1.Service, _ []*v1.Node) (*v1.LoadBalancerStatus, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if address := b.addressOf(service); address.IsValid() {
		return status(address), nil
	}
	all, _ := b.services.List(labels.Everything())
	taken := map[netip.Addr]bool{}
	for _, other := range all {
		taken[b.addressOf(other)] = true
	}
	for address := podnet.BalancerRange.Addr().Next(); podnet.BalancerRange.Contains(address.Next()); address = address.Next() {
		if !taken[address] {
			b.given[service.UID] = address
			return status(address), nil
		}
	}
	return nil, fmt.Errorf("every load balancer address in %s is in use", podnet.BalancerRange)
}

func (b *balancers) UpdateLoadBalancer(context.Context, string, *v1.Service, []*v1.Node) error {
	return nil
}

func (b *balancers) EnsureLoadBalancerDeleted(_ context.Context, _ string, service *v1.Service) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.given, service.UID)
	return nil
}

func (b *balancers) addressOf(service *v1.Service) netip.Addr {
	for _, ingress := range service.Status.LoadBalancer.Ingress {
		if address, _ := netip.ParseAddr(ingress.IP); podnet.BalancerRange.Contains(address) {
			return address
		}
	}
	return b.given[service.UID]
}

func status(address netip.Addr) *v1.LoadBalancerStatus {
	return &v1.LoadBalancerStatus{Ingress: []v1.LoadBalancerIngress{{IP: address.String(), IPMode: new(v1.LoadBalancerIPModeVIP)}}}
}
