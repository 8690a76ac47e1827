package sandbox

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/wire"
)

const (
	faultStop   = "stop"
	faultCrash  = "crash"
	faultFreeze = "freeze"
	// imposedFlags is in no catalogue.
	imposedFlags = "flags"
)

var errNotRunning = errors.New("it is not running")

func (s *sandbox) componentFaults() []fault.Definition {
	targets := func() []string { return componentNames(s.plane.Components()) }
	return []fault.Definition{{
		FaultKind: wire.FaultKind{Name: faultStop, Layer: componentLayer, Summary: "Kills the process, and keeps it from starting again."},
		Targets:   targets, Tell: sentence("is killed, and kept down."),
		Inject: func(ctx context.Context, f wire.Fault) error {
			return awaitEffect(ctx, func() bool { return s.pid(s.faultTarget(f.Target)) == 0 })
		},
		Heal: func(ctx context.Context, f wire.Fault) error {
			s.endBackOff(ctx, s.faultTarget(f.Target))
			return nil
		},
	}, {
		FaultKind: wire.FaultKind{Name: faultCrash, Layer: componentLayer, Summary: "Kills the process once. Its node starts it again, later after each crash."},
		Targets:   targets, Tell: sentence("is killed once, and its node will start it again."),
		Inject: func(ctx context.Context, f wire.Fault) error { return s.killOnce(ctx, s.faultTarget(f.Target)) },
	}, {
		FaultKind: wire.FaultKind{Name: faultFreeze, Layer: componentLayer, Summary: "Suspends the process with SIGSTOP. Its connections stay open, and nothing answers."},
		Targets:   targets, Tell: sentence("is frozen: its connections stay open, and nothing answers."),
		Inject: func(ctx context.Context, f wire.Fault) error { return s.awaitFrozen(ctx, f.Target, true) },
		Heal:   func(ctx context.Context, f wire.Fault) error { return s.awaitFrozen(ctx, f.Target, false) },
	}}
}

func keptDown(set fault.Set, component string) bool { return set.Has(faultStop, component) }

// isHeld reports whether a component is stopped or frozen, or its machine is off.
func (s *sandbox) isHeld(c controlplane.Component) bool {
	set, _ := s.faults.Standing.Get()
	m := s.fleet.get(c.Node.Name)
	return keptDown(set, c.Name) || set.Has(faultFreeze, c.Name) || m == nil || m.life.Err() != nil
}

// extraFlags is imposed to start a component with flags that must not stay in its manifest.
func extraFlags(c controlplane.Component, flags ...string) wire.Fault {
	return wire.Fault{Name: imposedFlags, Target: c.Name, Options: map[string]string{imposedFlags: strings.Join(flags, " ")}}
}

func (s *sandbox) imposedFlags(component string) []string {
	set, _ := s.faults.Standing.Get()
	f, _ := set.Find(imposedFlags, component)
	return strings.Fields(f.Options[imposedFlags])
}

// govern keeps one process as the faults want it, from its start to its end.
func (s *sandbox) govern(ctx context.Context, component string, child *os.Process) {
	frozen := false
	for set := range s.faults.Standing.Follow(ctx) {
		// A signal fails only when the process has ended.
		switch freeze := set.Has(faultFreeze, component); {
		case keptDown(set, component):
			_ = child.Kill()
		case freeze:
			_, frozen = child.Signal(syscall.SIGSTOP), true
		case frozen:
			_, frozen = child.Signal(syscall.SIGCONT), false
		}
	}
}

func (s *sandbox) killOnce(ctx context.Context, c controlplane.Component) error {
	pid := s.pid(c)
	if pid == 0 || syscall.Kill(pid, syscall.SIGKILL) != nil {
		return errNotRunning
	}
	return awaitEffect(ctx, func() bool { return s.pid(c) != pid })
}

func (s *sandbox) awaitFrozen(ctx context.Context, component string, want bool) error {
	return awaitEffect(ctx, func() bool {
		pid := s.pid(s.faultTarget(component))
		if pid == 0 {
			return true
		}
		states, err := (&process.Process{Pid: int32(pid)}).StatusWithContext(ctx)
		return err != nil || slices.Contains(states, process.Stop) == want
	})
}

// endBackOff has those of the components that are down start without further delay.
func (s *sandbox) endBackOff(ctx context.Context, components ...controlplane.Component) {
	// An agent that is busy starting a component has no back-off to end.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var ending sync.WaitGroup
	for _, c := range components {
		if m := s.fleet.get(c.Node.Name); m != nil && m.agent != nil {
			ending.Go(func() { m.agent.ForgetCrashes(ctx, c.PodName()) })
		}
	}
	ending.Wait()
}
