// Package hall keeps the seats of a shared server: it gives each a sandbox when there
// is room, puts idle ones to sleep, keeps spares warm, and queues the rest.
//
// It knows nothing of classes, and nothing of HTTP.
package hall

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// period is the longest time between two rounds of decisions.
const period = time.Second

// ErrGone is the error of a change to a seat that has been deleted.
var ErrGone = errors.New("this seat has been deleted")

// Config is what a hall works with.
type Config struct {
	Fleet   launcher.Fleet
	Store   *store.Store
	Shelves *course.Shelves
	Log     *slog.Logger
	Policy
	// Rules returns those of a seat's course. Expected returns how many people are about to
	// join. Either may be nil, and neither is called with a lock held.
	Rules    func(*Place) course.Rules
	Expected func() int
}

// Hall is safe for concurrent use once Open has returned.
type Hall struct {
	Config
	// News counts the changes to its places.
	News latest.Value[int]

	life    context.Context
	running sync.WaitGroup
	nudge   chan struct{}

	mu sync.Mutex
	// rooms are in the order in which they were made.
	rooms   []*room
	byToken map[[sha256.Size]byte]*Place
	// problem is why no sandbox can start.
	problem error
}

// room is a sandbox, awake or not. The hall's lock guards it.
type room struct {
	id   string
	seat *seat.Seat
	// place is nil for a spare.
	place *Place
	// stop is nil while it sleeps, and stopped closes when it next does.
	stop       context.CancelFunc
	stopped    chan struct{}
	isStopping bool
	// isRemoved has it leave the hall once it has stopped.
	isRemoved bool
	woke      time.Time
}

// New returns a hall that has done nothing yet.
func New(config Config) *Hall {
	return &Hall{Config: config, nudge: make(chan struct{}, 1), byToken: map[[sha256.Size]byte]*Place{}}
}

// Open takes up the stored seats, and joins the sandboxes that outlived the last server.
// The hall then works until ctx ends, and Wait must be called.
func (h *Hall) Open(ctx context.Context) error {
	h.life = ctx
	records, err := h.Store.Seats()
	if err != nil {
		return err
	}
	discards, err := h.Store.Discards()
	if err != nil {
		return err
	}
	isRunning, err := h.Fleet.List(ctx)
	if err != nil {
		return fmt.Errorf("cannot list the sandboxes: %w", err)
	}
	for _, id := range discards {
		delete(isRunning, id)
		h.running.Go(func() { h.removeSandbox(id) })
	}
	for _, record := range records {
		p := h.newPlace(record)
		h.mu.Lock()
		if h.settle(p, h.newRoom(record.ID)); isRunning[record.ID] {
			h.wake(p.room)
		}
		h.mu.Unlock()
		delete(isRunning, record.ID)
	}
	for id := range isRunning {
		h.Log.Warn("A sandbox is not in the database, and is left alone", "sandbox", id)
	}
	h.running.Go(func() { h.Fleet.Run(ctx) })
	h.running.Go(func() { h.check(ctx) })
	h.running.Go(func() {
		for ticks := time.Tick(period); ctx.Err() == nil; {
			h.round()
			select {
			case <-ticks:
			case <-h.nudge:
			case <-ctx.Done():
			}
		}
		h.dropSpares()
	})
	return nil
}

// Wait returns once every sandbox has gone to sleep.
func (h *Hall) Wait() { h.running.Wait() }

// changed has readers look again, and the hall decide again.
func (h *Hall) changed() {
	h.News.Update(func(count *int) { *count++ })
	select {
	case h.nudge <- struct{}{}:
	default:
	}
}

func newID() string { return strings.ToLower(rand.Text()[:12]) }

// Admit makes a seat, with a spare sandbox if there is one. It sets the record's ID and token.
// The seat is stored when it returns, and is awake or in the queue unless it is a presenter's.
func (h *Hall) Admit(record store.Seat) (*Place, error) {
	record.ID, record.Token, record.Joined = newID(), rand.Text(), time.Now()
	p := h.newPlace(record)
	defer h.changed()
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.life.Err(); err != nil {
		return nil, errors.New("the server is stopping")
	}
	spare := slices.IndexFunc(h.rooms, func(r *room) bool { return r.place == nil && !r.isStopping })
	if record.Presenter || slices.ContainsFunc(h.rooms, func(r *room) bool { return r.place.isQueued() }) {
		spare = -1
	}
	if spare >= 0 {
		p.record.ID = h.rooms[spare].id
	}
	if err := h.Store.SaveSeat(p.record); err != nil {
		return nil, err
	}
	if spare >= 0 {
		h.settle(p, h.rooms[spare])
	} else if h.settle(p, h.newRoom(record.ID)); !record.Presenter {
		p.enqueue()
	}
	h.Log.Info("A seat is taken", "seat", p.ID, "class", record.Class, "spare", spare >= 0)
	return p, nil
}

// Find returns the seat that a token opens, or nil.
func (h *Hall) Find(token string) *Place {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.byToken[sha256.Sum256([]byte(token))]
}

// Places returns the seats whose records are wanted, oldest first. Wanted must not call the hall.
func (h *Hall) Places(wanted func(store.Seat) bool) (places []*Place) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.rooms {
		if r.place != nil && wanted(r.place.record) {
			places = append(places, r.place)
		}
	}
	slices.SortFunc(places, func(a, b *Place) int { return a.record.Joined.Compare(b.record.Joined) })
	return places
}

// Load counts the sandboxes, but for presenters' that sleep, and says why none can start, if so.
func (h *Hall) Load() (wire.Load, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	load := wire.Load{Capacity: h.Capacity}
	for _, r := range h.rooms {
		switch {
		case r.place == nil && r.stop != nil:
			load.Spare++
		case r.stop != nil:
			load.Awake++
		case r.place.isQueued():
			load.Queued++
		case r.place != nil && !r.place.record.Presenter:
			load.Asleep++
		}
	}
	return load, h.problem
}

// checkPeriod is how often the fleet is asked whether it can start sandboxes.
const checkPeriod = 10 * time.Second

func (h *Hall) check(ctx context.Context) {
	for ticks := time.Tick(checkPeriod); ; {
		asking, cancel := context.WithTimeout(ctx, checkPeriod)
		problem := h.Fleet.Check(asking)
		if cancel(); ctx.Err() != nil {
			return
		}
		h.mu.Lock()
		if problem != nil && h.problem == nil {
			h.Log.Error("No sandbox can start", "error", problem)
		}
		h.problem = problem
		h.mu.Unlock()
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}
