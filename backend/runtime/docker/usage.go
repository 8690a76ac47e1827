package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	containers "github.com/docker/docker/api/types/container"

	"controlplane.example/playground/backend/runtime"
)

// usageAge is how long a measurement of a node's containers serves.
const usageAge = 250 * time.Millisecond

type usages map[*container]runtime.Usage

// Usage measures all the node's containers together, since its caller is about to
// ask for the others, and an old engine makes each request wait for the next tick
// of a one-second timer.
func (c *container) Usage(ctx context.Context) (runtime.Usage, error) {
	if !c.running() {
		return runtime.Usage{}, errNotRunning
	}
	n := node{c.engine, c.sandbox.node}
	latest, _ := n.usage.LoadOrStore(n.name, new(shared[usages]))
	all, err := latest.(*shared[usages]).get(ctx, usageAge, n.measure)
	if used, measured := all[c]; measured || err != nil {
		return used, err
	}
	return c.measure(ctx)
}

// measure leaves out the containers for which it fails.
func (n node) measure() usages {
	ctx, cancel := context.WithTimeout(n.life, pingTimeout)
	defer cancel()
	var (
		requests sync.WaitGroup
		mu       sync.Mutex
		all      = usages{}
	)
	for _, s := range n.alive() {
		s.mu.Lock()
		for _, c := range s.containers {
			requests.Go(func() {
				if used, err := c.measure(ctx); err == nil {
					mu.Lock()
					defer mu.Unlock()
					all[c] = used
				}
			})
		}
		s.mu.Unlock()
	}
	requests.Wait()
	return all
}

func (c *container) measure(ctx context.Context) (runtime.Usage, error) {
	if !c.running() {
		return runtime.Usage{}, errNotRunning
	}
	response, err := c.engine.client.ContainerStatsOneShot(ctx, c.id)
	if err != nil {
		return runtime.Usage{}, plain(err)
	}
	defer func() { _ = response.Body.Close() }()
	var stats containers.StatsResponse
	if err := json.NewDecoder(response.Body).Decode(&stats); errors.Is(err, io.EOF) || (err == nil && stats.Read.IsZero()) {
		return runtime.Usage{}, errNotRunning
	} else if err != nil {
		return runtime.Usage{}, err
	}
	// The first name is cgroup v1's, and the second v2's.
	memory := stats.MemoryStats
	reclaimable := cmp.Or(memory.Stats["total_inactive_file"], memory.Stats["inactive_file"])
	return runtime.Usage{CPU: time.Duration(stats.CPUStats.CPUUsage.TotalUsage), Memory: int64(memory.Usage - min(reclaimable, memory.Usage))}, nil
}
