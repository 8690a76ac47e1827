// Package proc gives simulated containers what a kernel would: processes, signals,
// pipes, open files, and the accounting of processor time and memory.
//
// A [Process] is a goroutine that runs a [Program]. A [Group] is the processes of
// one container, a [Namespace] numbers them, and a [Machine] bounds all groups
// together. Nothing can stop a goroutine from outside, so a program owes this: it
// blocks only in methods of its process or on its context, and calls
// [Process.Step] in every loop that does neither.
package proc

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/socket"
)

// The bounds on what programs really take from the host.
const (
	// MaxProcesses is for one group. Beyond it, a fork fails.
	MaxProcesses        = 256
	maxMachineProcesses = 16384
	// MaxHeap is what one group may hold through [Process.Allocate].
	MaxHeap        = 64 << 20
	maxMachineHeap = 256 << 20
)

// The model of memory.
const (
	// DefaultMemoryLimit applies to a container that names none.
	DefaultMemoryLimit = 4 << 30
	processMemory      = 256 << 10
)

// Elsewhere ends every message about something that is not simulated.
const Elsewhere = "To run the real image, start the playground with --runtime docker."

// Machine is shared by all groups. Its zero value is ready.
type Machine struct {
	processes, heap atomic.Int64
	cpu             meter
}

// Config is what the processes of a container share.
type Config struct {
	Machine   *Machine
	Namespace *Namespace
	Net       *socket.Stack
	Hostname  string
	// Programs are what [Executable] files stand for.
	Programs  map[string]Program
	Resources runtime.Resources
	// Log is the output of the container, which /proc/1/fd/1 leads to.
	Log *File
	// RawSockets is the capability NET_RAW.
	RawSockets bool
}

// Group is the processes of one container. It ends with its first process.
type Group struct {
	Config
	cpu          meter
	memory, heap atomic.Int64
	oomKilled    atomic.Bool
	running      sync.WaitGroup
	settled      chan struct{}
	settle       func()

	// These are guarded by the namespace.
	main  *Process
	count int
	ended bool
}

// NewGroup returns a group with no process yet.
func NewGroup(config Config) *Group {
	g := &Group{Config: config, settled: make(chan struct{})}
	g.settle = sync.OnceFunc(func() { close(g.settled) })
	if g.Resources.MemoryLimit <= 0 {
		g.Resources.MemoryLimit = DefaultMemoryLimit
	}
	if limit := g.Resources.MilliCPULimit; limit <= 0 || limit > maxMilliCPU {
		g.Resources.MilliCPULimit = maxMilliCPU
	}
	return g
}

// Usage returns what the model has accounted so far.
func (g *Group) Usage() runtime.Usage {
	return runtime.Usage{CPU: g.cpu.used(time.Now(), g.Resources.MilliCPULimit), Memory: g.memory.Load()}
}

// OOMKilled reports whether the group was killed for its memory.
func (g *Group) OOMKilled() bool { return g.oomKilled.Load() }

// Settled is closed once a process has called [Process.Settle], or the group has ended.
func (g *Group) Settled() <-chan struct{} { return g.settled }

// Wait returns once every process has ended.
func (g *Group) Wait() { g.running.Wait() }

// Kill ends every process, and lets no other start.
func (g *Group) Kill() {
	g.Namespace.mu.Lock()
	defer g.Namespace.mu.Unlock()
	g.ended = true
	// Parents come first, so that none goes on with its script when its child dies.
	for _, pid := range slices.Sorted(maps.Keys(g.Namespace.processes)) {
		if p := g.Namespace.processes[pid]; p.Group == g {
			p.kill(syscall.SIGKILL)
		}
	}
	g.settle()
}

// Namespace numbers processes. Its first is PID 1, which only gets the signals that
// it handles, and takes all others with it when it ends.
type Namespace struct {
	// Paused means that PID 1 is the pause process of the pod, which is not simulated.
	Paused bool

	mu        sync.Mutex
	last      int
	processes map[int]*Process
}

// NewNamespace returns an empty namespace. With paused, PID 1 is left out for the
// pod's pause process.
func NewNamespace(paused bool) *Namespace {
	n := &Namespace{Paused: paused, processes: map[int]*Process{}}
	if paused {
		n.last = 6
	}
	return n
}

// Processes returns the live processes in the order of their IDs.
func (n *Namespace) Processes() []*Process {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.SortedFunc(maps.Values(n.processes), func(a, b *Process) int { return a.PID - b.PID })
}

func (g *Group) admit(p *Process) error {
	n := g.Namespace
	n.mu.Lock()
	defer n.mu.Unlock()
	if g.ended {
		return syscall.ESRCH
	} else if g.count >= MaxProcesses || g.Machine.processes.Load() >= maxMachineProcesses && g.count > 1 {
		return syscall.EAGAIN
	}
	if g.main == nil {
		g.main = p
	}
	n.last++
	p.PID, n.processes[n.last] = n.last, p
	g.count++
	g.Machine.processes.Add(1)
	g.running.Add(1)
	return nil
}

func (g *Group) dismiss(p *Process) {
	n := g.Namespace
	n.mu.Lock()
	delete(n.processes, p.PID)
	g.count--
	g.Machine.processes.Add(-1)
	main := g.main == p
	n.mu.Unlock()
	if main {
		g.Kill()
	}
	if p.PID == 1 {
		for _, other := range n.Processes() {
			other.kill(syscall.SIGKILL)
		}
	}
}

// Hold accounts memory that the process only pretends to have, until it ends. Over
// the limit, the whole group is killed.
func (p *Process) Hold(bytes int64) {
	p.memory.Add(bytes)
	if p.Group.memory.Add(bytes) > p.Resources.MemoryLimit && bytes > 0 {
		p.oomKilled.Store(true)
		p.Kill()
	}
}

// free gives back all that the program has held and allocated.
func (p *Process) free() {
	p.Group.memory.Add(-p.memory.Swap(0))
	p.Group.heap.Add(-p.heap)
	p.Machine.heap.Add(-p.heap)
	p.heap = 0
}

// Allocate accounts memory of the host that the process keeps, until it ends or
// gives it back with a negative number. Like [Process.Step], it may not return.
func (p *Process) Allocate(bytes int) {
	p.heap += int64(bytes)
	own, all := p.Group.heap.Add(int64(bytes)), p.Machine.heap.Add(int64(bytes))
	// When the machine is full, small containers are spared.
	if bytes > 0 && (own > MaxHeap || all > maxMachineHeap && own > 256<<10) {
		p.Errorf("[playground] A simulated container may keep %d MiB of data in memory, and all together %d MiB. %s\n", MaxHeap>>20, maxMachineHeap>>20, Elsewhere)
		p.oomKilled.Store(true)
		p.Kill()
	}
	p.Hold(int64(bytes))
	p.Check()
}
