package sandbox

import (
	"cmp"
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/wire"
)

// The layers of the catalogue that belong to the control plane.
const (
	componentLayer = "Component"
	etcdLayer      = "etcd"
	apiLayer       = "API server"
)

// faultsFile, in the cluster's folder, keeps the faults that outlast a restart.
const faultsFile = "faults.json"

func (s *sandbox) startFaults() error {
	cloud, err := s.startCloud()
	if err != nil {
		return err
	}
	api, err := s.apiFaults()
	if err != nil {
		return err
	}
	s.faults.Definitions = slices.Concat(s.componentFaults(), cloud.faults(), s.etcdFaults(), api, s.nodeFaults())
	for at, d := range s.faults.Definitions {
		if d.Stage >= fault.NeedsQuorum {
			s.faults.Definitions[at] = s.onTrueData(d)
		}
	}
	s.faults.File = filepath.Join(s.plane.Dir, faultsFile)
	s.faults.Note = s.noteFault
	s.faults.Nudge = func(ctx context.Context) { s.endBackOff(ctx, s.plane.Components()...) }
	s.mux.HandleFunc("GET /faults", query(func(*http.Request) ([]wire.FaultKind, error) { return s.faults.Catalogue(), nil }))
	s.mux.HandleFunc("POST /break", command(s.faults.Break))
	s.mux.HandleFunc("POST /heal", command(s.faults.Heal))
	s.mux.HandleFunc("POST /heal/all", command(func(context.Context, wire.Healing) (wire.Healing, error) { return s.faults.HealAll() }))
	s.own(&s.faults)
	return s.faults.Start(s.ctx)
}

func (s *sandbox) noteFault(f wire.Fault) {
	s.recorder.Stirred()
	s.work.stir()
	s.recorder.Note(wire.Event{
		Time: time.Now(), Stage: wire.StageFault, Outcome: wire.OutcomeOK, Actor: wire.ComponentSupervisor, Component: f.Target, Fault: &f, Summary: f.Summary,
	})
	s.statusChanged()
}

// awaitFaults returns once the standing faults meet a condition.
func (s *sandbox) awaitFaults(ctx context.Context, met func(fault.Set) bool) error {
	for set := range s.faults.Standing.Follow(ctx) {
		if met(set) {
			break
		}
	}
	return ctx.Err()
}

// awaitEffect returns once what a fault has set going can be seen.
func awaitEffect(ctx context.Context, seen func() bool) error {
	return wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) { return seen(), nil })
}

// persist tries until it succeeds, and returns its last error if ctx ends first.
func persist(ctx context.Context, try func() error) error {
	var last error
	ended := wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) {
		err := try()
		if ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if ended == nil {
		return nil
	}
	return cmp.Or(last, ended)
}

func componentNames(components []controlplane.Component) []string {
	var names []string
	for _, c := range components {
		names = append(names, c.Name)
	}
	return names
}

// faultTarget returns the component of a name. One that has gone has no process.
func (s *sandbox) faultTarget(name string) controlplane.Component {
	for _, c := range s.plane.Components() {
		if c.Name == name {
			return c
		}
	}
	return controlplane.Component{Name: name}
}

func onlyTarget(name string) func() []string { return func() []string { return []string{name} } }

// sentence is the Tell of a fault whose words depend on its target alone.
func sentence(rest string) func(wire.Fault) string {
	return func(f wire.Fault) string { return f.Target + " " + rest }
}
