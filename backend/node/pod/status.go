package pod

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper/qos"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"

	"controlplane.example/playground/backend/node/eviction"
)

func (s *state) phase() v1.PodPhase {
	allRan, allSucceeded := len(s.pod.Spec.Containers) > 0, true
	for _, c := range s.containers {
		if c.role == roleApp {
			allRan = allRan && c.hasRun()
			allSucceeded = allSucceeded && c.succeeded()
		}
	}
	switch {
	case podutil.IsPodTerminal(s.pod):
		return s.pod.Status.Phase
	case s.finished && allSucceeded && s.failure == nil:
		return v1.PodSucceeded
	case s.finished:
		return v1.PodFailed
	case allRan:
		return v1.PodRunning
	}
	return v1.PodPending
}

// status holds only the conditions that a kubelet owns. Those that have not
// changed keep their transition times from before.
func (s *state) status(before *v1.PodStatus, now time.Time) *v1.PodStatus {
	if s.settled != nil {
		return s.settled
	}
	status := &v1.PodStatus{
		ObservedGeneration: s.pod.Generation,
		Phase:              s.phase(),
		HostIP:             s.hostIP.String(),
		HostIPs:            []v1.HostIP{{IP: s.hostIP.String()}},
		StartTime:          new(s.startTime),
		QOSClass:           qos.GetPodQOS(s.pod),
	}
	switch {
	case s.finished && s.failure != nil:
		status.Reason, status.Message = s.failure.reason, s.failure.message
	case podutil.IsPodTerminal(s.pod):
		status.Reason, status.Message = s.pod.Status.Reason, s.pod.Status.Message
	case s.refusal != nil && !s.finished && !s.anyRuns():
		status.Reason, status.Message = reasonConfigError, s.refusal.Error()
	}
	if s.ip.IsValid() {
		status.PodIP, status.PodIPs = s.ip.String(), []v1.PodIP{{IP: s.ip.String()}}
	}
	idle := reasonCreating
	if len(s.pod.Spec.InitContainers) > 0 {
		idle = reasonInitializing
	}
	if s.restartingAll {
		idle = reasonRestartingAll
	}
	for _, c := range s.containers {
		switch c.role {
		case roleApp:
			status.ContainerStatuses = append(status.ContainerStatuses, c.status(idle))
		case roleEphemeral:
			status.EphemeralContainerStatuses = append(status.EphemeralContainerStatuses, c.status(reasonCreating))
		default:
			status.InitContainerStatuses = append(status.InitContainerStatuses, c.status(idle))
		}
	}
	for _, list := range [][]v1.ContainerStatus{status.ContainerStatuses, status.EphemeralContainerStatuses} {
		slices.SortFunc(list, func(a, b v1.ContainerStatus) int { return cmp.Compare(a.Name, b.Name) })
	}

	containersReady := s.containersReady(status.Phase)
	status.Conditions = []v1.PodCondition{
		s.sandboxCondition().as(v1.PodReadyToStartContainers),
		s.initializedCondition(status.Phase).as(v1.PodInitialized),
		s.readyCondition(containersReady).as(v1.PodReady),
		containersReady.as(v1.ContainersReady),
		verdict{holds: true}.as(v1.PodScheduled),
	}
	status.Conditions = append(status.Conditions, s.occasionalConditions()...)
	for i := range status.Conditions {
		c := &status.Conditions[i]
		c.ObservedGeneration, c.LastTransitionTime = s.pod.Generation, metav1.NewTime(now)
		if _, old := podutil.GetPodCondition(before, c.Type); old != nil && old.Status == c.Status {
			c.LastTransitionTime = old.LastTransitionTime
		}
	}
	return status
}

// verdict is a condition without its type and times.
type verdict struct {
	holds           bool
	reason, message string
}

func (v verdict) as(kind v1.PodConditionType) v1.PodCondition {
	c := v1.PodCondition{Type: kind, Status: v1.ConditionFalse, Reason: v.reason, Message: v.message}
	if v.holds {
		c.Status = v1.ConditionTrue
	}
	return c
}

// occasionalConditions are the ones that most pods never have.
func (s *state) occasionalConditions() (conditions []v1.PodCondition) {
	if s.finished && s.failure != nil && s.failure.reason == eviction.Reason {
		conditions = append(conditions, verdict{true, v1.PodReasonTerminationByKubelet, s.failure.message}.as(v1.DisruptionTarget))
	}
	if s.restartingAll {
		conditions = append(conditions, verdict{true, "RestartAllContainersStarted", "container exited with restart policy rule"}.as(v1.AllContainersRestarting))
	} else if podutil.AllContainersCouldRestart(&s.pod.Spec) {
		conditions = append(conditions, verdict{}.as(v1.AllContainersRestarting))
	}
	if i := slices.IndexFunc(s.containers, (*container).limitsPending); i >= 0 {
		resizing := verdict{holds: true}
		if c := s.containers[i]; c.run.stop == nil {
			resizing.reason = v1.PodReasonError
			resizing.message = fmt.Sprintf("the playground's nodes change the limits of container %s only when it restarts, as resizePolicy RestartContainer would make it", c.spec.Name)
		}
		conditions = append(conditions, resizing.as(v1.PodResizeInProgress))
	}
	return conditions
}

func (s *state) sandboxCondition() verdict {
	if s.hasSandbox {
		return verdict{holds: true}
	}
	return verdict{reason: kubetypes.PodSandboxNotReadyReason}
}

func (s *state) initializedCondition(phase v1.PodPhase) verdict {
	if phase == v1.PodSucceeded {
		return verdict{holds: true, reason: "PodCompleted"}
	}
	var incomplete []string
	for _, c := range s.containers {
		switch {
		case c.role < roleApp && !c.letsNextStart():
			incomplete = append(incomplete, c.spec.Name)
		case c.role == roleApp && (c.run != nil || c.ended != nil):
			return verdict{holds: true}
		}
	}
	if s.initialized || len(incomplete) == 0 {
		return verdict{holds: true}
	}
	return verdict{reason: "ContainersNotInitialized", message: fmt.Sprintf("containers with incomplete status: %s", incomplete)}
}

func (s *state) containersReady(phase v1.PodPhase) verdict {
	var unready []string
	for _, c := range s.containers {
		if (c.role == roleApp || c.role == roleSidecar) && (c.run == nil || !c.run.ready) {
			unready = append(unready, c.spec.Name)
		}
	}
	switch {
	case phase == v1.PodSucceeded:
		return verdict{reason: "PodCompleted"}
	case phase == v1.PodFailed:
		return verdict{reason: "PodFailed"}
	case len(unready) > 0 || len(s.pod.Spec.Containers) == 0:
		return verdict{reason: "ContainersNotReady", message: fmt.Sprintf("containers with unready status: %s", unready)}
	}
	return verdict{holds: true}
}

func (s *state) readyCondition(containersReady verdict) verdict {
	if !containersReady.holds {
		return containersReady
	}
	var closed []string
	for _, gate := range s.pod.Spec.ReadinessGates {
		switch _, c := podutil.GetPodCondition(&s.pod.Status, gate.ConditionType); {
		case c == nil:
			closed = append(closed, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		case c.Status != v1.ConditionTrue:
			closed = append(closed, fmt.Sprintf("the status of pod readiness gate %q is not \"True\", but %v", gate.ConditionType, c.Status))
		}
	}
	if len(closed) > 0 {
		return verdict{reason: "ReadinessGatesNotReady", message: strings.Join(closed, ", ")}
	}
	return verdict{holds: true}
}
