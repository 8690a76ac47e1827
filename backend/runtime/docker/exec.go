package docker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/docker/docker/api/types"
	containers "github.com/docker/docker/api/types/container"

	"controlplane.example/playground/backend/runtime"
)

// Exec leaves the command running if ctx ends first, with its standard input
// closed: the engine has no way to kill one.
func (c *container) Exec(ctx context.Context, command []string, streams runtime.Streams) (int, error) {
	if !c.running() {
		return 0, errNotRunning
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	engine := c.engine.client
	created, err := engine.ContainerExecCreate(ctx, c.id, containers.ExecOptions{
		Cmd: command, Tty: streams.TTY, DetachKeys: detachKeys,
		AttachStdin: streams.Stdin != nil, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return 0, plain(err)
	}
	stream, err := hijack(ctx, func() (types.HijackedResponse, error) {
		return engine.ContainerExecAttach(ctx, created.ID, containers.ExecAttachOptions{Tty: streams.TTY})
	})
	if err != nil {
		return 0, err
	}
	context.AfterFunc(ctx, stream.Close)
	if streams.Stdin != nil {
		go func() {
			_, _ = io.Copy(stream.Conn, streams.Stdin)
			// For a terminal, the engine would end the output as well.
			if !streams.TTY {
				_ = stream.CloseWrite()
			}
		}()
	}
	if streams.TTY {
		go resize(ctx, streams.Resize, created.ID, engine.ContainerExecResize)
	}
	stdout := &execOutput{to: orDiscard(streams.Stdout)}
	// The engine resets the connection if the command left some input unread.
	if err := split(stdout, orDiscard(streams.Stderr), endOnError{stream.Reader}, streams.TTY); err != nil || ctx.Err() != nil {
		return 0, cmp.Or(ctx.Err(), err)
	}
	for delay := 2 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		state, err := engine.ContainerExecInspect(ctx, created.ID)
		switch {
		case err != nil:
			return 0, plain(err)
		case !state.Running && state.Pid == 0:
			return 0, errors.New(cmp.Or(string(bytes.TrimSpace(stdout.held)), "the engine could not start the command"))
		case !state.Running:
			return state.ExitCode, stdout.flush()
		case !sleep(ctx, delay):
			return 0, ctx.Err()
		}
	}
}

// endOnError takes any failure to read for the end.
type endOnError struct{ io.Reader }

func (r endOnError) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

// execOutput holds back a first write that looks like the engine's own: the output
// is where it says why a command did not start.
type execOutput struct {
	to    io.Writer
	begun bool
	held  []byte
}

func (o *execOutput) Write(p []byte) (int, error) {
	first := !o.begun
	o.begun = true
	if first && (bytes.HasPrefix(p, []byte("OCI runtime exec failed")) || bytes.HasPrefix(p, []byte("unable to find user"))) {
		o.held = bytes.Clone(p)
		return len(p), nil
	}
	if err := o.flush(); err != nil {
		return 0, err
	}
	return o.to.Write(p)
}

func (o *execOutput) flush() (err error) {
	if o.held != nil {
		_, err = o.to.Write(o.held)
		o.held = nil
	}
	return err
}
