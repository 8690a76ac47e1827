package class

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/wire"
)

const (
	// activityAge is how old a sandbox's account may get while a desk shows it.
	activityAge = 2 * time.Second
	askTimeout  = 3 * time.Second
	shownFaults = 20
)

// activities keeps each sandbox's last account, so that a slow one holds up no desk.
type activities struct {
	mu    sync.Mutex
	known map[*hall.Place]*account
}

type account struct {
	wire.Activity
	asked    time.Time
	isAsking bool
}

func ask(ctx context.Context, p *hall.Place, path string, answer any) error {
	state := p.Seat.State()
	if state.Sandbox == nil {
		return state.Absence()
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	return state.Sandbox.Get(ctx, path, answer)
}

func (a *activities) of(p *hall.Place) wire.Activity {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.known[p] == nil {
		if maps.DeleteFunc(a.known, func(other *hall.Place, _ *account) bool { return other.Life.Err() != nil }); a.known == nil {
			a.known = map[*hall.Place]*account{}
		}
		a.known[p] = new(account)
	}
	last := a.known[p]
	if !last.isAsking && time.Since(last.asked) > activityAge {
		last.isAsking = true
		go func() {
			var next wire.Activity
			err := ask(p.Life, p, "/site/activity", &next)
			a.mu.Lock()
			defer a.mu.Unlock()
			if last.isAsking, last.asked, last.Faults = false, time.Now(), nil; err == nil {
				last.Error, last.ErrorAt = fmt.Sprintf("%.300s", next.Error), next.ErrorAt
				for _, title := range next.Faults[:min(len(next.Faults), shownFaults)] {
					last.Faults = append(last.Faults, fmt.Sprintf("%.80s", title))
				}
			}
		}()
	}
	return last.Activity
}
