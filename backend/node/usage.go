package node

import (
	"cmp"
	"context"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"

	"controlplane.example/playground/backend/node/pod"
	"controlplane.example/playground/backend/runtime"
)

// PodUsage is what the running containers of one pod use.
type PodUsage struct {
	// Pod has its current status, and must not be changed.
	Pod        *v1.Pod
	Containers []ContainerUsage
}

// ContainerUsage is one run of a container. A new ID means that CPU began again at zero.
type ContainerUsage struct {
	Name, ID string
	runtime.Usage
}

// measuredAtOnce bounds the requests that one node has open with its runtime.
const measuredAtOnce = 4

// Usage measures the running containers, those of static pods too.
func (a *Agent) Usage(ctx context.Context) []PodUsage {
	return slices.SortedFunc(maps.Values(a.measure(ctx)), func(p, q PodUsage) int { return cmp.Compare(fullName(p.Pod), fullName(q.Pod)) })
}

// measure leaves out a container that cannot be measured, as one that has just exited.
func (a *Agent) measure(ctx context.Context) map[*pod.Worker]PodUsage {
	pods := a.managed()
	usage := make([]PodUsage, len(pods))
	workqueue.ParallelizeUntil(ctx, measuredAtOnce, len(pods), func(i int) {
		usage[i].Pod = pods[i].worker.Pod()
		running := pods[i].worker.Running()
		for _, name := range slices.Sorted(maps.Keys(running)) {
			if used, err := running[name].Usage(ctx); err == nil {
				usage[i].Containers = append(usage[i].Containers, ContainerUsage{name, running[name].ID(), used})
			}
		}
	})
	measured := map[*pod.Worker]PodUsage{}
	for i, m := range pods {
		if len(usage[i].Containers) > 0 {
			measured[m.worker] = usage[i]
		}
	}
	return measured
}
