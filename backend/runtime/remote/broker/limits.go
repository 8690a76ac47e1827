package broker

import (
	"fmt"
	"sync"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker/confine"
	"controlplane.example/playground/backend/runtime/remote/call"
)

// Limits are those of one seat that an operator chooses.
type Limits struct {
	// Memory, in bytes, and MilliCPU bound the sums of its containers' limits.
	Memory, MilliCPU int64
	// Disk bounds the bytes that would go with its pods, and apart from them those of its stores.
	Disk int64
}

// DefaultLimits have room for 32 containers that name no limits.
var DefaultLimits = Limits{Memory: 32 * usualMemory, MilliCPU: 32 * usualMilliCPU, Disk: 1 << 30}

func (l Limits) check() error {
	if l.Memory < usualMemory || l.MilliCPU < usualMilliCPU || l.Disk < 1<<20 {
		return fmt.Errorf("a seat's pods need at least %d MiB of memory, %g CPUs and 1 MiB of disk", usualMemory>>20, usualMilliCPU/1000.0)
	}
	return nil
}

// One container's limits. The usual ones apply where its pod names none.
const (
	usualMemory, usualMilliCPU = 128 << 20, 250
	maxProcesses               = 128
)

// What one seat may have.
const (
	maxPods, maxContainers = 40, 60
	maxStores              = 32
	maxPulls               = 16
	// maxNodes is of one session, in which the engine keeps a little for each name.
	maxNodes = 256
	// maxProjected is the bytes of projected volumes, which the engine keeps in the server's memory.
	maxProjected = 32 << 20
	// maxFlows is of UDP from pods. Nothing says when one is over, so a new one ends the oldest.
	maxFlows = 64
)

// How fast one seat may go. Beyond these it waits.
const (
	bytesPerSecond            = 8 << 20
	packetsPerSecond          = 5000
	callsPerSecond, callBurst = 500, 2000
	workPerSecond, workBurst  = 100, 4000
)

// work is what a call costs the engine, roughly.
var work = map[call.Op]int{
	call.RunPod: 25, call.CreateContainer: 25, call.Pull: 25, call.RemoveStore: 10, call.Exec: 5, call.Attach: 5,
	call.WriteVolume: 1, call.Image: 1, call.Usage: 1,
}

// settle gives a container limits that the engine will apply as they are.
func settle(r runtime.Resources) runtime.Resources {
	within := func(n, least, usual, most int64) int64 {
		if n <= 0 {
			return usual
		}
		return min(max(n, least), most)
	}
	r.MemoryLimit = within(r.MemoryLimit, confine.MinMemory, usualMemory, confine.MaxMemory)
	r.MilliCPULimit = within(r.MilliCPULimit, confine.MinMilliCPU, usualMilliCPU, confine.MaxMilliCPU)
	r.MilliCPURequest = min(r.MilliCPURequest, r.MilliCPULimit)
	return r
}

// A budget is an amount that a seat's holdings share.
type budget struct {
	most int64
	// refusal takes the most, what is left and what is wanted, each divided by unit.
	refusal string
	unit    int64

	mu   sync.Mutex
	used int64
}

func count(most int64, what string) *budget {
	return &budget{most: most, refusal: "a seat on this server may have %[1]d " + what, unit: 1}
}

func amount(most, unit int64, symbol, what string) *budget {
	refusal := fmt.Sprintf("a seat on this server may have %%d%s of %s; %%d%[1]s is left, and this needs %%d%[1]s", symbol, what)
	return &budget{most: most, refusal: refusal, unit: unit}
}

// take owes a give, unless it fails.
func (b *budget) take(n int64) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if left := b.most - b.used; n > left {
		return fmt.Errorf(b.refusal, b.most/b.unit, left/b.unit, (n+b.unit-1)/b.unit)
	}
	b.used += n
	return nil
}

func (b *budget) give(n int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used -= n
}

// A charge is part of a budget.
type charge struct {
	*budget
	n int64
}

// takeAll takes all or nothing.
func takeAll(charges ...charge) (release func(), _ error) {
	giveAll := func(taken []charge) {
		for _, c := range taken {
			c.give(c.n)
		}
	}
	for i, c := range charges {
		if err := c.take(c.n); err != nil {
			giveAll(charges[:i])
			return nil, err
		}
	}
	return func() { giveAll(charges) }, nil
}

// names is a set of bounded size.
type names struct {
	most int
	what string

	mu  sync.Mutex
	has map[string]bool
}

func (n *names) add(name string) (added bool, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.has[name]:
		return false, nil
	case len(n.has) >= n.most:
		return false, fmt.Errorf("a seat on this server may have %d %s", n.most, n.what)
	case n.has == nil:
		n.has = map[string]bool{}
	}
	n.has[name] = true
	return true, nil
}

func (n *names) remove(name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.has, name)
}
