package sandbox

import (
	"cmp"
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"controlplane.example/playground/backend/controlplane"
)

// setUp creates what is missing of the objects that kubeadm and the API server's
// endpoint reconciler would. The reconciler is off, since the API server listens
// on loopback.
func (s *sandbox) setUp(ctx context.Context) error {
	address := controlplane.APIServer().Node.Address.String()
	service := func(label, value string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: "kubernetes", Labels: map[string]string{label: value}}
	}
	return cmp.Or(
		ensure(ctx, s.api.RbacV1().ClusterRoleBindings(), binding(controlplane.AdminGroup, "cluster-admin", rbacv1.GroupKind, controlplane.AdminGroup)),
		ensure(ctx, s.api.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault), &discoveryv1.EndpointSlice{
			ObjectMeta:  service(discoveryv1.LabelServiceName, "kubernetes"),
			AddressType: discoveryv1.AddressTypeIPv4,
			Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{address}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
			Ports:       []discoveryv1.EndpointPort{{Name: new("https"), Port: new(int32(controlplane.APIPort))}},
		}),
		//nolint:staticcheck // Deprecated, but upstream still publishes it and tutorials read it.
		ensure(ctx, s.api.CoreV1().Endpoints(metav1.NamespaceDefault), &v1.Endpoints{
			ObjectMeta: service(discoveryv1.LabelSkipMirror, "true"),
			Subsets: []v1.EndpointSubset{{
				Addresses: []v1.EndpointAddress{{IP: address}},
				Ports:     []v1.EndpointPort{{Name: "https", Port: controlplane.APIPort}},
			}},
		}),
	)
}

func binding(name, role, subjectKind, subject string) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		Subjects:   []rbacv1.Subject{{Kind: subjectKind, Name: subject}},
	}
}

type objects[T any] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Create(context.Context, T, metav1.CreateOptions) (T, error)
}

// ensure reads first, so that a learner's admission policy cannot hold up a restart.
func ensure[T metav1.Object](ctx context.Context, client objects[T], object T) error {
	_, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		_, err = client.Create(ctx, object, metav1.CreateOptions{})
	}
	return err
}

// registerNodes waits for every agent, and labels the control-plane nodes: a node
// may not give itself a role.
func (s *sandbox) registerNodes(ctx context.Context) error {
	for _, machine := range controlplane.Nodes() {
		select {
		case <-s.agents[machine.Name].Registered():
		default:
			return fmt.Errorf("%s has not registered", machine.Name)
		}
	}
	for _, member := range controlplane.Members() {
		node, err := s.api.CoreV1().Nodes().Get(ctx, member.Node.Name, metav1.GetOptions{})
		if err == nil && !metav1.HasLabel(node.ObjectMeta, controlPlaneRole) {
			label := fmt.Appendf(nil, `{"metadata":{"labels":{%q:""}}}`, controlPlaneRole)
			_, err = s.api.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, label, metav1.PatchOptions{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
