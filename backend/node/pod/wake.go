package pod

import (
	"context"
	"time"
)

func (w *Worker) notify() { raise(w.changed) }

func raise(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// post has the worker's goroutine call handle, unless ctx ends first.
func (w *Worker) post(ctx context.Context, handle func()) {
	select {
	case w.inbox <- func() {
		if ctx.Err() == nil {
			handle()
		}
	}:
	case <-ctx.Done():
	}
}

// due reports whether at has come, and otherwise arranges a sync for then.
func (w *Worker) due(at time.Time) bool {
	if !time.Now().Before(at) {
		return true
	}
	w.wake(at)
	return false
}

func (w *Worker) wake(at time.Time) {
	if w.wakeAt.IsZero() || at.Before(w.wakeAt) {
		w.wakeAt = at
	}
}
