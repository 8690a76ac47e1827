package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/web"
)

// These bound one seat's calls: those of a second, after a burst; those that are open, with its
// sockets; and the bytes of their bodies.
const (
	callRate, callBurst = 100, 500
	openCalls           = 100
	openBytes           = 3 * wire.MaxManifest
)

// Calls that spend what others need too wait for their turn, at rates that no person reaches:
// those that have a toll, and those to the presenter's sandbox.
const (
	tollRate, tollBurst     = 2, 100
	followRate, followBurst = 20, 200
)

// tolls are 1 for a write to the database, and 10 for a container that starts or a recording.
var tolls = map[string]int{
	"POST /api/hand": 1, "POST /api/lab/answer": 1, "POST /api/lab/help": 1, "POST /api/lab/next": 1, "POST /api/lab/leave": 1,
	"POST /api/lab/start": 10, "POST /api/lab/retry": 10, "POST /api/reset": 10,
	"GET /api/checkpoints": 10, "POST /api/checkpoints/restore": 10, "GET " + web.FollowBase + "/api/recording": 10,
}

// budget keeps a flood from costing anyone but its sender.
type budget struct {
	calls, tolls, follows *rate.Limiter
	open, bytes           *semaphore.Weighted
}

func newBudget() *budget {
	return &budget{
		calls: rate.NewLimiter(callRate, callBurst), tolls: rate.NewLimiter(tollRate, tollBurst), follows: rate.NewLimiter(followRate, followBurst),
		open: semaphore.NewWeighted(openCalls), bytes: semaphore.NewWeighted(openBytes),
	}
}

func (s *shared) budgetOf(p *hall.Place) *budget {
	b, known := s.budgets.LoadOrStore(p, newBudget())
	if !known {
		context.AfterFunc(p.Life, func() { s.budgets.Delete(p) })
	}
	return b.(*budget)
}

// spend returns when it is the turn of a request that has been routed.
func (b *budget) spend(r *http.Request) (release func(), err error) {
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
	release = func() {
		b.open.Release(1)
		b.bytes.Release(size)
	}
	if toll := tolls[r.Pattern]; toll > 0 {
		err = b.tolls.WaitN(r.Context(), toll)
	} else if strings.Contains(r.Pattern, " "+web.FollowBase+"/") {
		err = b.follows.Wait(r.Context())
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}
