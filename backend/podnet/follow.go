package podnet

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	networkinglisters "k8s.io/client-go/listers/networking/v1"

	"controlplane.example/playground/backend/podnet/service"
	"controlplane.example/playground/backend/reconcile"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

type listers struct {
	pods       corelisters.PodLister
	namespaces corelisters.NamespaceLister
	policies   networkinglisters.NetworkPolicyLister
}

// Follow keeps the Service rules, DNS and policy in step with the API until ctx
// ends. While the API is down the network goes on as it last knew it.
func (n *Network) Follow(ctx context.Context, client kubernetes.Interface, observe func(tap.Action)) {
	factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(trimPod))
	defer factory.Shutdown()
	core := factory.Core().V1()
	api := &listers{core.Pods().Lister(), core.Namespaces().Lister(), factory.Networking().V1().NetworkPolicies().Lister()}
	services, endpointSlices := core.Services(), factory.Discovery().V1().EndpointSlices()
	reconcile.Run(ctx, factory, func(context.Context) error {
		start := time.Now()
		allServices, _ := services.Lister().List(labels.Everything())
		allSlices, _ := endpointSlices.Lister().List(labels.Everything())
		table := service.NewTable(allServices, allSlices)
		before := n.table.Swap(table)
		var who string
		n.change(func() {
			if who = n.syncAll(start); n.api == nil {
				n.api, n.observe = api, observe
				close(n.synced)
			}
		})
		for name, s := range table.Services {
			if now := readyAddresses(s); s.Spec.ClusterIP != v1.ClusterIPNone && !slices.Equal(now, readyAddresses(before.Services[name])) {
				observe(synced(who, s, now, start))
			}
		}
		return nil
	}, services.Informer(), endpointSlices.Informer())
}

// trimPod keeps of a pod only what policies and host ports need.
func trimPod(object any) (any, error) {
	if p, ok := object.(*v1.Pod); ok {
		kept := &v1.Pod{}
		kept.Namespace, kept.Name, kept.ResourceVersion, kept.Labels = p.Namespace, p.Name, p.ResourceVersion, p.Labels
		for _, container := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
			kept.Spec.Containers = append(kept.Spec.Containers, v1.Container{Ports: container.Ports})
		}
		return kept, nil
	}
	return object, nil
}

func readyAddresses(s *service.Service) (addresses []netip.Addr) {
	if s == nil {
		return nil
	}
	for _, slice := range s.Slices {
		for _, e := range slice.Endpoints {
			if service.IsReady(e) {
				addresses = append(addresses, service.Address(e))
			}
		}
	}
	slices.SortFunc(addresses, netip.Addr.Compare)
	return addresses
}

// synced describes a change of a Service's backends, as the work of its latest slice.
func synced(who string, s *service.Service, backends []netip.Addr, start time.Time) tap.Action {
	action := tap.Action{Event: wire.Event{
		Time: start, Micros: time.Since(start).Microseconds(), Stage: wire.StageProxy, Outcome: wire.OutcomeOK,
		Actor: wire.ComponentNetwork, Component: wire.ComponentNetwork,
		Object:  &wire.ObjectRef{Kind: "Service", Namespace: s.Namespace, Name: s.Name, UID: string(s.UID)},
		Summary: fmt.Sprintf("%s now spreads connections to Service %s over %d ready pods.", who, s.Name, len(backends)),
	}}
	switch len(backends) {
	case 0:
		action.Event.Summary = fmt.Sprintf("%s is left with no ready pod for Service %s.", who, s.Name)
	case 1:
		action.Event.Summary = fmt.Sprintf("%s now sends connections to Service %s on to %s.", who, s.Name, backends[0])
	}
	for _, slice := range s.Slices {
		if revision, _ := strconv.ParseInt(slice.ResourceVersion, 10, 64); revision > action.Revision {
			action.Revision, action.About = revision, string(slice.UID)
		}
	}
	return action
}
