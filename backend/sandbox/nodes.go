package sandbox

import (
	"crypto/tls"
	"io"
	"net/netip"
	"path/filepath"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/node"
	"controlplane.example/playground/backend/runtime/process"
	"controlplane.example/playground/backend/runtime/sim"
	"controlplane.example/playground/backend/tap"
)

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

func (s *sandbox) startNodes() error {
	s.agents, s.hosts = map[string]*node.Agent{}, map[string]*process.Runtime{}
	for _, machine := range controlplane.Nodes() {
		config, err := s.nodeConfig(machine)
		if err != nil {
			return err
		}
		if s.agents[machine.Name], err = node.New(config); err != nil {
			return err
		}
	}
	for name, agent := range s.agents {
		s.running.Go(func() {
			if err := agent.Run(s.ctx); err != nil {
				klog.ErrorS(err, "Node agent stopped", "node", name)
			}
		})
	}
	return nil
}

func (s *sandbox) nodeConfig(machine controlplane.Node) (node.Config, error) {
	serving, err := s.plane.TLS(machine.Name, controlplane.ClusterCA)
	if err != nil {
		return node.Config{}, err
	}
	serving.ClientAuth = tls.RequireAndVerifyClientCert
	serving.VerifyConnection = controlplane.OnlyAPIServer
	version, _ := controlplane.Versions()
	api := s.plane.REST(machine.Name)
	api.UserAgent = "kubelet/" + version
	config := node.Config{
		Name: machine.Name, Address: machine.Address, PodCIDR: machine.PodCIDR, Version: version,
		Labels: map[string]string{v1.LabelTopologyZone: machine.Zone},
		Capacity: v1.ResourceList{
			v1.ResourceCPU: resource.MustParse("2"), v1.ResourceMemory: resource.MustParse("4Gi"),
			v1.ResourceEphemeralStorage: resource.MustParse("20Gi"), v1.ResourcePods: resource.MustParse("110"),
		},
		API: api, APIUp: s.boot.apiUp, Runtime: sim.New(),
		LogDir:   filepath.Join(s.plane.Dir, machine.Name, "logs"),
		Listener: s.network.Listen(netip.AddrPortFrom(machine.Address, controlplane.KubeletPort)), TLS: serving,
		Observe: func(action tap.Action) { s.recorder.Observe(tap.Record{Action: &action}) },
	}
	if machine.ControlPlane {
		s.hosts[machine.Name] = &process.Runtime{
			Bin: s.binDir(), Dir: s.plane.Dir, Env: s.componentEnv(machine), Hold: s.lock, Await: s.boot.await,
			Listen: func(line io.Reader) { tap.Receive(line, s.recorder.Observe) },
		}
		config.Taints = []v1.Taint{{Key: controlPlaneRole, Effect: v1.TaintEffectNoSchedule}}
		config.ManifestDir, config.HostRuntime = s.plane.ManifestDir(machine), s.hosts[machine.Name]
		config.IsHostPod = func(pod *v1.Pod) bool { return controlplane.IsBuiltIn(pod.Spec.Containers[0].Command) }
	}
	return config, nil
}
