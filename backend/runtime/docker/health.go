package docker

import (
	"context"
	"sync"
	"time"
)

const (
	pingTimeout = 10 * time.Second
	// pingInterval is how long one answer serves all who ask.
	pingInterval = 500 * time.Millisecond
)

type health struct {
	mu     sync.Mutex
	latest *verdict
}

// verdict is one ping. Its other fields are set before known is closed.
type verdict struct {
	known chan struct{}
	err   error
	at    time.Time
}

func (v *verdict) stale() bool {
	select {
	case <-v.known:
		return time.Since(v.at) >= pingInterval
	default:
		return false
	}
}

// check says why the engine is down, or returns nil.
func (e *Engine) check(ctx context.Context) error {
	if e.life.Err() != nil {
		return errClosed
	}
	e.health.mu.Lock()
	v := e.health.latest
	if v == nil || v.stale() {
		v = &verdict{known: make(chan struct{})}
		e.health.latest = v
		go func() {
			defer close(v.known)
			v.err = ping(e.life, e.client, pingTimeout)
			v.at = time.Now()
		}()
	}
	e.health.mu.Unlock()
	select {
	case <-v.known:
		return v.err
	case <-ctx.Done():
		return ctx.Err()
	}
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
