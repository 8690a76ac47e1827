// Package step is step mode: the breakpoints that a learner has set, and the writes
// that wait at them inside the API servers.
//
// The API servers do the holding, on orders that always state the whole of what is
// wanted, so one that restarts needs no catching up.
package step

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/stored"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

const (
	unwatched = wire.UnwatchedSeconds * time.Second
	untouched = wire.UntouchedMinutes * time.Minute
	// listed is how many held writes are described.
	listed = 50
)

type hold struct {
	*tap.Hold
	shown    wire.Held
	server   string
	released bool
}

// Stepper is safe for any goroutine.
type Stepper struct {
	// State is for readers.
	State latest.Value[wire.Steps]
	// Order passes orders to the API servers, and must not block.
	Order func(tap.StepOrders)

	mu          sync.Mutex
	breakpoints []string
	holds       []*hold
	// commanded is the time of the last command, and watched the last at which a page was open.
	commanded, watched time.Time
	ended              string
}

// Set replaces the breakpoints. Writes that none of them names go on.
func (s *Stepper) Set(breakpoints []string, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.breakpoints, s.commanded, s.ended = slices.Compact(slices.Sorted(slices.Values(breakpoints))), now, ""
	s.order()
}

// Release lets one write go on, or with no ID the oldest, and returns its ID.
func (s *Stepper) Release(id string, now time.Time) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commanded = now
	h, err := s.find(id)
	if err != nil {
		return "", err
	}
	h.released = true
	s.order()
	return h.ID, nil
}

// Write returns a held write, or with no ID the oldest, or nil.
func (s *Stepper) Write(id string) *tap.Hold {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h, err := s.find(id); err == nil {
		return h.Hold
	}
	return nil
}

func (s *Stepper) find(id string) (*hold, error) {
	for _, h := range s.holds {
		if !h.released && (id == "" || h.ID == id) {
			return h, nil
		}
	}
	if id == "" {
		return nil, errors.New("no write is held")
	}
	return nil, errors.New("that write is no longer held")
}

// Holding returns a held write to an object.
func (s *Stepper) Holding(object wire.ObjectRef) (wire.Held, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, h := range s.holds {
		if !h.released && h.Object == object {
			return h.shown, true
		}
	}
	return wire.Held{}, false
}

// Observe takes an API server's word of a write, or with nil that the server has ended.
func (s *Stepper) Observe(server string, news *tap.Hold) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if news == nil || news.Over {
		s.holds = slices.DeleteFunc(s.holds, func(h *hold) bool { return h.server == server && (news == nil || h.ID == news.ID) })
	} else {
		s.holds = append(s.holds, &hold{Hold: news, shown: describe(news), server: server})
	}
	s.publish()
}

func describe(h *tap.Hold) wire.Held {
	e := &wire.Event{Verb: h.Verb, Subresource: h.Subresource, Object: new(h.Object)}
	e.Actor, e.Component = trace.ActorOf(h.User)
	if sent, _, err := stored.Decode(h.Body); err == nil && h.Verb == "create" {
		e.Object.Name = cmp.Or(e.Object.Name, sent.GetName(), sent.GetGenerateName()+"…")
	}
	return wire.Held{ID: h.ID, Since: h.Since, Actor: e.Actor, Component: e.Component, Summary: trace.Intention(e)}
}

// Check ends step mode if it has been abandoned. Call it every few seconds.
func (s *Stepper) Check(pageOpen bool, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if pageOpen {
		s.watched = now
	}
	idle := now.Sub(s.commanded)
	switch {
	case len(s.breakpoints) == 0:
		return
	case min(idle, now.Sub(s.watched)) > unwatched:
		s.ended = fmt.Sprintf("Step mode ended by itself, because no page was open for %d seconds.", wire.UnwatchedSeconds)
	case len(s.holds) > 0 && min(idle, now.Sub(s.holds[0].Since)) > untouched:
		s.ended = fmt.Sprintf("Step mode ended by itself, because a write had waited for %d minutes.", wire.UntouchedMinutes)
	default:
		return
	}
	s.breakpoints = nil
	s.order()
}

func (s *Stepper) order() {
	orders := tap.StepOrders{Hold: s.breakpoints}
	for _, h := range s.holds {
		if h.released {
			orders.Release = append(orders.Release, h.ID)
		}
	}
	s.Order(orders)
	s.publish()
}

func (s *Stepper) publish() {
	state := wire.Steps{Breakpoints: s.breakpoints, Ended: s.ended}
	for _, h := range s.holds {
		if h.released {
			continue
		}
		if state.Waiting++; len(state.Held) < listed {
			state.Held = append(state.Held, h.shown)
		}
	}
	s.State.Set(state)
}
