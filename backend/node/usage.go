package node

import (
	"context"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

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

// Usage measures the running containers, those of static pods too.
func (a *Agent) Usage(ctx context.Context) []PodUsage {
	a.mu.Lock()
	pods := slices.Collect(maps.Values(a.pods))
	a.mu.Unlock()
	var all []PodUsage
	for _, m := range pods {
		usage := PodUsage{Pod: m.worker.Pod()}
		for name, c := range m.worker.Running() {
			if used, err := c.Usage(ctx); err == nil {
				usage.Containers = append(usage.Containers, ContainerUsage{name, c.ID(), used})
			}
		}
		if len(usage.Containers) > 0 {
			all = append(all, usage)
		}
	}
	return all
}

// Resize changes the node's capacity.
func (a *Agent) Resize(capacity v1.ResourceList) {
	a.size.Store(new(capacity.DeepCopy()))
	a.nodeChanged.raise()
	a.podsChanged.raise()
}

func (a *Agent) capacity() v1.ResourceList { return *a.size.Load() }
