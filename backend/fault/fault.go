// Package fault keeps the catalogue of faults and the list of those in force.
//
// One definition serves the page, the command line and labs. Different faults start
// and heal at the same time, so that one which is stuck holds up no other.
//
//	fault.go      what a fault is
//	catalogue.go  finding a definition, and checking a request against it
//	injector.go   starting and healing one; healall.go, all of them
//	ledger.go     the list, who may see it, and the part that outlives a restart
package fault

import (
	"context"
	"slices"
	"time"

	"controlplane.example/playground/backend/wire"
)

// Stage orders the healing of everything: a fault's healing may depend on that of
// the earlier stages.
type Stage int

const (
	// NeedsNothing heals whatever else is broken.
	NeedsNothing Stage = iota
	// NeedsMembers heals once etcd's members run and reach each other.
	NeedsMembers
	// NeedsQuorum heals once etcd answers.
	NeedsQuorum
	// NeedsAPI heals once the API server takes writes.
	NeedsAPI
)

// Definition is one fault. Its functions get a known target and every option. Those
// for one target run one at a time, and return when their context ends. Only Targets
// and Inject are required.
type Definition struct {
	// FaultKind leaves Targets and Once empty.
	wire.FaultKind
	// Targets lists what it can be done to now.
	Targets func() []string
	// Prepare refuses a fault before anything has changed. It may settle options.
	Prepare func(context.Context, *wire.Fault) error
	// Inject returns once the fault is in effect.
	Inject func(context.Context, wire.Fault) error
	// Run keeps the fault going from then on, until its context ends.
	Run func(context.Context, wire.Fault)
	// Heal undoes this fault and no other. It works from the fault alone, and is
	// harmless when the learner has repaired it by hand. It also follows an Inject that
	// fails. It is nil for a fault that happens once.
	Heal  func(context.Context, wire.Fault) error
	Stage Stage
	// Lasting marks a fault that leaves something on disk or in the API. It stays in
	// force over a restart.
	Lasting bool
	// Repaired reports that the learner has ended the fault by hand. Heal then clears
	// up what is left.
	Repaired func(context.Context, wire.Fault) bool
	// Tell words what Inject has done, as a sentence.
	Tell func(wire.Fault) string
}

// Nothing is the Inject or Heal of a fault that acts through [Injector.Standing] alone.
func Nothing(context.Context, wire.Fault) error { return nil }

// Duration returns an option that has a Min and a Max.
func Duration(f wire.Fault, option string) time.Duration {
	d, _ := time.ParseDuration(f.Options[option])
	return d
}

// Set is some faults, oldest first.
type Set []wire.Fault

// Find returns a fault on a target.
func (s Set) Find(name, target string) (wire.Fault, bool) {
	if at := slices.IndexFunc(s, func(f wire.Fault) bool { return f.Name == name && f.Target == target }); at >= 0 {
		return s[at], true
	}
	return wire.Fault{}, false
}

// Has reports whether a fault is on a target.
func (s Set) Has(name, target string) bool {
	_, found := s.Find(name, target)
	return found
}

// Named returns the faults of one name.
func (s Set) Named(name string) Set {
	return slices.DeleteFunc(slices.Clone(s), func(f wire.Fault) bool { return f.Name != name })
}
