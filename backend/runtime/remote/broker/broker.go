// Package broker runs the pods of sandboxes that are not trusted, each seat's in an engine
// of its own. It is the server's end of package remote.
//
// Each stream from a sandbox is a session (session.go), whose pods and containers (pod.go,
// container.go) end with it and are unknown to any other. A request is checked (check.go,
// images.go) and charged to its seat (limits.go, stores.go) before an engine sees it. Disk can only be
// measured afterwards, which [Broker.Run] does (watchdog.go). docker.go is the real [Host].
//
// docs/isolation.md states the limits, and what has none.
package broker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote/call"
)

// Host is where pods run. A seat is named by a sandbox's ID.
type Host interface {
	// Open returns a seat's engine. No two of one seat are open at once.
	Open(ctx context.Context, seat string) (runtime.Engine, error)
	// Stores names a seat's stores, archived or not.
	Stores(ctx context.Context, seat string) ([]string, error)
	// Measure says what each seat has on disk. It is never called twice at once.
	Measure(ctx context.Context) (map[string]Disk, error)
	// Wipe removes all of a seat that has no engine open.
	Wipe(ctx context.Context, seat string) error
}

// Disk is what one seat has, in bytes.
type Disk struct {
	// Pods holds, by ID, what would go with each: writable layers and its own volumes.
	Pods map[string]int64
	// Stores is by name.
	Stores map[string]int64
}

// Broker serves all seats. It implements the container launcher's Pods.
type Broker struct {
	host   Host
	limits Limits
	images allowlist

	mu    sync.Mutex
	seats map[string]*seat
}

// seat is what must outlast a session, or a sandbox could be rid of it by connecting again.
type seat struct {
	id string
	// busy is held while the seat's engine is open, and during a wipe.
	busy    sync.Mutex
	session atomic.Pointer[session]
	// unmeasured is set when a pod ends, since it may have written until then.
	unmeasured atomic.Bool

	calls, work, in, out *rate.Limiter
	stores               stores
	pulled               names
}

// New checks its arguments, and does not call the host. Images are the allowlist.
func New(host Host, limits Limits, images []string) (*Broker, error) {
	allowed, err := newAllowlist(images)
	if err = cmp.Or(err, limits.check()); err != nil {
		return nil, err
	}
	return &Broker{host: host, limits: limits, images: allowed, seats: map[string]*seat{}}, nil
}

func (b *Broker) seat(id string) *seat {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.seatLocked(id)
}

// idleSeat returns a seat with its busy lock taken, or nil if that is held.
func (b *Broker) idleSeat(id string) *seat {
	b.mu.Lock()
	defer b.mu.Unlock()
	if seat := b.seatLocked(id); seat.busy.TryLock() {
		return seat
	}
	return nil
}

func (b *Broker) seatLocked(id string) *seat {
	if b.seats[id] == nil {
		b.seats[id] = &seat{
			id:    id,
			calls: rate.NewLimiter(callsPerSecond, callBurst), work: rate.NewLimiter(workPerSecond, workBurst),
			in: rate.NewLimiter(bytesPerSecond, bytesPerSecond), out: rate.NewLimiter(bytesPerSecond, bytesPerSecond),
			pulled: names{most: maxPulls, what: "images that it has pulled"},
		}
	}
	return b.seats[id]
}

// Serve answers a sandbox until conn or ctx ends. It returns once the sandbox's pods are
// gone and its stores archived.
func (b *Broker) Serve(ctx context.Context, id string, conn io.ReadWriteCloser) {
	seat := b.seat(id)
	seat.busy.Lock()
	defer seat.busy.Unlock()
	b.withEngine(ctx, id, func(engine runtime.Engine) {
		s := newSession(b, seat, engine, call.Server(ctx, call.Guard(conn, seat.in, seat.out)))
		seat.session.Store(s)
		defer seat.session.Store(nil)
		if err := s.calls.Serve(s.answer); errors.Is(err, call.ErrBroken) {
			slog.Warn("Dropping a sandbox's pods", "sandbox", id, "reason", err)
		}
	})
}

func (b *Broker) withEngine(ctx context.Context, id string, use func(runtime.Engine)) {
	engine, err := b.host.Open(ctx, id)
	if err != nil {
		slog.Error("Cannot run a sandbox's pods", "sandbox", id, "error", err)
		return
	}
	use(engine)
	if err := engine.Close(); err != nil {
		slog.Error("Cannot clear a sandbox's pods away", "sandbox", id, "error", err)
	}
}

// Wipe removes all that a seat's pods have left. The seat's sandbox must have stopped.
func (b *Broker) Wipe(ctx context.Context, id string) error {
	seat := b.seat(id)
	seat.busy.Lock()
	defer seat.busy.Unlock()
	if err := b.host.Wipe(ctx, id); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.seats, id)
	return nil
}
