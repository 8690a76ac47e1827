package pod

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/node/podlog"
	"controlplane.example/playground/backend/runtime"
)

// view is what other goroutines may see of a worker.
type view struct {
	pod     *v1.Pod
	sandbox runtime.Sandbox
	running map[string]runtime.Container
	logs    map[string]podlog.Series
}

func (w *Worker) show(status *v1.PodStatus) {
	v := &view{pod: new(*w.pod), sandbox: w.sandbox, running: map[string]runtime.Container{}, logs: map[string]podlog.Series{}}
	v.pod.Status = *status
	for _, c := range w.containers {
		if c.run != nil {
			v.running[c.spec.Name] = c.run.Container
		}
		if c.unusedLog != nil {
			v.logs[c.spec.Name] = podlog.Series{Latest: c.logs.Previous}
		} else if c.logs != nil {
			v.logs[c.spec.Name] = *c.logs
		}
	}
	w.view.Store(v)
}

// Pod returns the pod with its current status. The caller must not change it.
func (w *Worker) Pod() *v1.Pod { return w.view.Load().pod }

// Sandbox is nil while the pod has none.
func (w *Worker) Sandbox() runtime.Sandbox { return w.view.Load().sandbox }

// Running returns the running containers by name. The caller must not change the map.
func (w *Worker) Running() map[string]runtime.Container { return w.view.Load().running }

// Log returns the log that kubectl logs would show, or the kubelet's reason why
// there is none. An empty name means the pod's first container.
func (w *Worker) Log(name string, previous bool) (*podlog.Log, error) {
	view := w.view.Load()
	pod := view.pod
	if name == "" && len(pod.Spec.Containers) > 0 {
		name = pod.Spec.Containers[0].Name
	}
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
