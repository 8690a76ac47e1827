package course

import (
	"context"
	"fmt"
	"slices"
	"time"

	"controlplane.example/playground/backend/judge"
	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// attendRetry is the wait after a sandbox has failed to answer.
const attendRetry = time.Second

// attend has the present step judged, through any restart of the sandbox, and notices
// when the cluster is no longer the lab's.
func (c *Course) attend(ctx context.Context) {
	for ctx.Err() == nil {
		state := c.Seat.State()
		var again <-chan time.Time
		if state.Sandbox == nil {
			c.cannotCheck("The sandbox is " + string(state.Status.Phase) + ".")
		} else if err := c.attendOn(ctx, site{state.Sandbox, c.progress().lab}); err != nil && ctx.Err() == nil {
			c.cannotCheck(err.Error())
			again = time.After(attendRetry)
		}
		select {
		case <-state.Changed:
		case <-again:
		case <-ctx.Done():
		}
	}
}

func (c *Course) cannotCheck(why string) {
	c.show(func(p *progress) {
		if p.ruling = new(wire.Ruling); p.index() >= 0 {
			for _, check := range p.lesson.Steps[p.index()].Checks {
				p.ruling.Verdicts = append(p.ruling.Verdicts, wire.Verdict{Says: check.Says, State: wire.CheckUnknown, Sees: why})
			}
		}
	})
}

func (c *Course) attendOn(ctx context.Context, place site) error {
	found, err := place.describe(ctx)
	if err != nil {
		return err
	}
	p := c.progress()
	if found.Run == p.attempt.Run && found.Step == p.index()+1 && found.Step < len(p.lesson.Steps) && (p.isPassed() || found.Step == 0) {
		// The server stopped between beginning a step and storing that.
		if err := c.record(found.Step); err != nil {
			return err
		}
		p = c.progress()
	}
	c.show(func(now *progress) {
		if now.places, now.isLost, now.doing = found.Places, !p.isSetUpOn(found), ""; now.isLost && !p.isComplete() {
			now.doing = "The lab's cluster has been replaced, or was never finished. Your progress is kept, and a new cluster can be brought to this step."
		}
	})
	if !p.isSetUpOn(found) || p.isPassed() || p.lesson.Steps[p.index()].Kind != wire.KindDo {
		return nil
	}
	if err := place.follow(ctx, p.lesson.Steps[p.index()], func(ruling wire.Ruling) { c.show(func(p *progress) { p.ruling = &ruling }) }); err != nil {
		return err
	}
	return c.pass(ctx, place, nil)
}

// pass marks the present step, with the answers that passed it, and judges the predictions that it settles.
func (c *Course) pass(ctx context.Context, place site, answers []store.Answer) error {
	p := c.progress()
	index := p.index()
	step := p.lesson.Steps[index]
	if step.Kind == wire.KindDiagnose {
		if err := place.order(ctx, "reveal"); err != nil {
			return err
		}
	}
	facts, _, err := place.tell(ctx, step.Facts)
	if err != nil {
		return err
	}
	judged := map[int][]store.Answer{}
	for _, i := range revealedBy(p.lesson, index) {
		if judged[i], _, err = place.weigh(ctx, p.lesson.Steps[i]); err != nil {
			return err
		}
		for _, chosen := range p.attempt.Steps[i].Answers {
			if chosen.Chosen && chosen.Option < len(judged[i]) {
				judged[i][chosen.Option].Chosen = true
			}
		}
	}
	if index == len(p.lesson.Steps)-1 {
		if err := place.order(ctx, "settle"); err != nil {
			return err
		}
	}
	return c.save(func(p *progress) {
		for i, answers := range judged {
			p.attempt.Steps[i].Answers = answers
		}
		done := &p.attempt.Steps[index]
		done.Passed, done.Facts, done.Answers = time.Now(), facts, slices.Concat(done.Answers, answers)
	})
}

// tell returns the facts that hold. One that cannot be worked out is left out, and explained in flaws.
func (s site) tell(ctx context.Context, facts []lab.Fact) (told, flaws []string, _ error) {
	var expressions []string
	for _, f := range facts {
		if expressions = append(expressions, judge.Holes(f.Says)...); f.Condition != "" {
			expressions = append(expressions, f.Condition)
		}
	}
	found, err := s.find(ctx, expressions)
	for _, f := range facts {
		flaw := found[f.Condition].Error
		if flaw == "" && f.Condition != "" && found[f.Condition].Text != "true" {
			continue
		}
		text := judge.Fill(f.Says, func(expression string) string {
			if flaw == "" {
				flaw = found[expression].Error
			}
			return found[expression].Text
		})
		if flaw == "" {
			told = append(told, text)
		} else {
			flaws = append(flaws, fmt.Sprintf("%s: the fact has no value: %s", f.At, flaw))
		}
	}
	return told, flaws, err
}

// weigh judges each of a step's options as the cluster stands.
func (s site) weigh(ctx context.Context, step *lab.Step) (answers []store.Answer, flaws []string, _ error) {
	var expressions []string
	for _, o := range step.Options {
		if expressions = append(expressions, o.Holes...); o.Condition != "" {
			expressions = append(expressions, o.Condition)
		}
	}
	found, err := s.find(ctx, expressions)
	for i, o := range step.Options {
		answer := store.Answer{Option: i, Place: o.Place, Judged: true, Right: o.Right}
		if o.Condition != "" {
			answer.Right = found[o.Condition].Text == "true"
		}
		for _, hole := range o.Holes {
			value := found[hole].Text
			if found[hole].Error != "" {
				value, flaws = "(not known)", append(flaws, fmt.Sprintf("%s: %s has no value: %s", step.At, hole, found[hole].Error))
			}
			answer.Values = append(answer.Values, value)
		}
		answers = append(answers, answer)
	}
	return answers, flaws, err
}
