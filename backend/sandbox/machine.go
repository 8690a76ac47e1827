package sandbox

import (
	"context"
	"crypto/tls"
	"fmt"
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
	"controlplane.example/playground/backend/runtime/cri"
	"controlplane.example/playground/backend/tap"
)

func (s *sandbox) observe(action tap.Action) { s.recorder.Observe(tap.Record{Action: &action}) }

// machine is one boot of a node. After a power cut it stays in the fleet, for its
// status and logs, until the next boot takes its place.
type machine struct {
	*hardware
	agent *node.Agent
	// containers runs the pods, and processes, unless it is nil, the control plane.
	containers, processes *cri.Service
	// life ends, and stopped closes once the agent and its containers have.
	life    context.Context
	end     context.CancelCauseFunc
	stopped chan struct{}
}

func (m *machine) isRegistered() bool {
	select {
	case <-m.agent.Registered():
		return true
	default:
		return false
	}
}

// pods lists what the machine's runtimes have, with no help from the agent or the API.
func (m *machine) pods(ctx context.Context) ([]cri.Pod, error) {
	if m.life.Err() != nil {
		return nil, fmt.Errorf("%s is powered off", m.Name)
	}
	pods, err := m.containers.List(ctx)
	if err != nil || m.processes == nil {
		return pods, err
	}
	static, err := m.processes.List(ctx)
	return append(static, pods...), err
}

// bootMachine starts an agent on h, once the previous boot, if any, has been cleared away.
func (s *sandbox) bootMachine(h *hardware, previous *machine) (*machine, error) {
	n := h.Node
	serving, err := s.plane.TLS(n.Name, controlplane.ClusterCA)
	if err != nil {
		return nil, err
	}
	serving.ClientAuth, serving.VerifyConnection = tls.RequireAndVerifyClientCert, controlplane.OnlyAPIServer
	version, _ := controlplane.Versions()
	m := &machine{hardware: h, stopped: make(chan struct{})}
	m.life, m.end = context.WithCancelCause(s.ctx)
	m.containers = cri.New(m.life, s.network.Plug(n.Address, s.engine.Node(n.Name)))
	config := node.Config{
		Name: n.Name, Address: n.Address, PodCIDR: n.PodCIDR, Capacity: h.capacity, Version: version,
		// The cloud controller lifts this taint when it has labelled the node.
		Taints:     []v1.Taint{{Key: cloudapi.TaintExternalCloudProvider, Value: "true", Effect: v1.TaintEffectNoSchedule}},
		ProviderID: cloud.ProviderID(n.Name), ClusterDNS: clusterDNS,
		API: s.plane.REST(n.Name), APIUp: s.boot.apiUp, Runtime: m.containers,
		LogDir:   filepath.Join(s.plane.Dir, n.Name, "logs"),
		Listener: s.network.Listen(netip.AddrPortFrom(n.Address, controlplane.KubeletPort)), TLS: serving,
		Observe: s.observe,
		Dial: func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			return s.network.Dial(ctx, n.Address, runtime.TCP, to)
		},
	}
	if n.ControlPlane {
		m.processes = cri.New(m.life, h.host)
		config.Taints = append(config.Taints, v1.Taint{Key: controlPlaneRole, Effect: v1.TaintEffectNoSchedule})
		config.ManifestDir, config.HostRuntime = s.plane.ManifestDir(n), m.processes
		config.IsHostPod = func(pod *v1.Pod) bool { return controlplane.IsBuiltIn(pod.Spec.Containers[0].Command) }
	}
	if m.agent, err = node.New(config); err != nil {
		m.end(err)
		return nil, err
	}
	s.afflict(m)
	s.fleet.set(n.Name, m)
	s.running.Go(func() {
		defer close(m.stopped)
		if previous != nil {
			<-previous.stopped
		}
		if err := m.agent.Run(m.life); err != nil {
			klog.ErrorS(err, "Node agent stopped", "node", n.Name)
		}
	})
	return m, nil
}
