package node

import (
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

// memoryMonitor evicts one pod at a time while the node is short of memory.
type memoryMonitor struct {
	agent     *Agent
	lastShort time.Time
}

func (m *memoryMonitor) check(ctx context.Context) (again time.Duration, _ error) {
	a := m.agent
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
	size := a.capacity()
	capacity := size.Memory().Value()
	available := eviction.Available(capacity, candidates)
	short := capacity > 0 && available < eviction.Threshold
	if short {
		m.lastShort = time.Now()
	}
	pressure := time.Since(m.lastShort) < eviction.TransitionPeriod
	a.setHealth(func(h *health) { h.memoryPressure = pressure })
	if short && !freeing {
		if victim := eviction.Victim(candidates); victim >= 0 {
			a.nodeEvent(v1.EventTypeWarning, "EvictionThresholdMet", "Attempting to reclaim memory")
			workers[victim].Evict(eviction.Message(candidates[victim], available))
		}
	}
	if pressure || available < capacity/2 {
		return alertInterval, nil
	}
	return monitorInterval, nil
}
