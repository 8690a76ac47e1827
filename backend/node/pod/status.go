package pod

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper/qos"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"
)

// state is all that a pod's status depends on.
type state struct {
	pod *v1.Pod
	// containers are in the order in which they start.
	containers []*container
	hostIP, ip netip.Addr
	startTime  metav1.Time
	hasSandbox bool
	// initialized is true once the init containers have let the others start.
	initialized bool
	// finished is true once nothing runs or will run.
	finished bool
	// reason and message are set when the node itself fails the pod.
	reason, message string
	// settled is the whole status of a pod that was rejected or came finished.
	settled *v1.PodStatus
}

func newState(pod *v1.Pod, hostIP netip.Addr, now time.Time) state {
	s := state{pod: pod, hostIP: hostIP, startTime: metav1.NewTime(now)}
	if pod.Status.StartTime != nil {
		s.startTime = *pod.Status.StartTime
	}
	if podutil.IsPodTerminal(pod) {
		s.settled = &pod.Status
	}
	if pod.Spec.HostNetwork {
		s.ip = hostIP
	} else if ip, err := netip.ParseAddr(pod.Status.PodIP); err == nil {
		s.ip = ip
	}
	for i := range pod.Spec.InitContainers {
		spec, role := &pod.Spec.InitContainers[i], roleInit
		if podutil.IsRestartableInitContainer(spec) {
			role = roleSidecar
		}
		was, _ := podutil.GetContainerStatus(pod.Status.InitContainerStatuses, spec.Name)
		s.containers = append(s.containers, restoreContainer(spec, role, was, now))
	}
	for i := range pod.Spec.Containers {
		spec := &pod.Spec.Containers[i]
		was, _ := podutil.GetContainerStatus(pod.Status.ContainerStatuses, spec.Name)
		s.containers = append(s.containers, restoreContainer(spec, roleApp, was, now))
	}
	if !s.over() && pod.Spec.RestartPolicy != v1.RestartPolicyNever {
		// A new sandbox is initialized anew.
		for _, c := range s.containers {
			c.again = c.role == roleInit && c.succeeded()
		}
	}
	return s
}

// adopt moves to a newer version of the pod. The API lets no container come or
// go, but it lets an image change, and that forgets the old image's failures.
func (s *state) adopt(pod *v1.Pod) {
	if pod == s.pod {
		return
	}
	s.pod = pod
	for spec := range podutil.ContainerIter(&pod.Spec, podutil.InitContainers|podutil.Containers) {
		c := s.container(spec.Name)
		if c == nil {
			continue
		}
		if spec.Image != c.spec.Image {
			c.crashes, c.pulls, c.attempt = backOff{}, backOff{}, retry{}
		}
		c.spec = spec
	}
}

func (s *state) container(name string) *container {
	for _, c := range s.containers {
		if c.spec.Name == name {
			return c
		}
	}
	return nil
}

// over reports whether the restart policies leave the pod nothing more to do.
func (s *state) over() bool {
	for _, c := range s.containers {
		switch done := c.done(&s.pod.Spec); {
		case c.role == roleInit && done && !c.succeeded():
			return true
		case c.role == roleApp && !done:
			return false
		}
	}
	return true
}

func (s *state) phase() v1.PodPhase {
	allRan, allSucceeded := true, true
	for _, c := range s.containers {
		if c.role == roleApp {
			allRan = allRan && (c.run != nil || c.ended != nil)
			allSucceeded = allSucceeded && c.succeeded()
		}
	}
	switch {
	case podutil.IsPodTerminal(s.pod):
		return s.pod.Status.Phase
	case s.finished && allSucceeded && s.reason == "":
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
	if podutil.IsPodPhaseTerminal(status.Phase) {
		status.Reason = cmp.Or(s.reason, s.pod.Status.Reason)
		status.Message = cmp.Or(s.message, s.pod.Status.Message)
	}
	if s.ip.IsValid() {
		status.PodIP, status.PodIPs = s.ip.String(), []v1.PodIP{{IP: s.ip.String()}}
	}
	idle := reasonCreating
	if len(s.pod.Spec.InitContainers) > 0 {
		idle = reasonInitializing
	}
	for _, c := range s.containers {
		if c.role == roleApp {
			status.ContainerStatuses = append(status.ContainerStatuses, c.status(idle))
		} else {
			status.InitContainerStatuses = append(status.InitContainerStatuses, c.status(idle))
		}
	}
	slices.SortFunc(status.ContainerStatuses, func(a, b v1.ContainerStatus) int { return cmp.Compare(a.Name, b.Name) })
	for _, c := range s.pod.Spec.EphemeralContainers {
		status.EphemeralContainerStatuses = append(status.EphemeralContainerStatuses, v1.ContainerStatus{
			Name: c.Name, Image: c.Image,
			State: v1.ContainerState{Waiting: &v1.ContainerStateWaiting{Reason: reasonCreateError, Message: noEphemeral}},
		})
	}

	containersReady := s.containersReady(status.Phase)
	status.Conditions = []v1.PodCondition{
		s.sandboxCondition().as(v1.PodReadyToStartContainers),
		s.initializedCondition(status.Phase).as(v1.PodInitialized),
		s.readyCondition(containersReady).as(v1.PodReady),
		containersReady.as(v1.ContainersReady),
		verdict{holds: true}.as(v1.PodScheduled),
	}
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
		case c.role != roleApp && !c.letsNextStart():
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
		if c.role != roleInit && (c.run == nil || !c.run.ready) {
			unready = append(unready, c.spec.Name)
		}
	}
	switch {
	case phase == v1.PodSucceeded:
		return verdict{reason: "PodCompleted"}
	case phase == v1.PodFailed:
		return verdict{reason: "PodFailed"}
	case len(unready) > 0:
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
