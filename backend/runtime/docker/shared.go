package docker

import (
	"context"
	"sync"
	"time"
)

// shared lets one question to the engine serve all who ask at about the same time.
type shared[T any] struct {
	mu     sync.Mutex
	latest *answer[T]
}

// answer's other fields are set before known is closed.
type answer[T any] struct {
	known chan struct{}
	value T
	at    time.Time
}

func (a *answer[T]) olderThan(age time.Duration) bool {
	select {
	case <-a.known:
		return time.Since(a.at) >= age
	default:
		return false
	}
}

// get fails only if ctx ends, and then ask goes on for the others.
func (s *shared[T]) get(ctx context.Context, maxAge time.Duration, ask func() T) (none T, _ error) {
	s.mu.Lock()
	a := s.latest
	if a == nil || a.olderThan(maxAge) {
		a = &answer[T]{known: make(chan struct{})}
		s.latest = a
		go func() {
			defer close(a.known)
			a.value = ask()
			a.at = time.Now()
		}()
	}
	s.mu.Unlock()
	select {
	case <-a.known:
		return a.value, nil
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
