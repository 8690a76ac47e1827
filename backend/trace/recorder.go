package trace

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

const (
	// tick is how often waiting items are looked at. An idle recorder sleeps.
	tick = 5 * time.Millisecond
	// afterglow is how long start-up's own writes trail the cluster's readiness.
	afterglow = 5 * time.Second
)

// Recorder takes observations from any goroutine and writes them to its Log.
type Recorder struct {
	Log *Log

	arrived chan struct{}

	mu        sync.Mutex
	sequencer sequencer
	historian historian
	dropped   uint64
}

// NewRecorder returns a recorder that logs nothing until it runs. Witness is shown
// each event of a request or an action as it is logged, and must not block.
func NewRecorder(witness func(*wire.Event)) *Recorder {
	log := newLog(wire.Retained)
	return &Recorder{Log: log, arrived: make(chan struct{}, 1), historian: newHistorian(log, witness)}
}

// Observe takes a tap's record.
func (r *Recorder) Observe(record tap.Record) {
	if record.Answer != nil {
		r.log(wire.Entry{Answer: record.Answer})
	}
	r.take(func() {
		r.dropped += record.Dropped
		r.sequencer.observe(record, time.Now())
	})
}

// Note logs, at once, an event that no request caused and that words its own summary.
func (r *Recorder) Note(e wire.Event) { r.log(wire.Entry{Event: &e}) }

// Checked logs the control plane's health, if that has changed.
func (r *Recorder) Checked(health wire.Health) { r.log(wire.Entry{Health: &health}) }

func (r *Recorder) log(entry wire.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Log.append(entry)
	r.Log.wake()
}

// Commit takes one key of an etcd revision.
func (r *Recorder) Commit(store wire.Store, change *wire.Change) {
	r.take(func() { r.sequencer.commit(commit{store, change}, time.Now()) })
}

// Replace takes the objects that etcd holds at a revision.
func (r *Recorder) Replace(revision int64, objects []wire.Object) {
	r.take(func() {
		// Changes that still wait are older than these objects.
		r.release(time.Now().Add(patience))
		r.sequencer.released = revision
		for _, change := range r.Log.differences(objects) {
			r.historian.write(nil, change)
		}
		r.Log.wake()
	})
}

// Started marks the end of the cluster's start-up.
func (r *Recorder) Started() {
	r.take(func() { r.historian.quietUntil = time.Now().Add(afterglow) })
}

// Stirred says that the learner has changed the cluster by other means than a
// request, so that what follows is not taken for the end of start-up.
func (r *Recorder) Stirred() {
	r.take(func() {
		if now := time.Now(); now.Before(r.historian.quietUntil) {
			r.historian.quietUntil = now
		}
	})
}

// InLab says that a set-up has left objects behind, on which any request of the learner's may
// act in ways that no cause links to it. Such a request then counts as [Recorder.Stirred].
func (r *Recorder) InLab() { r.take(func() { r.historian.isInLab = true }) }

// Settle returns once all that happened before the call is in the log.
func (r *Recorder) Settle(ctx context.Context) {
	// Records that are still on their way arrive within settle.
	cutoff := time.Now().Add(settle)
	_ = wait.PollUntilContextCancel(ctx, tick, false, func(context.Context) (bool, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return time.Now().After(cutoff) && !r.sequencer.holdsAnyFrom(cutoff), nil
	})
}

// Status returns the counts so far.
func (r *Recorder) Status() wire.TraceStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	return wire.TraceStatus{Events: r.Log.seq, Heartbeats: r.historian.heartbeats, Dropped: r.dropped}
}

func (r *Recorder) take(change func()) {
	r.mu.Lock()
	change()
	r.mu.Unlock()
	select {
	case r.arrived <- struct{}{}:
	default:
	}
}

// Run writes the log until ctx ends.
func (r *Recorder) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.arrived:
		}
		for waiting := true; waiting && ctx.Err() == nil; {
			time.Sleep(tick)
			r.mu.Lock()
			r.release(time.Now())
			waiting = !r.sequencer.empty()
			r.mu.Unlock()
		}
	}
}

func (r *Recorder) release(now time.Time) {
	it := r.sequencer.next(now)
	if it == nil {
		return
	}
	for ; it != nil; it = r.sequencer.next(now) {
		r.historian.record(it)
	}
	r.Log.wake()
}
