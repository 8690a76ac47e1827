package sandbox

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	cloudapi "k8s.io/cloud-provider/api"

	"controlplane.example/playground/backend/controlplane"
)

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

func (s *sandbox) startNodes() error {
	workers, err := s.plane.Workers()
	if err != nil {
		return err
	}
	for _, n := range s.plane.Nodes() {
		if err := s.powerOn(n, s.capacity(controlplane.NewWorker(0))); err != nil {
			return err
		}
	}
	for _, w := range workers {
		if err := s.powerOn(w.Node(), s.capacity(w)); err != nil {
			return err
		}
	}
	return nil
}

func (s *sandbox) capacity(size controlplane.Worker) v1.ResourceList {
	return v1.ResourceList{
		v1.ResourceCPU: size.CPU, v1.ResourceMemory: size.Memory,
		v1.ResourceEphemeralStorage: resource.MustParse("20Gi"), v1.ResourcePods: *resource.NewQuantity(s.podsPerNode(), resource.DecimalSI),
	}
}

// registerNodes waits for every agent, and labels the control-plane nodes: a node
// may not give itself a role.
func (s *sandbox) registerNodes(ctx context.Context) error {
	for _, m := range s.fleet.all() {
		if !m.isRegistered() {
			return fmt.Errorf("%s has not registered", m.Name)
		}
	}
	for _, n := range s.plane.Nodes() {
		if err := s.label(ctx, n); err != nil {
			return err
		}
	}
	return nil
}

func (s *sandbox) label(ctx context.Context, n controlplane.Node) error {
	node, err := s.api.CoreV1().Nodes().Get(ctx, n.Name, metav1.GetOptions{})
	if err == nil && !metav1.HasLabel(node.ObjectMeta, controlPlaneRole) {
		label := fmt.Appendf(nil, `{"metadata":{"labels":{%q:""}}}`, controlPlaneRole)
		_, err = s.api.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, label, metav1.PatchOptions{})
	}
	return err
}

// addControlPlaneNode starts a machine now, and labels it once it has registered.
func (s *sandbox) addControlPlaneNode(n controlplane.Node) error {
	if err := s.powerOn(n, s.capacity(controlplane.NewWorker(0))); err != nil {
		return err
	}
	s.running.Go(func() {
		_ = wait.PollUntilContextCancel(s.ctx, slowRetry, false, func(ctx context.Context) (bool, error) { return s.label(ctx, n) == nil, nil })
	})
	return nil
}

// isNewborn reports whether a node still has a taint that it registered with.
func isNewborn(node v1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t v1.Taint) bool {
		return t.Key == v1.TaintNodeNotReady || t.Key == cloudapi.TaintExternalCloudProvider
	})
}
