package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/node"
	"controlplane.example/playground/backend/picture"
	"controlplane.example/playground/backend/wire"
)

// checkTimeout is how long a component has to answer its health check.
const checkTimeout = 2 * time.Second

func (s *sandbox) status(ctx context.Context) wire.Status {
	status := wire.Status{Phase: wire.PhaseReady, Runtime: s.runtimeName(), Trace: s.recorder.Status(), Traffic: s.traffic.Totals(), Faults: s.faults.Active()}
	status.KubernetesVersion, status.EtcdVersion = controlplane.Versions()
	// Read first: the checks must not be older than a boot that they judge.
	waitingFor := s.boot.waitingFor()

	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	components := s.plane.Components()
	status.Components = make([]wire.Component, len(components))
	var checks sync.WaitGroup
	for i, c := range components {
		checks.Go(func() { status.Components[i] = s.componentStatus(ctx, c) })
	}
	if status.Topology = new(s.plane.Topology()); s.boot.ha != nil {
		s.readHolders(ctx)
	}
	if checks.Wait(); s.boot.ha != nil {
		s.boot.ha.describe(&status)
	}
	status.Nodes = nodeStatuses(s.recorder.Log.Objects())

	for _, c := range status.Components {
		// During start-up, only a process that has failed is a problem.
		if !c.Ready && (waitingFor == "" || c.Restarts > 0 || c.State == noManifest || c.State == badManifest) {
			status.Problem = cmp.Or(status.Problem, fmt.Sprintf("%s is not ready (%s): %s", c.Name, c.State, c.Message))
		}
	}
	for _, n := range status.Nodes {
		if !n.Ready && waitingFor == "" {
			status.Problem = cmp.Or(status.Problem, n.Name+" is not ready")
		}
	}
	for _, m := range s.fleet.all() {
		if waitingFor == "" && m.isRegistered() && !slices.ContainsFunc(status.Nodes, func(n wire.NodeStatus) bool { return n.Name == m.Name }) {
			status.Problem = cmp.Or(status.Problem, m.Name+" runs, but has no Node object until its agent restarts: playground break crash "+m.Name)
		}
	}
	switch {
	case status.Problem != "":
		status.Phase = wire.PhaseDegraded
	case waitingFor != "":
		status.Phase, status.Problem = wire.PhaseStarting, "waiting to "+waitingFor
	}
	return status
}

// The states of a component that has no pod.
const (
	noManifest  = "NoManifest"
	badManifest = "InvalidManifest"
)

// staticPod returns a component's pod, or else the error in its manifest, or neither.
func (s *sandbox) staticPod(c controlplane.Component) (found node.StaticPod) {
	for _, static := range s.fleet.get(c.Node.Name).agent.StaticPods() {
		switch {
		case static.Pod != nil && static.Pod.Name == c.PodName():
			return static
		case static.Err != nil && filepath.Base(static.File) == c.Program+".yaml":
			found.Err = fmt.Errorf("%s: %w", filepath.Base(static.File), static.Err)
		}
	}
	return found
}

func (s *sandbox) componentStatus(ctx context.Context, c controlplane.Component) wire.Component {
	status := wire.Component{Name: c.Name, Program: c.Program, Node: c.Node.Name, PID: s.pid(c)}
	switch static, outage := s.staticPod(c), s.fleet.get(c.Node.Name).outage(); {
	case outage != "" && status.PID == 0:
		// What the agent last knew is stale.
		status.State, status.Message = outage, "it cannot start while "+c.Node.Name+" is out of action"
	case static.Err != nil:
		status.State, status.Message = badManifest, static.Err.Error()
	case static.Pod == nil:
		status.State, status.Message = noManifest, "no manifest in "+s.plane.ManifestDir(c.Node)+" defines it"
	default:
		status.State = picture.PodStatus(static.Pod)
		status.Restarts, status.Message = containerHistory(static.Pod)
		if status.PID != 0 {
			var err error
			if status.Member, err = s.checks[c.Name](ctx); err != nil {
				status.Message = err.Error()
			} else {
				status.Ready, status.Message = true, ""
			}
		}
	}
	return status
}

func containerHistory(pod *v1.Pod) (restarts int, message string) {
	message = "it has not started yet"
	for _, container := range pod.Status.ContainerStatuses {
		restarts += int(container.RestartCount)
		if ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated); ended != nil {
			message = fmt.Sprintf("it exited with code %d", ended.ExitCode)
		}
	}
	return restarts, message
}

func nodeStatuses(objects []*wire.Object) []wire.NodeStatus {
	pods := map[string]int{}
	for _, o := range objects {
		if o.Pod != nil {
			pods[o.Pod.Node]++
		}
	}
	var nodes []wire.NodeStatus
	for _, o := range objects {
		if o.Node != nil {
			nodes = append(nodes, wire.NodeStatus{Name: o.Name, Ready: o.Node.Ready, Zone: o.Node.Zone, Pods: pods[o.Name]})
		}
	}
	return nodes
}
