package course

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// move runs do on the present step, if that is the one that the learner means.
func (c *Course) move(ctx context.Context, index int, do func(progress, *lab.Step, site) error) error {
	c.moving.Lock()
	defer c.moving.Unlock()
	p := c.progress()
	switch {
	case p.lab == nil:
		return ErrNoLab
	case p.isPreparing:
		return errors.New("the lab is being prepared; try again in a moment")
	case p.isLost && !p.isComplete() || p.index() < 0:
		return fmt.Errorf(`the lab has no cluster; "playground lab start %s --resume" brings a new one to this step`, p.lab.ID)
	case index != p.index():
		return fmt.Errorf("the lab is at step %d, not %d", p.index()+1, index+1)
	}
	place, err := c.site(ctx, p.lab)
	if err != nil {
		return err
	}
	return do(p, p.lesson.Steps[index], place)
}

// Next begins the step after one that has passed.
func (c *Course) Next(ctx context.Context, move wire.LabMove) (wire.LabMove, error) {
	return move, c.move(ctx, move.Step, func(p progress, _ *lab.Step, place site) error {
		switch {
		case !p.isPassed():
			return errors.New("this step has not passed yet")
		case p.isComplete():
			return errors.New("the lab is complete")
		case c.holds(p):
			return errors.New("your instructor is collecting predictions; go on once they have shown them")
		}
		c.halt()
		if !p.lesson.Steps[move.Step+1].Setup.IsEmpty() {
			c.show(func(p *progress) { p.isPreparing, p.doing = true, "Setting up the next step" })
			c.prepare(func(ctx context.Context) error { return c.enter(ctx, place, move.Step+1) })
			return nil
		}
		defer c.work(c.attend)
		if err := c.enter(c.life, place, move.Step+1); err != nil {
			return fmt.Errorf("the next step needs the cluster as this one left it: %w", err)
		}
		return nil
	})
}

// Help shows the next hint, or after the last the solution.
func (c *Course) Help(ctx context.Context, move wire.LabMove) (wire.LabMove, error) {
	return move, c.move(ctx, move.Step, func(_ progress, step *lab.Step, _ site) error {
		if len(step.Solution.Text) == 0 {
			return errors.New("this step has no hints")
		}
		return c.save(func(p *progress) {
			done := &p.attempt.Steps[move.Step]
			done.Help = min(done.Help+1, len(step.Hints)+1)
		})
	})
}

// Retry has the checks forget what has happened since the step began.
func (c *Course) Retry(ctx context.Context, move wire.LabMove) (wire.LabMove, error) {
	return move, c.move(ctx, move.Step, func(_ progress, _ *lab.Step, place site) error {
		c.halt()
		defer c.work(c.attend)
		c.show(func(p *progress) { p.ruling = nil })
		return place.begin(ctx, move.Step, nil)
	})
}

// Answer takes a prediction, a quiz's answer or a diagnosis.
func (c *Course) Answer(ctx context.Context, move wire.LabMove) (wire.LabMove, error) {
	return move, c.move(ctx, move.Step, func(p progress, step *lab.Step, place site) error {
		switch {
		case step.Kind == wire.KindDo:
			return errors.New("this step takes no answer; its checks pass it")
		case p.isPassed():
			return errors.New("this step has been answered")
		case step.Kind != wire.KindDiagnose && (move.Option < 0 || move.Option >= len(step.Options)):
			return fmt.Errorf("the answers are numbered 1 to %d", len(step.Options))
		case step.Kind == wire.KindPredict:
			return c.pass(ctx, place, []store.Answer{{Option: move.Option, Chosen: true}})
		}
		all, _, err := place.weigh(ctx, step)
		if err != nil {
			return err
		}
		var answer store.Answer
		if step.Kind == wire.KindQuiz {
			answer = all[move.Option]
			all = slices.Delete(all, move.Option, move.Option+1)
		} else if answer, err = diagnose(ctx, place, all, move.Place); err != nil {
			return err
		}
		answer.Chosen = true
		isAgain := func(a store.Answer) bool { return a.Option == answer.Option && a.Place == answer.Place }
		if !answer.Right {
			return c.save(func(p *progress) {
				done := &p.attempt.Steps[move.Step]
				done.Answers = append(slices.DeleteFunc(slices.Clone(done.Answers), isAgain), answer)
			})
		}
		// A quiz then explains the options that were not tried, too.
		untried := slices.DeleteFunc(all, func(a store.Answer) bool {
			return step.Kind != wire.KindQuiz || slices.ContainsFunc(p.attempt.Steps[move.Step].Answers, func(tried store.Answer) bool { return tried.Option == a.Option })
		})
		return c.pass(ctx, place, append(untried, answer))
	})
}

// copyOf matches one member of etcd, or the second copy of a component.
var copyOf = regexp.MustCompile(`^(etcd|kube-[a-z-]+)-\d$`)

// diagnose returns the option that speaks of a place, or else of what it is a copy of.
func diagnose(ctx context.Context, place site, options []store.Answer, name string) (store.Answer, error) {
	found, err := place.describe(ctx)
	whole := copyOf.ReplaceAllString(name, "$1")
	if err == nil && !slices.Contains(found.Places, name) && !slices.Contains(found.Places, whole) {
		err = fmt.Errorf("%.80q is no part of the cluster; the parts are %s", name, strings.Join(found.Places, ", "))
	}
	best := store.Answer{Option: -1, Judged: true}
	for _, wanted := range []string{name, whole} {
		for _, option := range options {
			if option.Place == wanted && (best.Option < 0 || option.Right && !best.Right && option.Place == best.Place) {
				best = option
			}
		}
	}
	best.Place = name
	return best, err
}

// Leave returns to free play, on the same cluster. Its hidden faults are revealed.
func (c *Course) Leave(ctx context.Context, none struct{}) (struct{}, error) {
	c.moving.Lock()
	defer c.moving.Unlock()
	if c.progress().lab == nil {
		return none, nil
	}
	c.halt()
	if err := c.save(func(p *progress) { p.attempt.Open = false }); err != nil {
		c.work(c.attend)
		return none, err
	}
	c.show(func(p *progress) { *p = progress{} })
	if sandbox := c.Seat.State().Sandbox; sandbox != nil {
		// One that does not answer is stopping, and its faults with it.
		_ = site{Client: sandbox}.order(ctx, "reveal")
	}
	return none, nil
}
