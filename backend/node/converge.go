package node

import (
	"context"
	"errors"
	"time"

	"k8s.io/klog/v2"
)

const (
	requestTimeout = 10 * time.Second
	retryFirst     = 50 * time.Millisecond
	retryLimit     = 2 * time.Second
)

// signal says that something has changed. Raises that nobody has yet received
// count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// await reports whether done closed before ctx ended.
func await(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

var errDone = errors.New("nothing is left to do")

// converge calls step at once, after each raise of changed, after a growing
// pause if it failed, and after the time that it asked for if that is not zero.
// It returns when ctx ends or step returns errDone.
func converge(ctx context.Context, changed signal, step func(context.Context) (again time.Duration, err error)) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var pause time.Duration
	for {
		select {
		case <-ctx.Done():
		case <-changed:
		case <-timer.C:
		}
		if ctx.Err() != nil {
			return
		}
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		again, err := step(attempt)
		cancel()
		switch {
		case errors.Is(err, errDone):
			return
		case err == nil:
			pause = 0
		default:
			if pause == 0 && ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "A node's request failed and will be retried")
			}
			pause = min(max(2*pause, retryFirst), retryLimit)
			again = pause
		}
		timer.Stop()
		if again > 0 {
			timer.Reset(again)
		}
	}
}
