package sandbox

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/netip"
	"path/filepath"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	cloudapi "k8s.io/cloud-provider/api"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/addon/cloud"
	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/node"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/process"
	"controlplane.example/playground/backend/tap"
)

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

func (s *sandbox) startNodes() error {
	workers, err := s.plane.Workers()
	if err != nil {
		return err
	}
	for _, member := range controlplane.Members() {
		if err := s.powerOn(member.Node, s.capacity(controlplane.NewWorker(0))); err != nil {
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

func (s *sandbox) observe(action tap.Action) { s.recorder.Observe(tap.Record{Action: &action}) }

func (s *sandbox) powerOn(n controlplane.Node, capacity v1.ResourceList) error {
	serving, err := s.plane.TLS(n.Name, controlplane.ClusterCA)
	if err != nil {
		return err
	}
	serving.ClientAuth, serving.VerifyConnection = tls.RequireAndVerifyClientCert, controlplane.OnlyAPIServer
	version, _ := controlplane.Versions()
	m := &machine{Node: n}
	config := node.Config{
		Name: n.Name, Address: n.Address, PodCIDR: n.PodCIDR, Capacity: capacity, Version: version,
		// The cloud controller lifts this taint when it has labelled the node.
		Taints:     []v1.Taint{{Key: cloudapi.TaintExternalCloudProvider, Value: "true", Effect: v1.TaintEffectNoSchedule}},
		ProviderID: cloud.ProviderID(n.Name), ClusterDNS: clusterDNS,
		API: s.plane.REST(n.Name), APIUp: s.boot.apiUp, Runtime: s.network.Plug(n.Address, s.engine.Node(n.Name)),
		LogDir:   filepath.Join(s.plane.Dir, n.Name, "logs"),
		Listener: s.network.Listen(netip.AddrPortFrom(n.Address, controlplane.KubeletPort)), TLS: serving,
		Observe: s.observe,
		Dial: func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			return s.network.Dial(ctx, n.Address, runtime.TCP, to)
		},
	}
	if n.ControlPlane {
		m.host = &process.Runtime{
			Bin: s.binDir(), Dir: s.plane.Dir, Env: s.componentEnv(n), Hold: s.lock, Await: s.boot.await,
			Listen: func(line io.Reader) { tap.Receive(line, s.recorder.Observe) },
		}
		config.Taints = append(config.Taints, v1.Taint{Key: controlPlaneRole, Effect: v1.TaintEffectNoSchedule})
		config.ManifestDir, config.HostRuntime = s.plane.ManifestDir(n), m.host
		config.IsHostPod = func(pod *v1.Pod) bool { return controlplane.IsBuiltIn(pod.Spec.Containers[0].Command) }
	}
	if m.agent, err = node.New(config); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(s.ctx)
	stopped := make(chan struct{})
	m.powerOff = func() {
		cancel()
		<-stopped
	}
	unplug := s.network.AddNode(n.Name, n.Address)
	s.fleet.set(n.Name, m)
	s.running.Go(func() {
		defer close(stopped)
		defer unplug()
		if err := m.agent.Run(ctx); err != nil {
			klog.ErrorS(err, "Node agent stopped", "node", n.Name)
		}
	})
	return nil
}

// registerNodes waits for every agent, and labels the control-plane nodes: a node
// may not give itself a role.
func (s *sandbox) registerNodes(ctx context.Context) error {
	for _, m := range s.fleet.all() {
		if !m.isRegistered() {
			return fmt.Errorf("%s has not registered", m.Name)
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

// isNewborn reports whether a node still has a taint that it registered with.
func isNewborn(node v1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t v1.Taint) bool {
		return t.Key == v1.TaintNodeNotReady || t.Key == cloudapi.TaintExternalCloudProvider
	})
}
