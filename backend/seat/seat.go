// Package seat keeps one learner's sandbox running: it launches it, launches it
// again when it dies, and resets or restores it on request.
package seat

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

const (
	firstRetry, lastRetry = time.Second, 30 * time.Second
	statusTimeout         = 5 * time.Second
)

// ResetTimeout is how long it is worth waiting for a new cluster.
const ResetTimeout = 2 * time.Minute

// Launcher starts a sandbox somewhere.
type Launcher interface {
	// Launch returns the stream to a new supervisor. Stop must work whatever
	// state that is in, and returns why it ended if that was not cleanly.
	Launch() (conn io.ReadWriteCloser, stop func() error, err error)
	// Wipe removes the cluster of a stopped sandbox. The next one has the given
	// topology, or else the last one chosen.
	Wipe(next *wire.Topology) error
	// Checkpoints works whether or not the sandbox runs.
	Checkpoints() ([]wire.Checkpoint, error)
	// Restore gives a stopped sandbox the cluster of a checkpoint.
	Restore(name string) error
}

// Seat is safe for concurrent use.
type Seat struct {
	launcher Launcher
	launched func(wire.Access) error
	swaps    chan *swap

	mu    sync.Mutex
	state State
}

// swap replaces the cluster while no sandbox runs.
type swap struct {
	doing string
	do    func() error
	done  chan error
}

func (w *swap) state() State {
	return State{Status: wire.Status{Phase: wire.PhaseStarting, Problem: w.doing}}
}

// State is a seat at one moment.
type State struct {
	// Sandbox is nil while none runs, and Status then says why.
	Sandbox *stream.Client
	Status  wire.Status
	// Ready is true once this sandbox's cluster has taken pods.
	Ready bool
	// Changed closes when there is a newer State.
	Changed chan struct{}
}

// IsResting reports whether nothing is trying to start a sandbox.
func (s State) IsResting() bool {
	return s.Status.Phase == wire.PhaseAsleep || s.Status.Phase == wire.PhaseQueued
}

// Absence says why there is no sandbox.
func (s State) Absence() error {
	return fmt.Errorf("the sandbox is %s: %s", s.Status.Phase, cmp.Or(s.Status.Problem, "try again in a moment"))
}

// New returns a seat that calls launched for each new supervisor, before anyone
// can reach it, and again whenever the learner's credentials change. It may be nil.
func New(launcher Launcher, launched func(wire.Access) error) *Seat {
	return &Seat{
		launcher: launcher, launched: launched, swaps: make(chan *swap),
		state: State{Status: wire.Status{Phase: wire.PhaseStarting}, Changed: make(chan struct{})},
	}
}

// State returns the current state.
func (s *Seat) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

func (s *Seat) set(state State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.state.Changed)
	s.state, s.state.Changed = state, make(chan struct{})
}

// Rest says why no sandbox runs. Run must not be running.
func (s *Seat) Rest(why wire.Status) { s.set(State{Status: why}) }

// Status asks the sandbox, or says why it cannot.
func (s *Seat) Status(ctx context.Context) wire.Status {
	state := s.State()
	if state.Sandbox == nil {
		return state.Status
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var status wire.Status
	if state.Sandbox.Get(ctx, "/status", &status) != nil {
		return wire.Status{Phase: wire.PhaseDown, Problem: "the supervisor does not answer"}
	}
	return status
}

// WaitReady returns once the cluster takes pods, or the sandbox is down.
func (s *Seat) WaitReady(ctx context.Context) error {
	for {
		state := s.State()
		switch {
		case state.Ready:
			return nil
		case state.Status.Phase == wire.PhaseDown:
			return errors.New(state.Status.Problem)
		case state.IsResting():
			return state.Absence()
		}
		select {
		case <-state.Changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Reset replaces the cluster with a new one, and returns once that takes pods.
// A reset that has begun goes on when ctx ends.
func (s *Seat) Reset(ctx context.Context, next *wire.Topology) error {
	return s.replace(ctx, "resetting the cluster", func() error { return s.launcher.Wipe(next) })
}

// Checkpoints lists what Restore takes.
func (s *Seat) Checkpoints() ([]wire.Checkpoint, error) { return s.launcher.Checkpoints() }

// Restore is like Reset, but the cluster is that of a checkpoint.
func (s *Seat) Restore(ctx context.Context, name string) error {
	return s.replace(ctx, "restoring the checkpoint "+name, func() error { return s.launcher.Restore(name) })
}

func (s *Seat) replace(ctx context.Context, doing string, do func() error) error {
	done := make(chan error, 1)
	for isTaken := false; !isTaken; {
		state := s.State()
		if state.IsResting() {
			return state.Absence()
		}
		select {
		case s.swaps <- &swap{doing, do, done}:
			isTaken = true
		case <-state.Changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if err := <-done; err != nil {
		return err
	}
	return s.WaitReady(ctx)
}

// Run keeps a sandbox running until ctx ends, and returns once it has stopped.
func (s *Seat) Run(ctx context.Context) {
	for retry := firstRetry; ctx.Err() == nil; {
		began := time.Now()
		reset, err := s.runOnce(ctx)
		if time.Since(began) > lastRetry {
			retry = firstRetry
		}
		if err != nil {
			s.set(State{Status: wire.Status{Phase: wire.PhaseDown, Problem: err.Error()}})
			select {
			case reset = <-s.swaps:
			case <-time.After(retry):
				retry = min(2*retry, lastRetry)
			case <-ctx.Done():
			}
		}
		if reset != nil {
			s.set(reset.state())
			reset.done <- reset.do()
		}
	}
}

// runOnce runs one supervisor until it fails, a reset is asked for or ctx ends.
func (s *Seat) runOnce(ctx context.Context) (reset *swap, err error) {
	conn, stop, err := s.launcher.Launch()
	if err != nil {
		return nil, err
	}
	sandbox, err := stream.Connect(conn)
	if err != nil {
		return nil, cmp.Or(stop(), err)
	}
	attended := make(chan error, 1)
	go func() { attended <- s.attend(ctx, sandbox) }()
	select {
	case err = <-attended:
		sandbox.Close()
		return nil, cmp.Or(stop(), err)
	case reset = <-s.swaps:
	case <-ctx.Done():
	}
	sandbox.Close()
	<-attended
	if reset != nil {
		s.set(reset.state())
	} else {
		s.set(State{Status: wire.Status{Phase: wire.PhaseAsleep, Problem: "it is stopping"}})
	}
	_ = stop()
	return reset, nil
}

// attend publishes a sandbox's progress, and returns an error when it is gone.
func (s *Seat) attend(ctx context.Context, sandbox *stream.Client) error {
	var access wire.Access
	if err := sandbox.Get(ctx, "/access", &access); err != nil {
		return err
	}
	var following sync.WaitGroup
	defer following.Wait()
	if s.launched != nil {
		if err := s.launched(access); err != nil {
			return err
		}
		following.Go(func() { s.followAccess(ctx, sandbox, access) })
	}
	s.set(State{Sandbox: sandbox})
	var ready bool
	if sandbox.Get(ctx, "/ready", &ready) == nil {
		s.set(State{Sandbox: sandbox, Ready: ready})
	}
	<-sandbox.Ended()
	return errors.New("the supervisor stopped")
}

// followAccess returns when the sandbox is gone. Each question also tells it which
// kubeconfig has been stored.
func (s *Seat) followAccess(ctx context.Context, sandbox *stream.Client, access wire.Access) {
	for sandbox.Get(ctx, fmt.Sprintf("/access/next?have=%x", sha256.Sum256([]byte(access.Kubeconfig))), &access) == nil {
		// One that cannot be stored now is tried again at the next launch.
		_ = s.launched(access)
	}
}
