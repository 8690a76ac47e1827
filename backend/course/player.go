package course

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/wire"
)

const (
	// commandTimeout bounds a block, with all its tries, and passTimeout the wait for a step's checks.
	commandTimeout, passTimeout = 2 * time.Minute, 2 * time.Minute
	// The pause between two tries grows from firstPause to longestPause.
	firstPause, longestPause = 300 * time.Millisecond, 1500 * time.Millisecond
	// headStart is the most that a silent watch gets before the next command.
	headStart = 3 * time.Second
	// loggedLines is how much of an output is logged.
	loggedLines = 40
)

// commandsBefore returns what a lesson prints up to a step's hints.
func commandsBefore(lesson *lab.Lesson, index int) []lab.Command {
	if index == 0 {
		return slices.Concat(lesson.Situation.Commands, lesson.Steps[0].Commands)
	}
	return lesson.Steps[index].Commands
}

// player runs a lesson's commands, as a learner would who clicks each.
type player struct {
	site site
	log  io.Writer
	// isForgiving goes on after a command that does not do what the lesson says, as on a
	// cluster where the learner has done part of the step. It may be nil.
	isForgiving func() bool
	// waited is told how long each block took.
	waited  func(at string, took time.Duration)
	watches []*watch
}

type watch struct {
	lab.Command
	stop    func()
	mu      sync.Mutex
	printed tail
}

func (w *watch) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.printed.Write(p)
}

func (w *watch) output() *tail {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &tail{slices.Clone(w.printed.text)}
}

func (p *player) play(ctx context.Context, passages ...[]lab.Command) error {
	for _, command := range slices.Concat(passages...) {
		fmt.Fprintln(p.log, "$", strings.ReplaceAll(command.Text, "\n", "\n  "))
		if command.Watch {
			p.watch(ctx, command)
			continue
		}
		began := time.Now()
		if err := p.run(ctx, command); err != nil && (p.isForgiving == nil || ctx.Err() != nil) {
			return err
		}
		if p.waited != nil {
			p.waited(command.At, time.Since(began))
		}
	}
	return nil
}

func (p *player) run(ctx context.Context, command lab.Command) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var output *tail
	var complaint string
	for pause := firstPause; ctx.Err() == nil; pause = min(pause*3/2, longestPause) {
		printed := new(tail)
		code, err := p.site.run(ctx, wire.Script{Text: command.Text}, printed)
		if err != nil && output != nil {
			break
		}
		if output, complaint = printed, complain(command, code, printed, err); complaint == "" || !command.Retry || p.isForgiving != nil && p.isForgiving() {
			break
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return p.report(ctx, command, output, complaint)
}

func complain(command lab.Command, code int, output *tail, err error) string {
	switch missing := command.Missing(string(output.text)); {
	case err != nil:
		return "did not finish: " + err.Error()
	case command.Fails && code == 0:
		return "succeeds, and should fail"
	case !command.Fails && code != 0:
		return fmt.Sprintf("fails with exit code %d", code)
	case missing != "":
		return fmt.Sprintf("does not print %q", missing)
	}
	return ""
}

func (p *player) report(ctx context.Context, command lab.Command, output *tail, complaint string) error {
	if output == nil {
		return ctx.Err()
	}
	if len(output.text) > 0 {
		fmt.Fprintln(p.log, output.lastLines(loggedLines))
	}
	if complaint == "" {
		return nil
	}
	return fmt.Errorf("%s: the command %s", command.At, complaint)
}

func (p *player) watch(ctx context.Context, command lab.Command) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	w := &watch{Command: command, stop: func() {
		cancel()
		running.Wait()
	}}
	running.Go(func() { _, _ = p.site.run(ctx, wire.Script{Text: command.Text, Aside: true}, w) })
	p.watches = append(p.watches, w)
	w.await(ctx, headStart, func(printed string) bool { return printed != "" })
}

func (w *watch) await(ctx context.Context, patience time.Duration, met func(printed string) bool) {
	_ = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(context.Context) (bool, error) { return met(string(w.output().text)), nil })
}

// finish ends the watches, once they have printed what they are said to.
func (p *player) finish(ctx context.Context) error {
	defer p.stop()
	for _, w := range p.watches {
		if p.isForgiving == nil {
			w.await(ctx, commandTimeout, func(printed string) bool { return w.Missing(printed) == "" })
		}
		fmt.Fprintln(p.log, "… meanwhile,", w.Text)
		output := w.output()
		if err := p.report(ctx, w.Command, output, complain(lab.Command{Output: w.Output}, 0, output, nil)); err != nil && p.isForgiving == nil {
			return err
		}
	}
	return nil
}

func (p *player) stop() {
	for _, w := range p.watches {
		w.stop()
	}
	p.watches = nil
}
