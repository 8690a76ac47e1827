package objects

import (
	"context"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/wire"
)

const (
	deadGroup      = "widgets.playground.example"
	deadAPIService = "v1." + deadGroup
	deadBackend    = "widgets-api"
)

func (c *Cluster) deadAPIService() fault.Definition {
	registry := c.dynamic.Resource(schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"})
	services := c.api.CoreV1().Services(Namespace)
	return fault.Definition{
		FaultKind: wire.FaultKind{Name: "dead-apiservice", Summary: "Registers an aggregated API that no pod serves. Discovery fails, and deleted namespaces stay Terminating."},
		Tell: func(wire.Fault) string {
			return "The APIService " + deadAPIService + " is registered, and no pod serves it."
		},
		Inject: func(ctx context.Context, _ wire.Fault) error {
			if err := creating(services, &v1.Service{
				ObjectMeta: metav1.ObjectMeta{Name: deadBackend},
				Spec:       v1.ServiceSpec{Selector: map[string]string{"app": deadBackend}, Ports: []v1.ServicePort{{Port: 443}}},
			})(ctx); err != nil {
				return err
			}
			_, err := registry.Create(ctx, &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": map[string]any{"name": deadAPIService},
				"spec": map[string]any{
					"group": deadGroup, "version": "v1", "groupPriorityMinimum": int64(100), "versionPriority": int64(100),
					"service": map[string]any{"namespace": Namespace, "name": deadBackend},
				},
			}}, metav1.CreateOptions{})
			return err
		},
		Heal: func(ctx context.Context, _ wire.Fault) error {
			if err := ignoreMissing(registry.Delete(ctx, deadAPIService, metav1.DeleteOptions{})); err != nil {
				return err
			}
			return remove(ctx, deadBackend, services)
		},
		Repaired: func(ctx context.Context, _ wire.Fault) bool {
			return missing(registry.Get(ctx, deadAPIService, metav1.GetOptions{}))
		},
	}
}
