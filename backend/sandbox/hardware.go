package sandbox

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/node"
	"controlplane.example/playground/backend/podnet"
	"controlplane.example/playground/backend/runtime/cri"
	"controlplane.example/playground/backend/runtime/process"
)

// lastWords is how long a machine that is being removed tries to tell the API server.
const lastWords = 3 * time.Second

// hardware is what a node keeps from one boot to the next. It changes under the
// fleet's lock changing.
type hardware struct {
	controlplane.Node
	// host runs the control plane's processes. A worker has none.
	host     *process.Runtime
	capacity v1.ResourceList
	troubles latest.Value[troubles]
	unplug   func()
}

// troubles has a place of its own for each fault, so that they combine and heal in any order.
type troubles struct {
	switchedOff, zoneOff, dismantled bool
	isolated                         bool
	agent                            node.Troubles
	runtime                          cri.Troubles
	network                          podnet.Troubles
}

func (t troubles) isOff() bool { return t.switchedOff || t.zoneOff }

func (h *hardware) currentTroubles() troubles {
	t, _ := h.troubles.Get()
	return t
}

// outage says why the agent does nothing, and is empty while it runs.
func (h *hardware) outage() string {
	switch t := h.currentTroubles(); {
	case t.isOff():
		return "PoweredOff"
	case t.agent.Stopped:
		return "AgentStopped"
	case t.agent.Frozen:
		return "AgentFrozen"
	}
	return ""
}

// answers reports whether the agent can talk to the rest of the cluster.
func (h *hardware) answers() bool { return h.outage() == "" && !h.currentTroubles().isolated }

// powerOn adds a machine to the fleet. In a zone that has no power it stays off.
func (s *sandbox) powerOn(n controlplane.Node, capacity v1.ResourceList) error {
	s.fleet.changing.Lock()
	defer s.fleet.changing.Unlock()
	h := &hardware{Node: n, capacity: capacity}
	h.troubles.Set(troubles{zoneOff: s.fleet.isDark(n.Zone)})
	if n.ControlPlane {
		h.host = s.hostRuntime(n)
	}
	h.unplug = s.network.AddNode(podnet.Node{Name: n.Name, Address: n.Address, Pods: n.PodCIDR, Worker: !n.ControlPlane})
	_, err := s.bootMachine(h, nil)
	if err != nil {
		h.unplug()
	}
	return err
}

// afflict passes a machine's troubles on to its parts. The network goes first, so
// that nothing can say goodbye.
func (s *sandbox) afflict(m *machine) {
	t := m.currentTroubles()
	t.network.Cut, t.agent.Cut = t.isolated || t.isOff(), t.isolated || t.isOff()
	if t.agent.Stopped {
		t.network.Closed = controlplane.KubeletPort
	}
	s.network.SetTroubles(m.Address, t.network)
	m.agent.SetTroubles(t.agent)
	m.containers.SetTroubles(t.runtime)
	if m.processes != nil {
		// The control plane's pods need no pull and no network of their own.
		m.processes.SetTroubles(cri.Troubles{Hung: t.runtime.Hung})
	}
	if t.isOff() {
		m.end(cri.ErrPowerCut)
	}
}

// setTroubles changes what is wrong with a machine, and boots it if it has power
// again. The caller holds the fleet's lock changing.
func (s *sandbox) setTroubles(m *machine, t troubles) error {
	before := m.currentTroubles()
	if before.dismantled {
		return nil
	}
	m.troubles.Set(t)
	if !before.isOff() || t.isOff() {
		s.afflict(m)
		return nil
	}
	_, err := s.bootMachine(m.hardware, m)
	if err != nil {
		m.troubles.Set(before)
	}
	return err
}

// withMachine calls change under the fleet's lock changing, unless the machine has gone.
func (s *sandbox) withMachine(name string, change func(*machine) error) error {
	s.fleet.changing.Lock()
	defer s.fleet.changing.Unlock()
	if m := s.fleet.get(name); m != nil {
		return change(m)
	}
	return nil
}

// dismantle ends a machine for good, and its faults with it. Its Node is the cloud
// controller's to delete.
func (s *sandbox) dismantle(ctx context.Context, name string) {
	var last *machine
	_ = s.withMachine(name, func(m *machine) error {
		last = m
		m.troubles.Update(func(t *troubles) { t.dismantled = true })
		return nil
	})
	if last == nil {
		return
	}
	standing, _ := s.faults.Standing.Get()
	for _, f := range standing {
		if f.Target != name {
			continue
		}
		if _, err := s.faults.Heal(ctx, f); err != nil {
			klog.ErrorS(err, "Cannot end the fault of a machine that is being removed", "node", name)
		}
	}
	last.end(nil)
	<-last.stopped
	last.unplug()
	s.fleet.set(name, nil)
	if !last.answers() {
		return
	}
	if err := s.reportShutdown(ctx, name); err != nil {
		klog.ErrorS(err, "The node will be found missing after its grace period", "node", name)
	}
}

// reportShutdown posts what a kubelet does when its machine shuts down in order.
func (s *sandbox) reportShutdown(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, lastWords)
	defer cancel()
	client, err := kubernetes.NewForConfig(s.plane.REST(name))
	if err != nil {
		return err
	}
	_, err = client.CoreV1().Nodes().PatchStatus(ctx, name, fmt.Appendf(nil,
		`{"status":{"conditions":[{"type":"Ready","status":"False","reason":"KubeletNotReady","message":"node is shutting down","lastTransitionTime":%q}]}}`,
		metav1.Now().UTC().Format(time.RFC3339)))
	return err
}
