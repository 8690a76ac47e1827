package server

import (
	"context"
	"fmt"
	"net/http"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/wire"
)

// These bound one seat's calls: those of a second, after a burst; those that are open, with its
// sockets; and the bytes of their bodies.
const (
	callRate, callBurst = 100, 500
	openCalls           = 100
	openBytes           = 3 * wire.MaxManifest
)

// budget keeps a flood from costing anyone but its sender.
type budget struct {
	calls       *rate.Limiter
	open, bytes *semaphore.Weighted
}

func (s *shared) budgetOf(p *hall.Place) *budget {
	b, known := s.budgets.LoadOrStore(p, &budget{rate.NewLimiter(callRate, callBurst), semaphore.NewWeighted(openCalls), semaphore.NewWeighted(openBytes)})
	if !known {
		context.AfterFunc(p.Life, func() { s.budgets.Delete(p) })
	}
	return b.(*budget)
}

func (b *budget) spend(r *http.Request) (release func(), _ error) {
	size := r.ContentLength
	if size < 0 || size > wire.MaxManifest {
		size = wire.MaxManifest
	}
	switch {
	case !b.calls.Allow():
		return nil, fmt.Errorf("a seat may make %d calls a second", callRate)
	case !b.open.TryAcquire(1):
		return nil, fmt.Errorf("a seat may have %d calls and sockets open; close some of its pages", openCalls)
	case !b.bytes.TryAcquire(size):
		b.open.Release(1)
		return nil, fmt.Errorf("a seat may be sending %d MiB at a time", openBytes>>20)
	}
	return func() {
		b.open.Release(1)
		b.bytes.Release(size)
	}, nil
}
