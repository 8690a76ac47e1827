package docker

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/docker/docker/api/types"
	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"controlplane.example/playground/backend/runtime"
)

// detachKeys replaces Ctrl+P Ctrl+Q, which the engine would take from a terminal's
// input for itself. It cannot be turned off, so it is something that nobody types.
const detachKeys = "ctrl-^,ctrl-],ctrl-^,ctrl-^,ctrl-],ctrl-],ctrl-^,ctrl-]"

// clientPatience is how long an attached client may hold up a container's output.
const clientPatience = 10 * time.Second

func (e *Engine) attach(ctx context.Context, id string, stdin bool) (types.HijackedResponse, error) {
	return hijack(ctx, func() (types.HijackedResponse, error) {
		return e.client.ContainerAttach(ctx, id, containers.AttachOptions{Stream: true, Stdin: stdin, Stdout: true, Stderr: true, DetachKeys: detachKeys})
	})
}

// hijack returns when ctx ends, which the client does not once it has connected.
func hijack(ctx context.Context, open func() (types.HijackedResponse, error)) (types.HijackedResponse, error) {
	type result struct {
		stream types.HijackedResponse
		err    error
	}
	opened := make(chan result)
	go func() {
		stream, err := open()
		select {
		case opened <- result{stream, err}:
		case <-ctx.Done():
			if err == nil {
				stream.Close()
			}
		}
	}()
	select {
	case r := <-opened:
		return r.stream, plain(r.err)
	case <-ctx.Done():
		return types.HijackedResponse{}, ctx.Err()
	}
}

// split copies an attach stream, which has frames unless it is a terminal's.
func split(stdout, stderr io.Writer, stream io.Reader, tty bool) (err error) {
	if tty {
		_, err = io.Copy(stdout, stream)
	} else {
		_, err = stdcopy.StdCopy(stdout, stderr, stream)
	}
	return err
}

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return w
}

type chunk struct {
	data   []byte
	stderr bool
}

// attached is one client of a container's main process.
type attached struct {
	chunks chan chunk
	gone   <-chan struct{}
	drop   context.CancelCauseFunc
}

// output hands what a container writes to its log and its clients.
type output struct {
	*container
	stderr bool
}

func (o output) Write(p []byte) (int, error) {
	var clients []*attached
	// A client that attaches on seeing this output in the log must not get it too.
	for client := range o.clients.Range {
		clients = append(clients, client.(*attached))
	}
	// A log that fails must not stop the container.
	_, _ = orDiscard(o.spec.Output).Write(p)
	for _, client := range clients {
		select {
		case client.chunks <- chunk{bytes.Clone(p), o.stderr}:
		case <-client.gone:
		case <-time.After(clientPatience):
			client.drop(errors.New("the client did not keep up with the container's output"))
		}
	}
	return len(p), nil
}

func (c *container) Attach(ctx context.Context, streams runtime.Streams) error {
	if !c.running() {
		return errNotRunning
	}
	ctx, drop := context.WithCancelCause(ctx)
	defer drop(nil)
	client := &attached{make(chan chunk, 32), ctx.Done(), drop}
	c.clients.Store(client, nil)
	defer c.clients.Delete(client)
	if c.spec.Stdin && streams.Stdin != nil {
		go c.feed(ctx, streams.Stdin)
	}
	if c.spec.TTY {
		go resize(ctx, streams.Resize, c.id, c.engine.client.ContainerResize)
	}
	show := func(out chunk) error {
		to := streams.Stdout
		if out.stderr {
			to = streams.Stderr
		}
		_, err := orDiscard(to).Write(out.data)
		return err
	}
	for {
		select {
		case out := <-client.chunks:
			if err := show(out); err != nil {
				return err
			}
		case <-c.exited:
			for len(client.chunks) > 0 {
				if err := show(<-client.chunks); err != nil {
					return err
				}
			}
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// feed passes a client's input on until it ends or the client leaves.
func (c *container) feed(ctx context.Context, stdin io.Reader) {
	stream := c.stream.Load()
	ctx, done := context.WithCancel(ctx)
	defer done()
	// A terminal has no half to close: the engine would end its output as well.
	if c.spec.StdinOnce && !c.spec.TTY {
		context.AfterFunc(ctx, func() { _ = stream.CloseWrite() })
	}
	for keys := make([]byte, 32<<10); ; {
		n, err := stdin.Read(keys)
		if ctx.Err() != nil {
			return
		}
		if _, failed := stream.Conn.Write(keys[:n]); err != nil || failed != nil {
			return
		}
	}
}

func resize(ctx context.Context, sizes <-chan runtime.TerminalSize, id string, set func(context.Context, string, containers.ResizeOptions) error) {
	for {
		select {
		case size, open := <-sizes:
			if !open {
				return
			}
			// It fails once the process has exited, which ends the session anyway.
			_ = set(ctx, id, containers.ResizeOptions{Width: uint(size.Width), Height: uint(size.Height)})
		case <-ctx.Done():
			return
		}
	}
}
