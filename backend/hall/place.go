package hall

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// Place is a seat in a hall. It is safe for concurrent use.
type Place struct {
	ID     string
	Seat   *seat.Seat
	Course *course.Course
	// Life ends when the seat is deleted, or the hall closes.
	Life context.Context

	hall    *Hall
	rules   course.Rules
	end     context.CancelFunc
	working sync.WaitGroup

	// The hall's lock guards the rest.
	record               store.Seat
	room                 *room
	queued, active, left time.Time
	pages, watchers      int
	isMoving, isGone     bool
}

func (h *Hall) newPlace(record store.Seat) *Place {
	p := &Place{hall: h, record: record, active: time.Now()}
	if h.Rules != nil {
		p.rules = h.Rules(p)
	}
	return p
}

// settle gives a place its room. The caller holds the lock.
func (h *Hall) settle(p *Place, r *room) {
	p.ID, p.Seat, p.room, r.place = r.id, r.seat, r, p
	p.Life, p.end = context.WithCancel(h.life)
	// A sandbox's image has all that a lab may need.
	p.Course = course.New(course.Config{Seat: r.seat, Store: h.Store, Learner: r.id, Shelves: h.Shelves, Lacks: func(string) bool { return false }, Rules: p.rules})
	h.byToken[sha256.Sum256([]byte(p.record.Token))] = p
	p.work(func() {
		if err := p.Course.Run(p.Life); err != nil {
			h.Log.Error("Cannot read a seat's progress", "seat", p.ID, "error", err)
		}
	})
}

func (p *Place) work(job func()) {
	p.working.Add(1)
	p.hall.running.Go(func() {
		defer p.working.Done()
		job()
	})
}

func (p *Place) evict() {
	p.isGone = true
	delete(p.hall.byToken, sha256.Sum256([]byte(p.record.Token)))
	p.end()
}

func (p *Place) enqueue() {
	if p.queued.IsZero() && (p.room.stop == nil || p.room.isStopping) {
		if p.queued = time.Now(); p.room.stop == nil {
			p.Seat.Rest(queued)
		}
	}
}

// position is its place in the queue. It sorts nothing, since every waiting page asks at every change.
func (p *Place) position() (position int) {
	isOlder := true
	for _, r := range p.hall.rooms {
		if other := r.place; other.isQueued() && (other.queued.Before(p.queued) || isOlder && other.queued.Equal(p.queued)) {
			position++
		}
		isOlder = isOlder && r != p.room
	}
	return position
}

// isQueued is false of a spare's place, which is nil.
func (p *Place) isQueued() bool { return p != nil && !p.queued.IsZero() }

// attend does what has waited for a sandbox. The caller holds the lock.
func (p *Place) attend(state seat.State) {
	if state.Sandbox == nil || p.isMoving || p.record.Assigned == "" && (p.hall.Limit == 0 || !p.record.Ends.IsZero()) {
		return
	}
	lab := p.record.Assigned
	p.isMoving = true
	p.work(func() {
		var failure error
		if lab != "" {
			failure = p.Course.Enter(p.Life, lab)
		}
		isInterrupted := failure != nil && p.Seat.State().Sandbox != state.Sandbox || p.Life.Err() != nil
		if err := p.Update(func(record *store.Seat) {
			if record.Assigned == lab && !isInterrupted {
				if record.Assigned = ""; failure != nil {
					record.Tell("You could not be moved to the lab " + lab + ": " + failure.Error())
				}
			}
			if p.hall.Limit > 0 && record.Ends.IsZero() {
				record.Ends = time.Now().Add(p.hall.Limit)
			}
		}); err != nil && p.Life.Err() == nil {
			p.hall.Log.Error("Cannot store a seat", "seat", p.ID, "error", err)
			time.Sleep(period)
		}
		p.hall.mu.Lock()
		defer p.hall.mu.Unlock()
		p.isMoving = false
	})
}

// Record returns the seat as it is stored.
func (p *Place) Record() store.Seat {
	p.hall.mu.Lock()
	defer p.hall.mu.Unlock()
	return p.record
}

// Update changes the record. Nobody sees the change before it is stored.
func (p *Place) Update(change func(*store.Seat)) error {
	defer p.hall.changed()
	p.hall.mu.Lock()
	defer p.hall.mu.Unlock()
	if p.isGone {
		return ErrGone
	}
	next := p.record
	change(&next)
	err := p.hall.Store.SaveSeat(next)
	if err == nil {
		p.record = next
	}
	return err
}

// Remove deletes the seat and its progress, and soon after its sandbox.
func (p *Place) Remove() error {
	defer p.hall.changed()
	p.hall.mu.Lock()
	defer p.hall.mu.Unlock()
	if p.isGone {
		return nil
	}
	return p.hall.remove(p.room)
}

// Wake notes that the learner has acted, and queues for a sandbox if theirs is asleep.
func (p *Place) Wake() {
	p.hall.mu.Lock()
	defer p.hall.mu.Unlock()
	before := p.queued
	if p.active = time.Now(); !p.isGone {
		p.enqueue()
	}
	if !before.Equal(p.queued) {
		p.hall.changed()
	}
}

// Visit notes that a page of the learner's is open, until leave is called.
func (p *Place) Visit() (leave func()) {
	p.count(&p.pages, 1)
	return func() { p.count(&p.pages, -1) }
}

// Watch tells the learner that the instructor is looking, until leave is called.
func (p *Place) Watch() (leave func()) {
	p.count(&p.watchers, 1)
	return func() { p.count(&p.watchers, -1) }
}

func (p *Place) count(counter *int, change int) {
	p.hall.mu.Lock()
	defer p.hall.mu.Unlock()
	before := *counter
	if *counter += change; counter == &p.pages {
		p.left = time.Now()
	} else if before == 0 || *counter == 0 {
		p.hall.changed()
	}
}

// Presence returns what the hall knows of the seat, and whether a page of the learner's is open.
func (p *Place) Presence() (_ wire.Presence, isPresent bool) {
	p.hall.mu.Lock()
	defer p.hall.mu.Unlock()
	presence := wire.Presence{
		Name: p.record.Name, Presenter: p.record.Presenter, Notices: p.record.Notices, Ends: p.record.Ends, Gone: p.isGone,
		Hand: !p.record.Hand.IsZero(), Watched: p.watchers > 0, Asleep: p.queued.IsZero() && (p.room.stop == nil || p.room.isStopping),
	}
	if p.isQueued() {
		presence.Queue = p.position()
	}
	return presence, p.pages > 0
}
