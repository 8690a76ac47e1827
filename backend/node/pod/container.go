package pod

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/node/podlog"
	"controlplane.example/playground/backend/runtime"
)

// Reasons in a container's state.
const (
	reasonCreating     = "ContainerCreating"
	reasonInitializing = "PodInitializing"
	reasonCrashLoop    = "CrashLoopBackOff"
	reasonConfigError  = "CreateContainerConfigError"
	reasonCreateError  = "CreateContainerError"
	reasonStartError   = "StartError"
	reasonInvalidImage = "InvalidImageName"
	reasonInspectError = "ImageInspectError"
	reasonNeverPull    = "ErrImageNeverPull"
	reasonPullError    = "ErrImagePull"
	reasonPullBackOff  = "ImagePullBackOff"
)

type role int

const (
	roleInit role = iota
	roleSidecar
	roleApp
)

// container is one container of the spec, across all its runs.
type container struct {
	spec *v1.Container
	role role

	// run is nil while the container is not running.
	run *run
	// ended is the latest run that has ended, and endedBefore the one before it.
	ended, endedBefore *v1.ContainerStateTerminated
	// waiting says what keeps the next run from starting.
	waiting *v1.ContainerStateWaiting
	// image is that of the latest run.
	image    string
	restarts int32
	// again demands another run, whatever the restart policy.
	again bool

	crashes, pulls backOff
	// cleared is true once the back-off before the next run has passed.
	cleared bool
	attempt retry
	logs    *podlog.Series
	// unusedLog was opened for a run that the runtime has not created yet.
	unusedLog *podlog.Log
}

// run is a container that has started and not yet been seen to exit.
type run struct {
	runtime.Container
	id        string
	startedAt time.Time
	// started and ready are the verdicts of the startup and readiness probes.
	started, ready bool

	// probing lasts as long as the run, and guarding until it is told to stop.
	probing, guarding       context.Context
	endProbing, endGuarding context.CancelFunc
	// kill cuts the grace period short. It is nil until the run is told to stop.
	kill context.CancelFunc
}

// restoreContainer is the container as a reboot leaves one that had the given status.
func restoreContainer(spec *v1.Container, role role, was v1.ContainerStatus, now time.Time) *container {
	c := &container{spec: spec, role: role, image: was.Image, restarts: was.RestartCount}
	switch {
	case was.State.Running != nil:
		// This is how containerd reports a container whose exit it did not see.
		c.ended = &v1.ContainerStateTerminated{
			ExitCode: 255, Reason: "Unknown", ContainerID: was.ContainerID,
			StartedAt: was.State.Running.StartedAt, FinishedAt: metav1.NewTime(now),
		}
		c.endedBefore = was.LastTerminationState.Terminated
	case was.State.Terminated != nil:
		c.ended, c.endedBefore = was.State.Terminated, was.LastTerminationState.Terminated
	default:
		c.ended = was.LastTerminationState.Terminated
	}
	return c
}

// done reports whether the container has ended and will not run again.
func (c *container) done(pod *v1.PodSpec) bool {
	switch {
	case c.run != nil || c.ended == nil || c.again:
		return false
	case c.role == roleInit && c.ended.ExitCode == 0:
		return true
	}
	return !podutil.ContainerShouldRestart(*c.spec, *pod, c.ended.ExitCode)
}

func (c *container) succeeded() bool {
	return c.run == nil && c.ended != nil && c.ended.ExitCode == 0 && !c.again
}

// letsNextStart reports whether an init container has done its part.
func (c *container) letsNextStart() bool {
	if c.role == roleSidecar {
		return c.run != nil && c.run.started
	}
	return c.succeeded()
}

// status describes the container. idle is its reason while it waits for nothing
// but its turn.
func (c *container) status(idle string) v1.ContainerStatus {
	s := v1.ContainerStatus{Name: c.spec.Name, Image: c.spec.Image, RestartCount: c.restarts, Started: new(false)}
	if c.ended != nil {
		s.Image, s.ContainerID = c.image, c.ended.ContainerID
	}
	s.LastTerminationState.Terminated = c.ended
	switch {
	case c.run != nil:
		s.State.Running = &v1.ContainerStateRunning{StartedAt: metav1.NewTime(c.run.startedAt)}
		s.Image, s.ContainerID = c.image, c.run.id
		s.Started, s.Ready = new(c.run.started), c.run.ready && c.role != roleInit
	case c.waiting != nil:
		s.State.Waiting = c.waiting
	case c.ended != nil && !c.again:
		s.State.Terminated, s.LastTerminationState.Terminated = c.ended, c.endedBefore
		s.Ready = c.role == roleInit && c.succeeded()
	default:
		s.State.Waiting = &v1.ContainerStateWaiting{Reason: idle}
	}
	return s
}
