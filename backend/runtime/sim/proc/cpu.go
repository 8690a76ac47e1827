package proc

import (
	"sync"
	"time"
)

// The model of processor time. Work is charged at many times what it really costs
// the host and then paced to the container's limit, so a container that looks fully
// busy is mostly asleep.
const (
	stepCost    = 50 * time.Microsecond
	forkCost    = 500 * time.Microsecond
	connectCost = 2 * time.Millisecond
	// bytesPerStep prices input and output.
	bytesPerStep = 2048
	// callBytes is what each read and write costs beside its data.
	callBytes = 384

	// maxMilliCPU is the most that one container gets, and machineMilliCPU what all
	// busy ones share.
	maxMilliCPU     = 1000
	machineMilliCPU = 2000

	// burst is how far a container may run ahead of its limit, so that short
	// scripts finish at once.
	burst = time.Second
	// slice is the least that a throttled process sleeps.
	slice = 50 * time.Millisecond
	// maxBacklog bounds how long a container stays busy after its work has stopped.
	maxBacklog = 5 * time.Second
)

// meter queues work for a processor of a given speed.
type meter struct {
	mu        sync.Mutex
	total     time.Duration
	busyUntil time.Time
}

// charge returns how long it takes until all queued work is done.
func (m *meter) charge(now time.Time, cpu time.Duration, milliCPU int64) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := max(0, m.busyUntil.Sub(now))
	backlog := min(maxBacklog, before+min(max(cpu, 0), maxBacklog)*1000/time.Duration(milliCPU))
	m.total += max(0, backlog-before) * time.Duration(milliCPU) / 1000
	m.busyUntil = now.Add(backlog)
	return backlog
}

// used leaves out the work that is still queued.
func (m *meter) used(now time.Time, milliCPU int64) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return max(0, m.total-max(0, m.busyUntil.Sub(now))*time.Duration(milliCPU)/1000)
}

// Burn accounts processor time without using any, and takes as long as that would
// under the container's limit. Any goroutine may call it.
func (p *Process) Burn(cpu time.Duration) {
	p.pause(p.cpu.charge(time.Now(), cpu, p.Resources.MilliCPULimit))
}

// Charge accounts processor time, and waits only if the container is far ahead of
// its limit. Any goroutine may call it.
func (p *Process) Charge(cpu time.Duration) {
	now := time.Now()
	backlog := p.cpu.charge(now, cpu, p.Resources.MilliCPULimit)
	if backlog > slice {
		backlog = max(backlog, p.Machine.cpu.charge(now, cpu, machineMilliCPU))
	}
	if backlog > burst {
		p.pause(backlog - burst + slice)
	}
}

// Work charges for handling so many bytes. Like [Process.Step], it may not return.
func (p *Process) Work(bytes int) {
	p.chargeBytes(bytes)
	p.Check()
}

func (p *Process) chargeBytes(bytes int) { p.Charge(stepCost * time.Duration(bytes) / bytesPerStep) }

// Step charges for one small piece of work. It does not return in a process that
// was killed, so only the process's own goroutine may call it.
func (p *Process) Step() { p.Work(bytesPerStep) }

// Sleep does not return in a process that is killed.
func (p *Process) Sleep(d time.Duration) {
	p.Settle()
	p.pause(d)
	p.Check()
}

func (p *Process) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-p.ctx.Done():
	}
}
