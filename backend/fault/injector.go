package fault

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/wire"
)

const (
	// patience bounds one start or one healing.
	patience = 90 * time.Second
	// lookPatience bounds a Prepare or a Repaired, which only ask questions, and the
	// undoing of a start that failed.
	lookPatience = 10 * time.Second
	// repairPeriod is how often a fault is checked for a repair by hand.
	repairPeriod = time.Second
)

var errHealedFirst = errors.New("it was healed first")

// Injector starts and heals faults. Set its fields, and then call Start.
type Injector struct {
	Definitions []Definition
	// File keeps the lasting faults.
	File string
	// Note is told of each start and each healing.
	Note func(wire.Fault)
	// Nudge is called after each stage of healing everything, to end the waits that
	// the faults have caused.
	Nudge func(context.Context)
	// Standing is what should be in effect now, hidden or not. A fault enters it
	// before its Inject, and leaves before its Heal. Only the injector sets it.
	Standing latest.Value[Set]

	// life outlasts a caller, so that one who hangs up leaves nothing half done.
	life    context.Context
	running sync.WaitGroup
	saving  sync.Mutex
	mu      sync.Mutex
	entries []*entry
	imposed []*Set
	// sweeps counts the calls of HealAll.
	sweeps atomic.Int64
	active latest.Value[[]wire.Fault]
}

// Start takes up the faults that the last run left. All work ends with ctx.
func (i *Injector) Start(ctx context.Context) error {
	i.life = ctx
	return i.load()
}

// Close waits for the work that Start's context has ended.
func (i *Injector) Close() error {
	i.running.Wait()
	return nil
}

// Break starts a fault, and returns it with its defaults filled in.
func (i *Injector) Break(ctx context.Context, request wire.Fault) (wire.Fault, error) {
	d, f, err := i.resolve(request)
	if err != nil {
		return f, err
	}
	sweeps := i.sweeps.Load()
	refusal := fmt.Errorf("%s is already in force; heal it first", Title(f))
	if i.find(f) != nil {
		return f, refusal
	}
	if d.Prepare != nil {
		ctx, cancel := context.WithTimeout(ctx, lookPatience)
		defer cancel()
		if err := d.Prepare(ctx, &f); err != nil {
			return f, fmt.Errorf("cannot start %s: %w", Title(f), err)
		}
	}
	f.Since, f.Summary = time.Now(), d.tell(f)
	ctx, abort := context.WithTimeout(i.life, patience)
	defer abort()
	e := newEntry(d, f)
	e.abort = abort
	e.turn <- struct{}{}
	defer func() { <-e.turn }()
	i.change(func() {
		if i.sweeps.Load() != sweeps {
			refusal = fmt.Errorf("cannot start %s: %w", Title(f), errHealedFirst)
		} else if !slices.ContainsFunc(i.entries, same(f)) {
			i.entries, refusal = append(i.entries, e), nil
		}
	})
	if refusal != nil {
		return f, refusal
	}
	if err = i.save(e); err == nil {
		err = d.Inject(ctx, f)
	}
	if err != nil {
		return f, i.abandon(e, err)
	}
	if d.Heal == nil {
		err = i.drop(e)
	} else {
		i.sustain(e)
	}
	i.announce(e, f)
	return f, err
}

// abandon undoes a start that failed. What cannot be undone now stays in the list.
func (i *Injector) abandon(e *entry, cause error) error {
	if errors.Is(cause, context.Canceled) {
		cause = errHealedFirst
	}
	cause = fmt.Errorf("cannot start %s: %w", Title(e.Fault), cause)
	if e.definition.Heal != nil && i.undo(e, lookPatience) != nil {
		i.sustain(e)
		i.announce(e, e.Fault)
		return fmt.Errorf("%w; it may be partly in force, so heal it", cause)
	}
	return errors.Join(cause, i.drop(e))
}

// sustain lists a fault as in force, runs it and looks out for its repair.
func (i *Injector) sustain(e *entry) {
	i.change(func() { e.started, e.healing = true, false })
	ctx, cancel := context.WithCancel(i.life)
	var run sync.WaitGroup
	e.halt = func() {
		cancel()
		run.Wait()
	}
	if e.definition.Run != nil {
		run.Go(func() { e.definition.Run(ctx, e.Fault) })
		i.running.Go(run.Wait)
	}
	if e.definition.Repaired != nil {
		i.running.Go(func() { i.awaitRepair(ctx, e) })
	}
}

func (i *Injector) awaitRepair(ctx context.Context, e *entry) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(repairPeriod):
		}
		look, cancel := context.WithTimeout(ctx, lookPatience)
		repaired := e.definition.Repaired(look, e.Fault)
		cancel()
		if repaired {
			// After a failure the fault is sustained anew, and this is tried again.
			_, _ = i.heal(ctx, e, "has been repaired, and is over")
			return
		}
	}
}

// Heal ends a fault, even one that is still starting. The target may be left out
// where only one has the fault.
func (i *Injector) Heal(ctx context.Context, f wire.Fault) (wire.Fault, error) {
	if named := Set(i.Active()).Named(f.Name); f.Target == "" && len(named) == 1 {
		f.Target = named[0].Target
	}
	if e := i.find(f); e != nil {
		e.abort()
		return i.heal(ctx, e, "is healed")
	}
	var titles []string
	for _, active := range i.Active() {
		titles = append(titles, Title(active))
	}
	if _, _, err := i.resolve(wire.Fault{Name: f.Name, Target: f.Target}); err != nil {
		return f, fmt.Errorf("%w. In force: %s", err, list(titles))
	}
	return f, fmt.Errorf("that fault is not in force. In force: %s", list(titles))
}

func (i *Injector) heal(ctx context.Context, e *entry, outcome string) (wire.Fault, error) {
	f := e.Fault
	f.Healed, f.Summary = true, fmt.Sprintf("The fault %s %s.", Title(f), outcome)
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return f, fmt.Errorf("cannot heal %s: %w", Title(f), ctx.Err())
	}
	if !slices.Contains(i.all(), e) {
		return f, nil
	}
	if err := i.undo(e, patience); err != nil {
		i.sustain(e)
		return f, fmt.Errorf("cannot heal %s: %w", Title(f), err)
	}
	err := i.drop(e)
	i.announce(e, f)
	return f, err
}

func (i *Injector) undo(e *entry, patience time.Duration) error {
	e.halt()
	i.change(func() { e.healing = true })
	ctx, cancel := context.WithTimeout(i.life, patience)
	defer cancel()
	return e.definition.Heal(ctx, e.Fault)
}

func (i *Injector) find(f wire.Fault) *entry {
	entries := i.all()
	if at := slices.IndexFunc(entries, same(f)); at >= 0 {
		return entries[at]
	}
	return nil
}

func same(f wire.Fault) func(*entry) bool {
	return func(e *entry) bool { return e.Name == f.Name && e.Target == f.Target }
}
