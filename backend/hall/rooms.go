package hall

import (
	"context"
	"slices"
	"time"

	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/wire"
)

// removeRetry is the wait after a sandbox could not be removed within removeTimeout.
const removeRetry, removeTimeout = 30 * time.Second, time.Minute

var (
	asleep = wire.Status{Phase: wire.PhaseAsleep, Problem: "it was idle, and wakes when you return"}
	queued = wire.Status{Phase: wire.PhaseQueued, Problem: "it starts as soon as there is room"}
)

// round carries out the policy's decisions.
func (h *Hall) round() {
	expected := 0
	if h.Expected != nil {
		expected = h.Expected()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	rooms, standings := slices.Clone(h.rooms), make([]standing, len(h.rooms))
	for i, r := range rooms {
		state := r.seat.State()
		s := standing{isSpare: true, isAwake: r.stop != nil, isStopping: r.isStopping, isReady: state.Ready, woke: r.woke}
		if p := r.place; p != nil {
			lab, _ := p.Course.State.Get()
			s.isSpare, s.isPresent, s.isBusy = false, p.pages > 0, lab.Phase == wire.LabPreparing
			s.queued, s.active, s.left, s.ends = p.queued, p.active, p.left, p.record.Ends
			p.attend(state)
		}
		standings[i] = s
	}
	d := h.decide(standings, expected, h.problem == nil, time.Now())
	for _, i := range d.remove {
		if err := h.remove(rooms[i]); err != nil {
			h.Log.Error("Cannot delete a seat", "seat", rooms[i].id, "error", err)
		}
	}
	for _, i := range d.sleep {
		h.Log.Info("A seat goes to sleep", "seat", rooms[i].id)
		rooms[i].halt()
	}
	for _, i := range d.unqueue {
		rooms[i].place.queued = time.Time{}
		rooms[i].seat.Rest(asleep)
	}
	for _, i := range d.wake {
		h.wake(rooms[i])
	}
	for range d.newSpares {
		id := newID()
		if err := h.Store.Discard(id); err != nil {
			h.Log.Error("Cannot make a spare", "error", err)
			break
		}
		h.wake(h.newRoom(id))
	}
	if len(d.remove)+len(d.sleep)+len(d.unqueue)+len(d.wake) > 0 {
		h.News.Update(func(count *int) { *count++ })
	}
}

func (h *Hall) dropSpares() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range slices.Clone(h.rooms) {
		if r.place == nil && !r.isRemoved {
			_ = h.remove(r)
		}
	}
}

// The caller of each method below holds the lock, but for removeSandbox.

func (h *Hall) newRoom(id string) *room {
	r := &room{id: id, seat: seat.New(h.Fleet.Sandbox(id), nil)}
	r.seat.Rest(asleep)
	h.rooms = append(h.rooms, r)
	return r
}

func (h *Hall) wake(r *room) {
	ctx, stop := context.WithCancel(h.life)
	stopped := make(chan struct{})
	if r.stop, r.stopped, r.woke = stop, stopped, time.Now(); r.place != nil {
		r.place.queued, r.place.active = time.Time{}, r.woke
	}
	r.seat.Rest(wire.Status{Phase: wire.PhaseStarting})
	h.running.Go(func() {
		if r.seat.WaitReady(ctx) == nil {
			h.changed()
		}
	})
	h.running.Go(func() {
		defer close(stopped)
		defer h.changed()
		r.seat.Run(ctx)
		h.mu.Lock()
		defer h.mu.Unlock()
		if r.stop, r.isStopping = nil, false; r.place.isQueued() {
			r.seat.Rest(queued)
		} else {
			r.seat.Rest(asleep)
		}
		h.sweep()
	})
}

func (h *Hall) sweep() {
	h.rooms = slices.DeleteFunc(h.rooms, func(r *room) bool { return r.isRemoved && r.stop == nil })
}

func (r *room) halt() {
	if r.stop != nil {
		r.isStopping = true
		r.stop()
	}
}

// remove deletes a room's seat at once, and its sandbox in the background. Until that has
// stopped, it takes up room as a spare that is stopping.
func (h *Hall) remove(r *room) error {
	p := r.place
	if p != nil {
		if err := h.Store.Discard(r.id); err != nil {
			return err
		}
		h.Log.Info("A seat is deleted", "seat", r.id)
		p.evict()
	}
	r.place, r.isRemoved = nil, true
	r.halt()
	h.sweep()
	stopped := r.stopped
	h.running.Go(func() {
		if stopped != nil {
			<-stopped
		}
		if p != nil {
			// Its course may have stored once more.
			p.working.Wait()
			_ = h.Store.Discard(r.id)
		}
		h.removeSandbox(r.id)
	})
	return nil
}

// removeSandbox tries at least once, and then until the hall closes. The next server finishes the job.
func (h *Hall) removeSandbox(id string) {
	for {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(h.life), removeTimeout)
		err := h.Fleet.Remove(ctx, id)
		if cancel(); err == nil {
			err = h.Store.Removed(id)
		}
		if err == nil || h.life.Err() != nil {
			return
		}
		h.Log.Error("Cannot remove a sandbox", "sandbox", id, "error", err)
		select {
		case <-time.After(removeRetry):
		case <-h.life.Done():
			return
		}
	}
}
