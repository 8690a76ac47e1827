package node

import (
	"cmp"
	"context"
	"time"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/node/eviction"
	"controlplane.example/playground/backend/node/pod"
)

// Memory is measured as often as by the kubelet, and more often once half is used.
const (
	monitorInterval = 10 * time.Second
	alertInterval   = time.Second
)

// pressureMonitor evicts one pod at a time while the node is short of memory or disk.
type pressureMonitor struct {
	agent                 *Agent
	lastShort, lastFilled time.Time
}

func (m *pressureMonitor) check(ctx context.Context) (again time.Duration, _ error) {
	a := m.agent
	if a.shared.Halt.IsShut() {
		return 0, nil
	}
	var workers []*pod.Worker
	var candidates []eviction.Candidate
	freeing := false
	for worker, usage := range a.measure(ctx) {
		candidate := eviction.Candidate{Pod: usage.Pod, Memory: map[string]int64{}}
		for _, c := range usage.Containers {
			candidate.Memory[c.Name] = c.Memory
		}
		workers, candidates = append(workers, worker), append(candidates, candidate)
		freeing = freeing || worker.Failing()
	}
	size, troubles := a.capacity(), a.currentTroubles()
	capacity := size.Memory().Value()
	available := eviction.Available(min(capacity, cmp.Or(troubles.MemoryLeft, capacity)), candidates)
	short := capacity > 0 && available < eviction.Threshold
	if short {
		m.lastShort = time.Now()
	}
	if troubles.DiskFull {
		m.lastFilled = time.Now()
	}
	memory, disk := time.Since(m.lastShort) < eviction.TransitionPeriod, time.Since(m.lastFilled) < eviction.TransitionPeriod
	a.setHealth(func(h *health) { h.memoryPressure = memory })
	a.setHealth(func(h *health) { h.diskPressure = disk })

	evict := func(resource v1.ResourceName, victim int, message func() string) {
		if victim >= 0 {
			a.nodeEvent(v1.EventTypeWarning, "EvictionThresholdMet", "Attempting to reclaim "+string(resource))
			workers[victim].Evict(resource, message())
		}
	}
	switch {
	case freeing:
	case short:
		victim := eviction.Victim(candidates)
		evict(v1.ResourceMemory, victim, func() string { return eviction.Message(candidates[victim], available) })
	case troubles.DiskFull:
		evict(v1.ResourceEphemeralStorage, eviction.DiskVictim(candidates), func() string { return eviction.DiskMessage(size.StorageEphemeral().Value()) })
	}
	if memory || disk || available < capacity/2 {
		return alertInterval, nil
	}
	return monitorInterval, nil
}
