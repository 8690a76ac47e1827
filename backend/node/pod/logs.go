package pod

import (
	"cmp"
	"fmt"
	"slices"

	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/node/podlog"
)

// Log returns the log that kubectl logs would show, or the kubelet's reason why
// there is none. An empty name means the pod's first container.
func (w *Worker) Log(name string, previous bool) (*podlog.Log, error) {
	view := w.view.Load()
	pod := view.pod
	name = cmp.Or(name, pod.Spec.Containers[0].Name)
	all := slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses, pod.Status.EphemeralContainerStatuses)
	status, found := podutil.GetContainerStatus(all, name)
	if !found {
		return nil, fmt.Errorf("container %q in pod %q is not available", name, pod.Name)
	}
	logs, waiting := view.logs[name], status.State.Waiting
	ranBefore := status.LastTerminationState.Terminated != nil

	log := logs.Latest
	switch {
	// While a container waits to restart, its latest run is also its previous one.
	case previous && waiting == nil:
		log = logs.Previous
	case !previous && waiting != nil && !ranBefore:
		why := waiting.Reason
		switch why {
		case reasonPullError:
			why = "image can't be pulled"
		case reasonPullBackOff:
			why = "trying and failing to pull image"
		}
		return nil, fmt.Errorf("container %q in pod %q is waiting to start: %s", name, pod.Name, why)
	}
	switch {
	case log != nil:
		return log, nil
	case previous && !ranBefore:
		return nil, fmt.Errorf("previous terminated container %q in pod %q not found", name, pod.Name)
	case status.ContainerID == "":
		return nil, fmt.Errorf("container %q in pod %q is terminated", name, pod.Name)
	}
	return nil, fmt.Errorf("the log of container %q in pod %q was not kept when the node restarted", name, pod.Name)
}
