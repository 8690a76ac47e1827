package pod

import (
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/node/podlog"
	"controlplane.example/playground/backend/runtime"
)

// Reasons in a container's state.
const (
	reasonCreating      = "ContainerCreating"
	reasonInitializing  = "PodInitializing"
	reasonCrashLoop     = "CrashLoopBackOff"
	reasonConfigError   = "CreateContainerConfigError"
	reasonCreateError   = "CreateContainerError"
	reasonStartError    = "StartError"
	reasonRunError      = "RunContainerError"
	reasonHookError     = "PostStartHookError"
	reasonRestartingAll = "RestartingAllContainers"
	reasonInvalidImage  = "InvalidImageName"
	reasonInspectError  = "ImageInspectError"
	reasonNeverPull     = "ErrImageNeverPull"
	reasonPullError     = "ErrImagePull"
	reasonPullBackOff   = "ImagePullBackOff"
)

// role is in the order of a pod's containers.
type role int

const (
	roleInit role = iota
	roleSidecar
	roleApp
	roleEphemeral
)

// container is one container of the spec, across all its runs.
type container struct {
	spec *v1.Container
	role role
	// target is the container whose processes an ephemeral one sees.
	target string

	// run is nil while the container is not running.
	run *run
	// ended is the latest run that has ended, and endedBefore the one before it.
	ended, endedBefore *v1.ContainerStateTerminated
	// waiting says what keeps the next run from starting.
	waiting *v1.ContainerStateWaiting
	// image, imageID and resources are those of the latest run.
	image, imageID string
	resources      v1.ResourceRequirements
	restarts       int32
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
	log       *podlog.Log
	startedAt time.Time
	// creating is true until the postStart hook has succeeded, and failure is set if it failed.
	creating bool
	failure  *v1.ContainerStateWaiting
	// started and ready are the verdicts of the startup and readiness probes.
	started, ready bool

	// alive lasts as long as the run, and guarding until it is told to stop.
	alive, guarding   context.Context
	died, endGuarding context.CancelFunc
	// stop is nil until then.
	stop *stopping
}

// restoreContainer is the container as a reboot leaves one that had the given status.
func restoreContainer(spec *v1.Container, role role, was v1.ContainerStatus, now time.Time) *container {
	c := &container{spec: spec, role: role, image: was.Image, imageID: was.ImageID, resources: spec.Resources, restarts: was.RestartCount}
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
	case c.role == roleEphemeral || c.role == roleInit && c.ended.ExitCode == 0:
		return true
	}
	return !podutil.ContainerShouldRestart(*c.spec, *pod, c.ended.ExitCode)
}

func (c *container) restartsOnFailure(pod *v1.PodSpec) bool {
	return c.role != roleEphemeral && podutil.ContainerShouldRestart(*c.spec, *pod, 137)
}

// hasRun is false for a first run that is still being created.
func (c *container) hasRun() bool { return c.ended != nil || c.run != nil && !c.run.creating }

// resizeRestarts reports whether a resource has changed whose policy is a restart.
func (c *container) resizeRestarts() bool {
	return slices.ContainsFunc(c.spec.ResizePolicy, func(p v1.ContainerResizePolicy) bool {
		name, has, wants := p.ResourceName, c.resources, c.spec.Resources
		return p.RestartPolicy == v1.RestartContainer && (!has.Requests[name].Equal(wants.Requests[name]) || !has.Limits[name].Equal(wants.Limits[name]))
	})
}

// limitsPending reports whether c runs with other limits than its spec now has.
func (c *container) limitsPending() bool {
	return c.run != nil && !equality.Semantic.DeepEqual(c.resources.Limits, c.spec.Resources.Limits)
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
		s.Image, s.ImageID, s.ContainerID = c.image, c.imageID, c.ended.ContainerID
	}
	s.LastTerminationState.Terminated = c.ended
	switch {
	case c.run != nil && c.run.creating:
		s.State.Waiting = &v1.ContainerStateWaiting{Reason: idle}
	case c.run != nil:
		s.State.Running = &v1.ContainerStateRunning{StartedAt: metav1.NewTime(c.run.startedAt)}
		s.Image, s.ImageID, s.ContainerID = c.image, c.imageID, c.run.id
		s.Started, s.Ready = new(c.run.started), c.run.ready && c.role != roleInit
	case c.waiting != nil:
		s.State.Waiting = c.waiting
	case c.ended != nil && !c.again:
		s.State.Terminated, s.LastTerminationState.Terminated = c.ended, c.endedBefore
		s.Ready = c.role == roleInit && c.succeeded()
	default:
		s.State.Waiting = &v1.ContainerStateWaiting{Reason: idle}
	}
	if c.role == roleEphemeral {
		s.Started, s.Ready = nil, false
	} else if s.AllocatedResources = c.spec.Resources.Requests; c.hasRun() {
		s.Resources = new(c.resources)
	}
	for _, m := range c.spec.VolumeMounts {
		mount := v1.VolumeMountStatus{Name: m.Name, MountPath: m.MountPath, ReadOnly: m.ReadOnly}
		if m.ReadOnly {
			mount.RecursiveReadOnly = new(v1.RecursiveReadOnlyDisabled)
		}
		s.VolumeMounts = append(s.VolumeMounts, mount)
	}
	return s
}
