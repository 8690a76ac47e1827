package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/wire"
)

// setTraffic aims the user traffic at a Service, or with no name stops it.
func (s *sandbox) setTraffic(ctx context.Context, target wire.Target) (wire.Target, error) {
	if target.Service == "" {
		s.traffic.Stop()
		return target, s.changeSite(func(r *siteRecord) { r.Traffic = nil })
	}
	s.recorder.Settle(ctx)
	target.Namespace, target.Path = cmp.Or(target.Namespace, metav1.NamespaceDefault), cmp.Or(target.Path, "/")
	if _, err := url.ParseRequestURI(target.Path); err != nil || target.Path[0] != '/' {
		return target, fmt.Errorf("%q is not a path such as /healthz", target.Path)
	}
	// From the picture, so that traffic can start while the API server is down.
	object := s.recorder.Log.Object("/registry/services/specs/" + target.Namespace + "/" + target.Service)
	if object == nil || object.Service == nil {
		return target, fmt.Errorf("there is no Service %q in the namespace %q", target.Service, target.Namespace)
	}
	ports := object.Service.Ports
	if target.Port = cmp.Or(target.Port, cmp.Or(ports...)); !slices.Contains(ports, target.Port) {
		return target, fmt.Errorf("the Service %s has no port %d; its ports are %v", target.Service, target.Port, ports)
	}
	s.traffic.Start(s.ctx, target)
	s.work.stir()
	return target, s.changeSite(func(r *siteRecord) { r.Traffic = &target })
}
