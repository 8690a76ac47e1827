package course

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

const (
	// setupTimeout bounds one set-up script.
	setupTimeout = 3 * time.Minute
	// keptOutput is how much of a script's output is kept, from its end.
	keptOutput = 1 << 20
)

// site is a sandbox, as the place of one lab.
type site struct {
	*stream.Client
	lab *lab.Lab
}

// site returns the sandbox once one runs.
func (c *Course) site(ctx context.Context, l *lab.Lab) (site, error) {
	for {
		state := c.Seat.State()
		if state.Sandbox != nil {
			return site{state.Sandbox, l}, nil
		}
		if state.Status.Phase == wire.PhaseDown || state.IsResting() {
			return site{}, state.Absence()
		}
		select {
		case <-state.Changed:
		case <-ctx.Done():
			return site{}, ctx.Err()
		}
	}
}

func (s site) describe(ctx context.Context) (found wire.Site, err error) {
	err = s.Get(ctx, "/site", &found)
	return found, err
}

// order sends a command that takes and gives nothing.
func (s site) order(ctx context.Context, name string) error {
	return s.Post(ctx, "/site/"+name, struct{}{}, new(struct{}))
}

func (s site) begin(ctx context.Context, index int, remember map[string]string) error {
	return s.Post(ctx, "/site/step", wire.SiteStep{Step: index, Let: s.lab.Let, Remember: remember}, new(wire.SiteStep))
}

// run passes a script's output on as it comes, and returns its exit code.
func (s site) run(ctx context.Context, script wire.Script, output io.Writer) (int, error) {
	for piece, err := range stream.Lines[wire.ScriptOutput](ctx, s.Client, "/site/script", script) {
		if _, _ = output.Write(piece.Text); err != nil || piece.Ended {
			return piece.Code, err
		}
	}
	return 0, errors.New("the sandbox stopped")
}

func (s site) setUp(ctx context.Context, setup lab.Setup) error {
	if setup.IsEmpty() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	if err := s.begin(ctx, -1, nil); err != nil {
		return err
	}
	if setup.Script != "" {
		var output tail
		code, err := s.run(ctx, wire.Script{Text: setup.Script, Setup: true, Files: s.lab.Files}, &output)
		if err == nil && code != 0 {
			err = fmt.Errorf("exit code %d", code)
		}
		if err != nil {
			return fmt.Errorf("its set-up failed with %w: %s", err, output.lastLines(4))
		}
	}
	for _, f := range setup.Faults {
		if err := s.Post(ctx, "/break", f, &f); err != nil {
			return err
		}
	}
	return nil
}

// find returns the values of expressions, by expression.
func (s site) find(ctx context.Context, expressions []string) (map[string]wire.Finding, error) {
	var findings []wire.Finding
	if len(expressions) > 0 {
		if err := s.Post(ctx, "/site/findings", wire.Inquiry{Let: s.lab.Let, Expressions: expressions}, &findings); err != nil {
			return nil, err
		}
	}
	found := map[string]wire.Finding{}
	for i, finding := range findings[:min(len(findings), len(expressions))] {
		found[expressions[i]] = wire.Finding{Text: fmt.Sprintf("%.1000s", finding.Text), Error: fmt.Sprintf("%.1000s", finding.Error)}
	}
	return found, nil
}

// follow tells of each ruling on a step, and returns nil when it has passed.
func (s site) follow(ctx context.Context, step *lab.Step, tell func(wire.Ruling)) error {
	for ruling, err := range stream.Lines[wire.Ruling](ctx, s.Client, "/site/rulings", wire.Inquiry{Let: s.lab.Let, Checks: step.Checks}) {
		if err != nil || ruling.Passed {
			return err
		}
		tell(ruling)
	}
	return errors.New("the sandbox stopped")
}

// tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-keptOutput):]
	return len(p), nil
}

func (t *tail) lastLines(count int) string {
	lines := strings.Split(strings.TrimSpace(string(t.text[max(0, len(t.text)-400*count):])), "\n")
	return strings.ToValidUTF8(strings.Join(lines[max(0, len(lines)-count):], "\n"), "?")
}
