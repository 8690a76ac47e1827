package sandbox

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"path/filepath"

	v1 "k8s.io/api/core/v1"
	cloudapi "k8s.io/cloud-provider/api"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/addon/cloud"
	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/node"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/tap"
)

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
		m.host = s.hostRuntime(n)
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
