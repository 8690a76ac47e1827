package docker

import (
	"cmp"
	"context"
	"time"
)

const (
	pingTimeout = 10 * time.Second
	// pingInterval is how long one answer serves all who ask.
	pingInterval = 500 * time.Millisecond
)

// check says why the engine is down, or returns nil.
func (e *Engine) check(ctx context.Context) error {
	if e.life.Err() != nil {
		return errClosed
	}
	verdict, err := e.health.get(ctx, pingInterval, func() error { return ping(e.life, e.client, pingTimeout) })
	return cmp.Or(err, verdict)
}

// persist calls try until it succeeds or ctx ends. After a failure it waits, and
// for as long as the engine is down.
func (e *Engine) persist(ctx context.Context, try func(context.Context) error) {
	for delay := pingInterval; ctx.Err() == nil; delay = min(2*delay, 30*time.Second) {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		err := try(call)
		cancel()
		if err == nil {
			return
		}
		for wait := delay; sleep(ctx, wait) && e.check(ctx) != nil; {
			wait = pingInterval
		}
	}
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
