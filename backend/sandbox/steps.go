package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

func (s *sandbox) startSteps() error {
	s.steps.Order = func(steps tap.StepOrders) { s.orders.Update(func(o *tap.Orders) { o.Steps = steps }) }
	s.orders.Present = s.observePresent
	s.mux.HandleFunc("GET /steps", query(func(*http.Request) (wire.Steps, error) {
		state, _ := s.steps.State.Get()
		return state, nil
	}))
	s.mux.HandleFunc("POST /steps", command(s.setBreakpoints))
	s.mux.HandleFunc("GET /steps/breakpoints", query(func(*http.Request) ([]wire.Breakpoint, error) { return s.breakpoints(), nil }))
	s.mux.HandleFunc("POST /steps/release", command(func(_ context.Context, release wire.Release) (_ wire.Release, err error) {
		release.ID, err = s.steps.Release(release.ID, time.Now())
		return release, err
	}))
	s.mux.HandleFunc("GET /steps/preview", query(func(r *http.Request) (wire.Difference, error) {
		if held := s.steps.Write(r.FormValue("id")); held != nil {
			return s.inspector.Preview(held), nil
		}
		// Routine: a page asks as a write is shown, and any page may release it.
		return wire.Difference{Note: "It is no longer held."}, nil
	}))
	s.running.Go(func() {
		wait.Until(func() { s.steps.Check(s.monitor.pages.Load() > 0, time.Now()) }, 2*time.Second, s.ctx.Done())
	})
	return nil
}

func (s *sandbox) breakpoints() []wire.Breakpoint {
	all := []wire.Breakpoint{
		{Name: wire.ComponentControllerManager, Label: "Every controller"},
		{Name: wire.ComponentScheduler, Label: "The scheduler"},
		{Name: wire.AnyKubelet, Label: "Every kubelet"},
		{Name: wire.ComponentCloud, Label: "The cloud controller"},
	}
	for _, account := range s.inspector.Names(archive.Prefix + "serviceaccounts/kube-system/") {
		if actor, component := trace.ActorOf("system:serviceaccount:kube-system:" + account); component == wire.ComponentControllerManager {
			all = append(all, wire.Breakpoint{Name: actor, Label: actor, Within: component})
		}
	}
	for _, m := range s.fleet.all() {
		all = append(all, wire.Breakpoint{Name: m.Name, Label: m.Name, Within: wire.AnyKubelet})
	}
	return all
}

func (s *sandbox) setBreakpoints(_ context.Context, wanted wire.Steps) (wire.Steps, error) {
	state, _ := s.steps.State.Get()
	// One that is set stays valid when its node has gone.
	known := slices.Clone(state.Breakpoints)
	for _, b := range s.breakpoints() {
		known = append(known, b.Name)
	}
	for _, name := range wanted.Breakpoints {
		if !slices.Contains(known, name) {
			return wanted, fmt.Errorf("there is no breakpoint %q; there are %s", name, strings.Join(known[len(state.Breakpoints):], ", "))
		}
	}
	s.steps.Set(wanted.Breakpoints, time.Now())
	state, _ = s.steps.State.Get()
	return state, nil
}
