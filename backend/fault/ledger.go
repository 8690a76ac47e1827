package fault

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"controlplane.example/playground/backend/wire"
)

// entry is a fault that is starting, in force or being healed.
type entry struct {
	wire.Fault
	definition Definition
	// turn is held by whoever starts or heals it.
	turn chan struct{}
	// abort cuts its start short.
	abort func()
	// halt ends its Run and waits for that. It belongs to the holder of turn.
	halt func()

	// These are guarded by the injector's lock.
	started, healing bool
	// revealed ends the hiding of a fault that is Hidden.
	revealed bool
}

func newEntry(d Definition, f wire.Fault) *entry {
	return &entry{Fault: f, definition: d, turn: make(chan struct{}, 1), abort: func() {}, halt: func() {}}
}

// Active lists the faults in force that the learner may see, oldest first. It never
// waits for one to start or heal. It and announce are all that reveals a fault.
func (i *Injector) Active() []wire.Fault {
	active, _ := i.active.Get()
	return active
}

func (i *Injector) announce(e *entry, f wire.Fault) {
	i.mu.Lock()
	f.Hidden = e.current().Hidden
	i.mu.Unlock()
	if !f.Hidden {
		i.Note(f)
	}
}

// current is the fault as it is now. The caller has the injector's lock.
func (e *entry) current() wire.Fault {
	f := e.Fault
	f.Hidden = f.Hidden && !e.revealed
	return f
}

func (i *Injector) list(wanted func(*entry) bool) (faults []wire.Fault) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, e := range i.entries {
		if wanted(e) {
			faults = append(faults, e.current())
		}
	}
	return faults
}

// InForce is Active with the hidden faults.
func (i *Injector) InForce() []wire.Fault { return i.list(func(e *entry) bool { return e.started }) }

// Passing lists those of InForce that would end with this process.
func (i *Injector) Passing() []wire.Fault {
	return i.list(func(e *entry) bool { return e.started && !e.healing && !e.definition.Lasting })
}

// Changes yields now and after each change to the faults, until ctx ends.
func (i *Injector) Changes(ctx context.Context) iter.Seq[[]wire.Fault] { return i.active.Follow(ctx) }

// Reveal shows the hidden faults that are in force, in the trace too.
func (i *Injector) Reveal() (err error) {
	var found []*entry
	i.change(func() {
		for _, e := range i.entries {
			if e.started && e.current().Hidden {
				e.revealed, found = true, append(found, e)
			}
		}
	})
	for _, e := range found {
		f := e.Fault
		f.Summary = fmt.Sprintf("Hidden since %s: %s", f.Since.Format(time.TimeOnly), f.Summary)
		i.announce(e, f)
		err = errors.Join(err, i.save(e))
	}
	return err
}

// Holds reports whether a fault is starting, in force or being healed.
func (i *Injector) Holds(name, target string) bool {
	return i.find(wire.Fault{Name: name, Target: target}) != nil
}

// Impose adds to Standing, and to no list, until lift is first called. It is for a
// fault that needs the means of another for a moment.
func (i *Injector) Impose(faults ...wire.Fault) (lift func()) {
	set := new(Set(faults))
	i.change(func() { i.imposed = append(i.imposed, set) })
	return func() {
		i.change(func() { i.imposed = slices.DeleteFunc(i.imposed, func(other *Set) bool { return other == set }) })
	}
}

func (i *Injector) all() []*entry {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.entries)
}

// change edits the list, and then publishes it.
func (i *Injector) change(edit func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	edit()
	var standing, active Set
	for _, e := range i.entries {
		if !e.healing {
			standing = append(standing, e.Fault)
		}
		if f := e.current(); e.started && !f.Hidden {
			active = append(active, f)
		}
	}
	for _, imposed := range i.imposed {
		standing = append(standing, *imposed...)
	}
	i.Standing.Set(standing)
	i.active.Set(active)
}

func (i *Injector) drop(e *entry) error {
	i.change(func() { i.entries = slices.DeleteFunc(i.entries, func(other *entry) bool { return other == e }) })
	return i.save(e)
}

// save writes the lasting faults, if the one that has changed is among them.
func (i *Injector) save(changed *entry) error {
	if !changed.definition.Lasting {
		return nil
	}
	i.saving.Lock()
	defer i.saving.Unlock()
	text, err := json.Marshal(i.list(func(e *entry) bool { return e.definition.Lasting }))
	if err != nil {
		return err
	}
	return renameio.WriteFile(i.File, text, 0o600)
}

// load takes up the lasting faults of the last run.
func (i *Injector) load() error {
	text, err := os.ReadFile(i.File)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var lasting Set
	if err == nil {
		err = json.Unmarshal(text, &lasting)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", i.File, err)
	}
	for _, f := range lasting {
		if at := slices.IndexFunc(i.Definitions, func(d Definition) bool { return d.Lasting && d.Name == f.Name }); at >= 0 {
			e := newEntry(i.Definitions[at], f)
			i.change(func() { i.entries = append(i.entries, e) })
			i.sustain(e)
		}
	}
	return nil
}
