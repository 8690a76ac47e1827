// Package tty is the terminal of a simulated container: it echoes, edits a line at
// a time with a history, and turns Ctrl+C into an interrupt.
//
// A line is edited while a program reads it, as readline does, so that pasted lines
// appear each after its own prompt. There is no raw mode.
package tty

import (
	"bytes"
	"context"
	"sync"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

const ctrlC = 3

// Terminal has two sides: the client types with [Terminal.Type], and programs use File.
type Terminal struct {
	File *proc.File

	screen    proc.Transfer
	interrupt func()
	keys      *proc.File
	keyboard  *proc.File
	hangUp    func()

	// turn is held by the one reader that edits.
	turn    chan struct{}
	unread  []byte
	history []string
}

// New returns a terminal that draws on screen, and calls interrupt at Ctrl+C.
func New(screen proc.Transfer, interrupt func()) *Terminal {
	t := &Terminal{screen: screen, interrupt: interrupt, turn: make(chan struct{}, 1)}
	t.keys, t.keyboard = proc.Pipe()
	t.hangUp = sync.OnceFunc(t.keyboard.Release)
	t.File = &proc.File{
		Write:  t.write,
		Prompt: t.read,
		Read:   func(ctx context.Context, p []byte) (int, error) { return t.read(ctx, "", nil, p) },
	}
	return t
}

// Type takes the client's keys.
func (t *Terminal) Type(ctx context.Context, keys []byte) (int, error) {
	for i, part := range bytes.Split(keys, []byte{ctrlC}) {
		if i > 0 {
			t.draw(ctx, "^C\n")
			t.interrupt()
		}
		if _, err := t.keyboard.Write(ctx, part); err != nil {
			return 0, err
		}
	}
	return len(keys), nil
}

// HangUp gives readers io.EOF after what was typed.
func (t *Terminal) HangUp() { t.hangUp() }

func (t *Terminal) write(ctx context.Context, p []byte) (int, error) {
	if _, err := t.screen(ctx, bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n"))); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (t *Terminal) draw(ctx context.Context, text string) {
	if text != "" {
		_, _ = t.write(ctx, []byte(text))
	}
}

func (t *Terminal) read(ctx context.Context, prompt string, complete func(string) string, p []byte) (int, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	if len(t.unread) == 0 {
		e := editor{Terminal: t, ctx: ctx, prompt: prompt, complete: complete, recalled: len(t.history)}
		line, err := e.edit()
		if err != nil {
			return 0, err
		}
		t.unread = []byte(line)
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}
