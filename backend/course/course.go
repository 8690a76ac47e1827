// Package course takes one learner through labs: it sets their sandbox up, has it
// judge each step, and keeps their progress.
//
// The lab, the answers and the progress stay here. The sandbox is given only
// scripts to run and expressions to evaluate.
package course

import (
	"context"
	"errors"
	"slices"
	"sync"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// ErrNoLab is the error of a move in free play.
var ErrNoLab = errors.New(`no lab is open; choose one from "playground lab list", and start it with "playground lab start ID"`)

// Config is what a course works with.
type Config struct {
	Seat  *seat.Seat
	Store *store.Store
	// Learner names the seat in the store.
	Learner string
	Shelves *Shelves
	// Lacks reports whether the sandbox's machine is without something that a lab needs.
	Lacks func(need string) bool
	Rules
}

// Course is safe for concurrent use. Its moves wait until it runs.
type Course struct {
	Config
	// State is what the learner may see.
	State latest.Value[wire.LabState]

	begun chan struct{}
	// moving is held for a move, and guards life and halt.
	moving sync.Mutex
	life   context.Context
	// halt ends the one job that runs behind the moves, and waits for it.
	halt func()

	mu  sync.Mutex
	now progress
	// seen follows now.
	seen latest.Value[progress]
	// attempts follows the store.
	attempts latest.Value[[]store.Attempt]
}

// progress is the open attempt. Its slices are replaced, never changed.
type progress struct {
	// lab is nil in free play.
	lab     *lab.Lab
	lesson  *lab.Lesson
	attempt store.Attempt
	// isPreparing and isLost are explained by doing.
	isPreparing, isLost bool
	doing               string
	notices, places     []string
	// ruling is nil until the present step's checks have been judged.
	ruling *wire.Ruling
}

func (p progress) index() int { return len(p.attempt.Steps) - 1 }

func (p progress) isPassed() bool { return p.index() >= 0 && p.attempt.Steps[p.index()].IsPassed() }

func (p progress) isComplete() bool {
	return p.isPassed() && len(p.attempt.Steps) == len(p.lesson.Steps)
}

// New returns a course that has done nothing yet.
func New(config Config) *Course {
	c := &Course{Config: config, begun: make(chan struct{}), halt: func() {}}
	c.State.Set(wire.LabState{Phase: wire.LabFree})
	c.moving.Lock()
	return c
}

// Run takes up the attempt that was open, and works until ctx ends.
func (c *Course) Run(ctx context.Context) error {
	c.life = ctx
	attempts, err := c.Store.Attempts(c.Learner)
	c.attempts.Set(attempts)
	if at := slices.IndexFunc(attempts, func(a store.Attempt) bool { return a.Open }); at >= 0 {
		c.takeUp(attempts[at])
	}
	_, changed := c.Shelves.Edition.Get()
	close(c.begun)
	c.moving.Unlock()
	for err == nil && ctx.Err() == nil {
		select {
		case <-changed:
			_, changed = c.Shelves.Edition.Get()
			c.reload()
		case <-ctx.Done():
		}
	}
	c.moving.Lock()
	defer c.moving.Unlock()
	c.halt()
	return err
}

// takeUp makes a stored attempt the open one, unless its lab has gone.
func (c *Course) takeUp(attempt store.Attempt) {
	if found, err := c.Shelves.Library().Find(attempt.Lab); err == nil {
		c.show(func(p *progress) { *p = progress{notices: p.notices}.with(found, attempt) })
		c.work(c.attend)
	}
}

// with returns the progress of an attempt, without the steps that its lab no longer has.
func (p progress) with(l *lab.Lab, attempt store.Attempt) progress {
	p.lab, p.lesson, p.attempt = l, l.Draw(attempt.Seed), attempt
	for i, done := range attempt.Steps {
		if i == len(p.lesson.Steps) || p.lesson.Steps[i].Kind != done.Kind {
			p.attempt.Steps = attempt.Steps[:i]
			break
		}
	}
	return p
}

func (c *Course) reload() {
	c.moving.Lock()
	defer c.moving.Unlock()
	p := c.progress()
	if c.show(func(*progress) {}); p.lab != nil && !p.isPreparing {
		if _, err := c.Shelves.Library().Find(p.lab.ID); err == nil {
			c.halt()
			c.takeUp(c.progress().attempt)
		}
	}
}

// work replaces the job. The caller holds moving.
func (c *Course) work(job func(context.Context)) {
	c.halt()
	ctx, cancel := context.WithCancel(c.life)
	var running sync.WaitGroup
	running.Go(func() { job(ctx) })
	c.halt = func() {
		cancel()
		running.Wait()
	}
}

func (c *Course) progress() progress {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// show changes what is not stored.
func (c *Course) show(change func(*progress)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.now)
	c.publish()
}

// save changes the attempt. Nobody sees the change before it is stored.
func (c *Course) save(change func(*progress)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	next := c.now
	next.attempt.Steps = slices.Clone(next.attempt.Steps)
	change(&next)
	next.attempt.Completed = next.attempt.Completed || next.isComplete()
	if err := c.Store.Save(c.Learner, next.attempt); err != nil {
		return err
	}
	attempts, err := c.Store.Attempts(c.Learner)
	if err != nil {
		return err
	}
	c.attempts.Set(attempts)
	c.now = next
	c.publish()
	return nil
}

func (c *Course) publish() {
	c.State.Set(c.view(c.now))
	c.seen.Set(c.now)
}

// await returns the progress once it meets a condition.
func (c *Course) await(ctx context.Context, met func(progress) bool) (last progress, _ error) {
	for last = range c.seen.Follow(ctx) {
		if met(last) {
			return last, nil
		}
	}
	return last, context.Cause(ctx)
}

// Attempts returns the learner's, the one that changed last first. They must not be changed.
func (c *Course) Attempts() []store.Attempt {
	attempts, _ := c.attempts.Get()
	return attempts
}

// Begun returns once State tells of the attempt that was open when the server last ran.
func (c *Course) Begun() { <-c.begun }

// Settled returns State once nothing is being prepared, and the present checks have been judged.
func (c *Course) Settled(ctx context.Context) wire.LabState {
	c.Begun()
	p, _ := c.await(ctx, func(p progress) bool {
		return p.lab == nil || p.isLost || !p.isPreparing && (p.isPassed() || p.ruling != nil || p.places != nil && p.lesson.Steps[p.index()].Kind != wire.KindDo)
	})
	return c.view(p)
}
