package node

import (
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/node/eviction"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// health is what the node's conditions depend on. Its zero value is a healthy node.
type health struct {
	memoryPressure, diskPressure bool
	runtimeProblem, plegProblem  string
}

// notReady is the message of a Ready condition that is false, or else empty.
func (h health) notReady() string {
	if h.runtimeProblem != "" && h.plegProblem != "" {
		return fmt.Sprintf("[%s, %s]", h.runtimeProblem, h.plegProblem)
	}
	return h.runtimeProblem + h.plegProblem
}

// nodeCondition comes with the event for reaching it.
type nodeCondition struct {
	v1.NodeCondition
	event string
}

func (h health) conditions() []nodeCondition {
	of := func(kind v1.NodeConditionType, status v1.ConditionStatus, reason, message, event string) nodeCondition {
		return nodeCondition{v1.NodeCondition{Type: kind, Status: status, Reason: reason, Message: message}, event}
	}
	memory := of(v1.NodeMemoryPressure, v1.ConditionFalse, "KubeletHasSufficientMemory", "kubelet has sufficient memory available", "NodeHasSufficientMemory")
	if h.memoryPressure {
		memory = of(v1.NodeMemoryPressure, v1.ConditionTrue, "KubeletHasInsufficientMemory", "kubelet has insufficient memory available", "NodeHasInsufficientMemory")
	}
	disk := of(v1.NodeDiskPressure, v1.ConditionFalse, "KubeletHasNoDiskPressure", "kubelet has no disk pressure", "NodeHasNoDiskPressure")
	if h.diskPressure {
		disk = of(v1.NodeDiskPressure, v1.ConditionTrue, "KubeletHasDiskPressure", "kubelet has disk pressure", "NodeHasDiskPressure")
	}
	ready := of(v1.NodeReady, v1.ConditionTrue, "KubeletReady", "kubelet is posting ready status", "NodeReady")
	if h.notReady() != "" {
		ready = of(v1.NodeReady, v1.ConditionFalse, "KubeletNotReady", h.notReady(), "NodeNotReady")
	}
	return []nodeCondition{
		memory,
		disk,
		of(v1.NodePIDPressure, v1.ConditionFalse, "KubeletHasSufficientPID", "kubelet has sufficient PID available", "NodeHasSufficientPID"),
		ready,
	}
}

func (a *Agent) currentHealth() health {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.health
}

func (a *Agent) setHealth(change func(*health)) {
	a.mu.Lock()
	before := a.health
	change(&a.health)
	after := a.health
	a.mu.Unlock()
	if after == before {
		return
	}
	a.nodeChanged.raise()
	event := wire.Event{
		Time: time.Now(), Stage: wire.StageKubelet, Actor: a.cfg.Name, Component: a.cfg.Name,
		Outcome: wire.OutcomeOK, Object: &wire.ObjectRef{Kind: "Node", Name: a.cfg.Name},
	}
	var what string
	switch {
	case after.runtimeProblem != before.runtimeProblem && after.runtimeProblem != "":
		event.Outcome, event.Message = wire.OutcomeFailed, after.runtimeProblem
		what = fmt.Sprintf("has not reached its container runtime for %s (30s in production), and reports NotReady", runtimePatience)
	case after.plegProblem != before.plegProblem && after.plegProblem != "":
		event.Outcome, event.Message = wire.OutcomeFailed, after.plegProblem
		what = fmt.Sprintf("has waited %s (3m0s in production) for its container runtime to list the containers, and reports NotReady", PLEGThreshold)
	case after.notReady() != before.notReady():
		what = "reaches its container runtime again, and reports Ready"
	case after.diskPressure && !before.diskPressure:
		event.Outcome, event.Message = wire.OutcomeFailed, "kubelet has disk pressure"
		what = "finds the node short of disk space, and reports DiskPressure"
	case after.diskPressure != before.diskPressure:
		what = fmt.Sprintf("has had enough disk space for %s (5m0s in production), and clears DiskPressure", eviction.TransitionPeriod)
	case after.memoryPressure:
		event.Outcome, event.Message = wire.OutcomeFailed, "kubelet has insufficient memory available"
		what = "finds the node short of memory, and reports MemoryPressure"
	default:
		what = fmt.Sprintf("has had enough memory for %s (5m0s in production), and clears MemoryPressure", eviction.TransitionPeriod)
	}
	event.Summary = fmt.Sprintf("The kubelet on %s %s.", a.cfg.Name, what)
	a.cfg.Observe(tap.Action{Event: event})
}
