// Package isolation tests the container launcher against a real engine, on containers,
// files and listeners that the tests make themselves.
package isolation

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/container"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

func TestMain(m *testing.M) { os.Exit(testbed.Main(m)) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

// configure returns the configuration of a new instance, whose sandboxes end with the test.
func configure(t testing.TB) container.Config {
	t.Helper()
	config := container.Config{Host: testbed.NeedDocker(t), Image: testbed.Image(t), Instance: "test-" + rand.Text()[:8], Reserve: 1}
	fleet := open(t, config)
	t.Cleanup(func() {
		all, err := fleet.List(context.Background())
		for id := range all {
			err = errors.Join(err, fleet.Remove(context.Background(), id))
		}
		must(t, err)
	})
	return config
}

func open(t testing.TB, config container.Config) launcher.Fleet {
	t.Helper()
	fleet, err := container.New(config)
	must(t, err)
	return fleet
}

// during runs work until the test ends, or the result is called.
func during(t testing.TB, work func(context.Context)) (end func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	end = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(end)
	return end
}

type learner struct {
	*seat.Seat
	// leave stops the sandbox.
	leave func()
}

// sit returns before the cluster is ready.
func sit(t testing.TB, sandbox seat.Launcher) learner {
	s := seat.New(sandbox, func(wire.Access) error { return nil })
	return learner{s, during(t, s.Run)}
}

func patiently(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*testbed.Patience)
	t.Cleanup(cancel)
	return ctx
}

func (l learner) ready(t testing.TB) learner {
	t.Helper()
	must(t, l.WaitReady(patiently(t)))
	return l
}

// try runs a script in a shell like the terminal's, up to its first failure.
func (l learner) try(ctx context.Context, script string) (output string, _ error) {
	sandbox := l.State().Sandbox
	if sandbox == nil {
		return "", fmt.Errorf("no sandbox runs: %s", l.State().Status.Problem)
	}
	for piece, err := range stream.Lines[wire.ScriptOutput](ctx, sandbox, "/site/script", wire.Script{Text: "set -e; " + script, Aside: true}) {
		if output += strings.ReplaceAll(string(piece.Text), "\r", ""); err != nil {
			return output, err
		} else if piece.Ended && piece.Code == 0 {
			return output, nil
		}
	}
	return output, fmt.Errorf("%s\nfailed: %s", script, output)
}

// run fails the test unless a script succeeds and prints each of wanted.
func (l learner) run(t testing.TB, script string, wanted ...string) string {
	t.Helper()
	output, err := l.try(patiently(t), script)
	must(t, err)
	for _, text := range wanted {
		if !strings.Contains(output, text) {
			t.Fatalf("%s\nprinted no %q:\n%s", script, text, output)
		}
	}
	return output
}

// refused fails the test unless a command fails and says why.
func (l learner) refused(t testing.TB, command, why string) {
	t.Helper()
	l.run(t, "if ( "+command+" ); then exit 1; fi", why)
}

// problem waits until the seat is down for a reason.
func (l learner) problem(t testing.TB, why string) {
	t.Helper()
	for ctx := patiently(t); ; {
		state := l.State()
		if strings.Contains(state.Status.Problem, why) {
			return
		}
		select {
		case <-state.Changed:
		case <-ctx.Done():
			t.Fatalf("the seat is not down for %q: %+v", why, state.Status)
		}
	}
}

// works proves that a cluster still stores, schedules and runs a pod.
func (l learner) works(t testing.TB) {
	t.Helper()
	l.run(t, `kubectl wait --for=condition=Ready --timeout=150s "$(kubectl run p$RANDOM --image=playground/demo -o name)"`)
}

// typeUntil types into a new terminal, which lasts as long as the test, and waits for a text on its screen.
func (l learner) typeUntil(t testing.TB, typed, wanted string) {
	t.Helper()
	ctx := patiently(t)
	terminal, err := l.State().Sandbox.Socket(ctx, "/terminal?cols=200&rows=50", wire.MaxMessage)
	must(t, err)
	context.AfterFunc(ctx, func() { terminal.Close() })
	must(t, terminal.WriteMessage(websocket.BinaryMessage, []byte(typed+"\n")))
	for screen := ""; !strings.Contains(screen, wanted); {
		_, text, err := terminal.ReadMessage()
		if screen += string(text); err != nil {
			t.Fatalf("the terminal shows no %q: %v\n%s", wanted, err, screen)
		}
	}
}
