package course

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"slices"
	"time"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// Start opens a lab, and returns before its cluster is set up. If that would replace
// something of the learner's, and they have not confirmed, it only returns the question.
func (c *Course) Start(ctx context.Context, request wire.LabStart) (wire.LabStart, error) {
	c.moving.Lock()
	defer c.moving.Unlock()
	request.Ask = ""
	wanted, err := c.library().Find(request.ID)
	if err != nil {
		return request, err
	}
	if why := unmet(wanted, c.Lacks); why != "" {
		return request, fmt.Errorf("%s cannot run here. %s", wanted.ID, why)
	}
	var last, tenant store.Attempt
	// A sandbox that is down may hold anything.
	found := wire.Site{Touched: true}
	place, down := c.site(ctx, wanted)
	if down != nil && c.Seat.State().IsResting() {
		return request, down
	} else if down == nil {
		if found, err = place.describe(ctx); err != nil {
			return request, err
		}
	}
	for _, a := range c.Attempts() {
		if a.Lab == wanted.ID {
			last = a
		}
		if a.Run == found.Run {
			tenant = a
		}
	}
	next := progress{isPreparing: true, doing: "Starting a new cluster"}.with(wanted, last)
	if request.Resume && !last.Open && next.isSetUpOn(found) {
		c.halt()
		next.attempt.Open, next.isPreparing, next.doing = true, false, ""
		if err := c.save(func(p *progress) { *p = next }); err != nil {
			return request, err
		}
		c.work(c.attend)
		return request, nil
	}
	// What is done to a lab's cluster after the lab is free play too.
	isFreePlay := found.Touched && (!tenant.Open || c.progress().isComplete())
	if request.Ask = c.question(request, found, isFreePlay, next); request.Ask != "" && !request.Confirm {
		return request, nil
	}
	request.Ask = ""
	if isFreePlay && down == nil {
		saved := wire.Checkpoint{Name: time.Now().Format("free-play-20060102-150405")}
		if err := place.Post(ctx, "/checkpoints/save", saved, &saved); err != nil {
			return request, fmt.Errorf("your cluster cannot be saved, so nothing was started: %w. Resetting the cluster gives it up", err)
		}
		next.notices = []string{fmt.Sprintf("Your earlier cluster is saved. To return to it, restore the checkpoint `%s`, from the menu or with `playground checkpoint restore`.", saved.Name)}
	}
	if !request.Resume || last.Run == "" {
		next = next.with(wanted, store.Attempt{Lab: wanted.ID, Seed: cmp.Or(request.Seed, 1+mathrand.IntN(1_000_000)), Completed: last.Completed})
	}
	next.attempt.Run, next.attempt.Open = rand.Text(), true
	c.halt()
	if err := c.save(func(p *progress) { *p = next }); err != nil {
		return request, err
	}
	c.prepare(func(ctx context.Context) error { return c.build(ctx, found.Fresh && found.Topology == wanted.Topology) })
	return request, nil
}

// question says what starting would cost, if anything.
func (c *Course) question(request wire.LabStart, found wire.Site, isFreePlay bool, next progress) (ask string) {
	now := c.progress()
	switch {
	case isFreePlay:
		ask = "The lab needs a new cluster. Your present one is saved as a checkpoint first, but the files in its volumes are lost. Your own files stay. "
	case now.lab != nil && !now.isComplete() && !now.isLost && (found.Touched || now.attempt.Passed() > 0):
		ask = fmt.Sprintf("This replaces the cluster of “%s”, and what you have changed in it. Your own files stay. ", now.lab.Title)
		if now.lab.ID != request.ID || request.Resume {
			ask += "So do the steps that you have passed. "
		}
	}
	if !request.Resume && next.attempt.Passed() > 0 && !next.isComplete() {
		ask += fmt.Sprintf("“%s” starts again from its first step. ", next.lab.Title)
	}
	if ask != "" {
		ask += "Go on?"
	}
	return ask
}

// isSetUpOn reports whether a cluster is the attempt's own, and at its step.
func (p progress) isSetUpOn(found wire.Site) bool {
	return p.attempt.Run != "" && found.Run == p.attempt.Run && found.Step >= 0 && found.Step == p.index()
}

// prepare runs a set-up as the job, and then attends to the step. The caller holds moving.
func (c *Course) prepare(setUp func(context.Context) error) {
	c.work(func(ctx context.Context) {
		err := setUp(ctx)
		if ctx.Err() != nil {
			return
		}
		c.show(func(p *progress) {
			if p.isPreparing, p.isLost, p.doing = false, err != nil, ""; err != nil {
				p.doing = fmt.Sprintf("The lab could not be prepared: %v", err)
			}
		})
		if err == nil {
			c.attend(ctx)
		}
	})
}

// build gives the attempt a cluster, and takes that through the steps that have been passed.
func (c *Course) build(ctx context.Context, isFresh bool) error {
	p := c.progress()
	doing := func(format string, args ...any) { c.show(func(p *progress) { p.doing = fmt.Sprintf(format, args...) }) }
	starting, cancel := context.WithTimeout(ctx, seat.ResetTimeout)
	defer cancel()
	if !isFresh {
		if err := c.Seat.Reset(starting, &p.lab.Topology); err != nil {
			return err
		}
	}
	err := c.Seat.WaitReady(starting)
	place, down := c.site(starting, p.lab)
	if err = cmp.Or(err, down); err != nil {
		return err
	}
	doing("Setting the scene")
	opening := wire.SiteOpening{Run: p.attempt.Run, Lab: p.lab.ID, Files: p.lab.Handouts}
	if err := place.Post(ctx, "/site/open", opening, &opening); err != nil {
		return err
	}
	if opening.Kept != "" {
		c.show(func(p *progress) {
			p.notices = append(slices.Clone(p.notices), fmt.Sprintf("What you had in `~/lab` is now in `%s`.", opening.Kept))
		})
	}
	if err := place.setUp(ctx, p.lab.Setup); err != nil {
		return err
	}
	last := max(0, p.index())
	for i, step := range p.lesson.Steps[:last+1] {
		if err := c.enter(ctx, place, i); err != nil {
			return err
		}
		if i < p.attempt.Passed() {
			doing("Going through step %d again: %s", i+1, step.Title)
			if err := replay(ctx, place, p.lesson, i); err != nil {
				return fmt.Errorf("step %d could not be done again: %w", i+1, err)
			}
		}
	}
	return place.order(ctx, "settle")
}

// replay does to a cluster what passing a step did.
func replay(ctx context.Context, place site, lesson *lab.Lesson, index int) error {
	step, player := lesson.Steps[index], &player{site: place, log: io.Discard}
	defer player.stop()
	if err := player.play(ctx, commandsBefore(lesson, index), step.Solution.Commands); err != nil {
		return err
	}
	var err error
	switch step.Kind {
	case wire.KindDo:
		waiting, cancel := context.WithTimeoutCause(ctx, passTimeout, errors.New("its checks do not pass"))
		defer cancel()
		if err = place.follow(waiting, step, func(wire.Ruling) {}); err != nil {
			err = cmp.Or(context.Cause(waiting), err)
		}
	case wire.KindDiagnose:
		err = place.order(ctx, "reveal")
	}
	if err != nil {
		return err
	}
	return player.play(ctx, step.Why.Commands)
}

// enter sets a step up and begins it.
func (c *Course) enter(ctx context.Context, place site, index int) error {
	step := c.progress().lesson.Steps[index]
	if err := place.setUp(ctx, step.Setup); err != nil {
		return err
	}
	if err := place.begin(ctx, index, step.Remember); err != nil {
		return err
	}
	return c.record(index)
}

// record adds a step that has begun to the attempt, if it is new.
func (c *Course) record(index int) error {
	return c.save(func(p *progress) {
		if p.ruling = nil; index == len(p.attempt.Steps) {
			p.attempt.Steps = append(p.attempt.Steps, store.Step{Kind: p.lesson.Steps[index].Kind, Began: time.Now()})
		}
	})
}
