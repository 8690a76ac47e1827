// Package fault keeps the catalogue of faults and the list of those in force.
//
// One definition serves the page, the command line and labs.
package fault

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/wire"
)

// Definition is one fault. Inject and Heal get a known target and every option, and
// never run at the same time as another fault's.
type Definition struct {
	// FaultKind leaves Targets empty.
	wire.FaultKind
	// Targets lists what it can be done to now.
	Targets func() []string
	// Inject returns once the fault is in effect.
	Inject func(context.Context, wire.Fault) error
	// Heal undoes this fault and no other. It works from the fault alone, and is
	// harmless when the learner has repaired it by hand. It is nil for a fault that
	// happens once.
	Heal func(context.Context, wire.Fault) error
}

// Injector starts and heals faults.
type Injector struct {
	Definitions []Definition
	// Note is told of each start and each healing.
	Note func(wire.Fault)

	mu     sync.Mutex
	active latest.Value[[]wire.Fault]
}

// Active lists the faults in force, oldest first. It never waits for one to start.
func (i *Injector) Active() []wire.Fault {
	active, _ := i.active.Get()
	return active
}

func (i *Injector) find(f wire.Fault) (Definition, error) {
	for _, d := range i.Definitions {
		if d.Name == f.Name && slices.Contains(d.Targets(), f.Target) {
			return d, nil
		}
	}
	return Definition{}, fmt.Errorf("there is no fault %q for %q", f.Name, f.Target)
}

// Break starts a fault, and returns it with its defaults filled in.
func (i *Injector) Break(ctx context.Context, f wire.Fault) (wire.Fault, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	d, err := i.find(f)
	if err != nil {
		return f, err
	}
	given := f.Options
	f.Options, f.Since = map[string]string{}, time.Now()
	for _, option := range d.Options {
		if f.Options[option.Name] = given[option.Name]; given[option.Name] == "" {
			f.Options[option.Name] = option.Default
		}
	}
	if err := d.Inject(ctx, f); err != nil {
		return f, err
	}
	if d.Heal != nil {
		i.active.Set(append(slices.Clone(i.Active()), f))
	}
	i.Note(f)
	return f, nil
}

// Heal ends a fault.
func (i *Injector) Heal(ctx context.Context, f wire.Fault) (wire.Fault, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	active := i.Active()
	at := slices.IndexFunc(active, func(a wire.Fault) bool { return a.Name == f.Name && a.Target == f.Target })
	d, err := i.find(f)
	if err != nil || at < 0 {
		return f, fmt.Errorf("%s on %s is not in force", f.Name, f.Target)
	}
	f = active[at]
	if err := d.Heal(ctx, f); err != nil {
		return f, err
	}
	i.active.Set(slices.Delete(slices.Clone(active), at, at+1))
	f.Healed = true
	i.Note(f)
	return f, nil
}
