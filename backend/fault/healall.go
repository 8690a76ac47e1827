package fault

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"controlplane.example/playground/backend/wire"
)

// retryPeriod paces a healing that waits for what an earlier stage brought back.
const retryPeriod = 500 * time.Millisecond

// HealAll ends every fault, stage by stage, and cuts short those that are starting.
// One that cannot be healed stays in force, and does not keep the rest from healing.
func (i *Injector) HealAll() (wire.Healing, error) {
	// Before the list is read, so that a fault is either in it or refused.
	i.sweeps.Add(1)
	entries := i.all()
	for _, e := range entries {
		e.abort()
	}
	healed, failures := make([]wire.Fault, len(entries)), make([]error, len(entries))
	for stage := NeedsNothing; stage <= NeedsAPI; stage++ {
		ctx, cancel := context.WithTimeout(i.life, patience)
		var healing sync.WaitGroup
		for at, e := range entries {
			if e.definition.Stage == stage && e.definition.Heal != nil {
				healing.Go(func() { healed[at], failures[at] = i.insist(ctx, e) })
			}
		}
		healing.Wait()
		cancel()
		i.Nudge(i.life)
	}
	return wire.Healing{Healed: slices.DeleteFunc(healed, func(f wire.Fault) bool { return !f.Healed })}, errors.Join(failures...)
}

func (i *Injector) insist(ctx context.Context, e *entry) (wire.Fault, error) {
	var cause error
	for {
		f, err := i.heal(ctx, e, "is healed")
		if err == nil {
			return f, nil
		}
		// That time has run out says less than why the try before failed.
		if cause == nil || ctx.Err() == nil {
			cause = err
		}
		select {
		case <-ctx.Done():
			return wire.Fault{}, cause
		case <-time.After(retryPeriod):
			i.Nudge(ctx)
		}
	}
}
