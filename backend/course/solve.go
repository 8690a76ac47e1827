package course

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

const (
	// wrongFixGrace is how long a wrong fix is given to pass after all.
	wrongFixGrace = time.Second
	// factTimeout bounds the wait for a step's facts to have values.
	factTimeout = 10 * time.Second
)

// Proof is what a lab's test has measured.
type Proof struct {
	// Longest is the longest wait for a command or a check, which stands At a FILE:LINE.
	Longest time.Duration
	At      string
}

// Solve finishes the open lab from its present step, by the commands that it prints, and
// tells log what it does.
func (c *Course) Solve(ctx context.Context, log io.Writer) error {
	return (&solver{Course: c, log: log}).solve(ctx)
}

// Prove is Solve for a lab that has just been started. It also shows that no do step
// passes at first or after a wrong fix, and that each command does what the lesson says.
func (c *Course) Prove(ctx context.Context, log io.Writer) (Proof, error) {
	s := &solver{Course: c, log: log, isStrict: true}
	err := s.solve(ctx)
	return s.proof, err
}

type solver struct {
	*Course
	log      io.Writer
	isStrict bool
	proof    Proof
	player   *player
}

func (s *solver) waited(at string, took time.Duration) {
	if took > s.proof.Longest {
		s.proof = Proof{took, at}
	}
}

func (s *solver) solve(ctx context.Context) error {
	s.Begun()
	for {
		began := time.Now()
		p, err := s.await(ctx, func(p progress) bool { return !p.isPreparing })
		switch {
		case err != nil:
			return err
		case p.lab == nil:
			return ErrNoLab
		case p.isComplete():
			return nil
		case p.isLost || p.index() < 0:
			return errors.New(p.doing)
		}
		step := p.lesson.Steps[p.index()]
		if p.index() > 0 {
			s.waited(step.At, time.Since(began))
		}
		if !p.isPassed() || s.isStrict {
			fmt.Fprintf(s.log, "\n== Step %d, %s: %s\n", p.index()+1, step.Kind, step.Title)
			if err := s.step(ctx, p, step); err != nil {
				return err
			}
		}
		if s.progress().isComplete() {
			return nil
		}
		if _, err := s.Next(ctx, wire.LabMove{Step: p.index()}); err != nil {
			return fmt.Errorf("%s: %w", p.lesson.Steps[p.index()+1].At, err)
		}
	}
}

func (s *solver) step(ctx context.Context, p progress, step *lab.Step) error {
	place, err := s.site(ctx, p.lab)
	if err != nil {
		return err
	}
	s.player = &player{site: place, log: s.log, waited: s.waited}
	defer s.player.stop()
	if !s.isStrict {
		s.player.isForgiving = func() bool { return s.progress().isPassed() }
	}
	opening := commandsBefore(p.lesson, p.index())
	if step.Kind == wire.KindDo {
		err = s.do(ctx, step, opening)
	} else if err = s.player.play(ctx, opening, step.Solution.Commands); err == nil {
		err = s.answer(ctx, p.index(), step)
	}
	if err == nil && s.isStrict {
		err = s.review(ctx, step)
	}
	if err == nil {
		err = s.player.play(ctx, step.Why.Commands)
	}
	if err == nil && s.isStrict && s.progress().isComplete() {
		err = s.player.play(ctx, p.lesson.Debrief.Commands)
	}
	if err != nil {
		return err
	}
	return s.player.finish(ctx)
}

func (s *solver) do(ctx context.Context, step *lab.Step, opening []lab.Command) error {
	solution := step.Solution.Commands
	if len(solution) == 0 {
		opening, solution = nil, opening
	}
	if err := s.refute(ctx, step.At, "before anything is done", 0); err != nil {
		return err
	}
	if err := s.player.play(ctx, opening); err != nil {
		return err
	}
	if len(opening) > 0 {
		if err := s.refute(ctx, step.At, "by its own commands, so its solution is not tested", 0); err != nil {
			return err
		}
	}
	for _, wrong := range step.Wrong {
		if err := s.tryWrong(ctx, wrong); err != nil {
			return err
		}
	}
	fmt.Fprintln(s.log, "-- The solution")
	if err := s.player.play(ctx, solution); err != nil {
		return err
	}
	began := time.Now()
	waiting, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	p, _ := s.await(waiting, func(p progress) bool { return p.isPassed() || p.isLost })
	if !p.isPassed() {
		return fmt.Errorf("%s: the step does not pass after its solution:\n%s%s", step.At, describe(p.ruling), p.doing)
	}
	s.waited(step.At, time.Since(began))
	fmt.Fprintf(s.log, "-- Passed, %.1f s after the last command\n", time.Since(began).Seconds())
	return nil
}

func (s *solver) tryWrong(ctx context.Context, wrong lab.Passage) error {
	if !s.isStrict {
		return nil
	}
	fmt.Fprintln(s.log, "-- A wrong fix:", wrong.Title)
	split := slices.IndexFunc(wrong.Commands, func(c lab.Command) bool { return c.Undo })
	if split < 0 {
		split = len(wrong.Commands)
	}
	if err := s.player.play(ctx, wrong.Commands[:split]); err != nil {
		return err
	}
	if err := s.refute(ctx, wrong.At, "after this wrong fix", wrongFixGrace); err != nil {
		return err
	}
	if err := s.player.play(ctx, wrong.Commands[split:]); err != nil {
		return err
	}
	if _, err := s.Retry(ctx, wire.LabMove{Step: s.progress().index()}); err != nil {
		return err
	}
	return s.refute(ctx, wrong.At, "once this wrong fix is undone", 0)
}

// refute returns once, after a while, a check is seen to be false.
func (s *solver) refute(ctx context.Context, at, when string, after time.Duration) error {
	if !s.isStrict {
		return nil
	}
	grace, cancel := context.WithTimeout(ctx, after)
	defer cancel()
	_, _ = s.await(grace, progress.isPassed)
	waiting, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	p, err := s.await(waiting, func(p progress) bool { return p.isPassed() || p.ruling != nil && p.ruling.Refuted })
	switch {
	case p.isPassed():
		return fmt.Errorf("%s: the step passes %s", at, when)
	case err != nil:
		return fmt.Errorf("%s: no check is false %s:\n%s", at, when, describe(p.ruling))
	}
	fmt.Fprint(s.log, describe(p.ruling))
	return nil
}

func describe(ruling *wire.Ruling) string {
	var lines strings.Builder
	if ruling != nil {
		for _, verdict := range ruling.Verdicts {
			fmt.Fprintln(&lines, verdict)
		}
	}
	return lines.String()
}

func (s *solver) answer(ctx context.Context, index int, step *lab.Step) error {
	move := wire.LabMove{Step: index, Option: max(0, slices.IndexFunc(step.Options, func(o lab.Option) bool { return o.Right }))}
	if step.Kind != wire.KindPredict {
		right, err := s.rightAnswer(ctx, step)
		if err != nil {
			return err
		}
		move.Option, move.Place = right.Option, right.Place
	}
	if _, err := s.Answer(ctx, move); err != nil {
		return fmt.Errorf("%s: %w", step.At, err)
	}
	if !s.progress().isPassed() {
		return fmt.Errorf("%s: an option was right, and a moment later was not", step.At)
	}
	fmt.Fprintf(s.log, "-- Answered: %s%s\n", move.Place, strings.TrimSpace(wire.PlainText(step.Options[move.Option].Text)))
	return nil
}

func (s *solver) rightAnswer(ctx context.Context, step *lab.Step) (store.Answer, error) {
	answers, flaws, err := s.player.site.weigh(ctx, step)
	at := slices.IndexFunc(answers, func(a store.Answer) bool { return a.Right })
	switch {
	case err != nil:
		return store.Answer{}, err
	case s.isStrict && len(flaws) > 0:
		return store.Answer{}, errors.New(strings.Join(flaws, "\n"))
	case at < 0:
		return store.Answer{}, fmt.Errorf("%s: no option is right", step.At)
	}
	if len(answers[at].Values) > 0 {
		fmt.Fprintln(s.log, "-- Why:", strings.TrimSpace(wire.PlainText(step.Options[at].Why(answers[at].Values))))
	}
	return answers[at], nil
}

// review shows that a passed step's facts have values, and that the predictions it settles have a right answer.
func (s *solver) review(ctx context.Context, step *lab.Step) error {
	p := s.progress()
	for _, fact := range p.attempt.Steps[p.index()].Facts {
		fmt.Fprintln(s.log, "-- Fact:", fact)
	}
	var flaws []string
	// A fact has no value while the component that it speaks of is slow to answer.
	err := wait.PollUntilContextTimeout(ctx, firstPause, factTimeout, true, func(context.Context) (_ bool, err error) {
		_, flaws, err = s.player.site.tell(ctx, step.Facts)
		return len(flaws) == 0, err
	})
	if wait.Interrupted(err) && len(flaws) > 0 {
		err = errors.New(strings.Join(flaws, "\n"))
	}
	for _, i := range revealedBy(p.lesson, p.index()) {
		if err == nil {
			_, err = s.rightAnswer(ctx, p.lesson.Steps[i])
		}
	}
	return err
}
