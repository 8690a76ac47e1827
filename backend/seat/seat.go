// Package seat keeps one learner's sandbox running: it launches it, launches it
// again when it dies, and resets it on request.
package seat

import (
	"cmp"
	"context"
	"errors"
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

// Launcher starts a sandbox somewhere.
type Launcher interface {
	// Launch returns the stream to a new supervisor. Stop must work whatever
	// state that is in, and returns why it ended if that was not cleanly.
	Launch() (conn io.ReadWriteCloser, stop func() error, err error)
	// Wipe removes the cluster of a stopped sandbox.
	Wipe() error
}

// Seat is safe for concurrent use.
type Seat struct {
	launcher Launcher
	launched func(wire.Access) error
	resets   chan chan error

	mu    sync.Mutex
	state State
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

// New returns a seat that calls launched for each new supervisor, before anyone
// can reach it.
func New(launcher Launcher, launched func(wire.Access) error) *Seat {
	return &Seat{
		launcher: launcher, launched: launched, resets: make(chan chan error),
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
func (s *Seat) Reset(ctx context.Context) error {
	wiped := make(chan error, 1)
	select {
	case s.resets <- wiped:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := <-wiped; err != nil {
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
			case reset = <-s.resets:
			case <-time.After(retry):
				retry = min(2*retry, lastRetry)
			case <-ctx.Done():
			}
		}
		if reset != nil {
			s.set(resetting)
			reset <- s.launcher.Wipe()
		}
	}
}

var resetting = State{Status: wire.Status{Phase: wire.PhaseStarting, Problem: "resetting the cluster"}}

// runOnce runs one supervisor until it fails, a reset is asked for or ctx ends.
func (s *Seat) runOnce(ctx context.Context) (reset chan error, err error) {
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
	case reset = <-s.resets:
	case <-ctx.Done():
	}
	sandbox.Close()
	<-attended
	if reset != nil {
		s.set(resetting)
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
	if err := s.launched(access); err != nil {
		return err
	}
	s.set(State{Sandbox: sandbox})
	var ready bool
	if sandbox.Get(ctx, "/ready", &ready) == nil {
		s.set(State{Sandbox: sandbox, Ready: ready})
	}
	<-sandbox.Ended()
	return errors.New("the supervisor stopped")
}
