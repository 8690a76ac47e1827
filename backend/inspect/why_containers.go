package inspect

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// waitingReasons words what a kubelet means by each reason. Each follows a container's name.
var waitingReasons = map[string]string{
	"ErrImagePull":               "cannot start, because its image cannot be pulled.",
	"ImagePullBackOff":           "cannot start, because its image cannot be pulled. The kubelet waits longer before each new try.",
	"ErrImageNeverPull":          "cannot start: its image is not on the node, and its pull policy is Never.",
	"InvalidImageName":           "cannot start, because its image name is not valid.",
	"CreateContainerConfigError": "cannot be created, because something that it refers to is missing or not allowed.",
	"CreateContainerError":       "cannot be created by the runtime.",
	"RunContainerError":          "was created, and the runtime cannot start it.",
	"CrashLoopBackOff":           "keeps exiting. The kubelet waits longer before each restart.",
}

func (q *inquiry) containers() string {
	status := q.pod.Status
	if len(status.ContainerStatuses) == 0 {
		q.note("status.containerStatuses", "empty")
		return fmt.Sprintf("It is bound to %s, whose kubelet has not reported on it yet.", q.pod.Spec.NodeName)
	}
	for i, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if !c.Ready {
			return q.container(c, i < len(status.InitContainerStatuses))
		}
	}
	return ""
}

func (q *inquiry) container(c v1.ContainerStatus, init bool) string {
	name := "Container " + c.Name
	if init {
		name = "Init container " + c.Name
	}
	logs := q.kubectl("logs") + " -c " + c.Name
	if ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); ended != nil && c.State.Running == nil {
		q.noteExit(c.Name, ended)
		q.note("restartCount", "%d", c.RestartCount)
		q.noteEvent("Unhealthy")
		if q.try = logs; ended.Reason == "OOMKilled" {
			return name + " used more memory than its limit, and was killed."
		} else if c.State.Terminated != nil {
			return name + " has exited."
		}
	}
	if waiting := c.State.Waiting; waiting != nil {
		q.note("Waiting: "+waiting.Reason, "%s", cmp.Or(waiting.Message, name))
		if meaning, ok := waitingReasons[waiting.Reason]; ok {
			q.noteEvent("Failed")
			return name + " " + meaning
		}
		return q.settingUp()
	}
	q.note(name, "running, not ready")
	q.noteEvent("Unhealthy")
	switch q.try = logs; {
	case !ptr.Deref(c.Started, true):
		return name + " runs, and has not passed its startup probe."
	case init:
		return name + " still runs, and the other containers wait for it."
	}
	return name + " runs, and has not passed its readiness probe, so Services send it nothing."
}

// settingUp tells the steps before a container apart, which only Events do.
func (q *inquiry) settingUp() string {
	switch q.noteEvent("FailedMount", "FailedCreatePodSandBox", "NetworkNotReady", "Pulling") {
	case "FailedMount":
		return "The kubelet cannot mount one of its volumes."
	case "FailedCreatePodSandBox", "NetworkNotReady":
		return "The kubelet cannot make its sandbox and network."
	case "Pulling":
		return "The kubelet is pulling an image."
	}
	return "The kubelet is setting it up: volumes, then the sandbox and network, then images."
}

func (q *inquiry) noteExit(name string, ended *v1.ContainerStateTerminated) {
	if ended != nil {
		q.note("Container "+name, "exited with code %d (%s)", ended.ExitCode, ended.Reason)
	}
}

// noteEvent notes the latest Event with one of these reasons, and returns its reason.
func (q *inquiry) noteEvent(reasons ...string) string {
	for _, e := range slices.Backward(q.events) {
		if q.present && slices.Contains(reasons, e.Reason) {
			q.note("Event "+e.Reason, "%s", e.Message)
			return e.Reason
		}
	}
	return ""
}
