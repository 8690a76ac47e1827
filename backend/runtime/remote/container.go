package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote/call"
)

// killed is the exit code after SIGKILL.
const killed = 137

type container struct {
	link *link
	// call lasts as long as the container, and brings its output and its fate.
	call  *call.Call
	id    string
	stdin bool

	starting, started atomic.Bool
	start             chan error
	// exit and removal may be read once exited and gone have closed.
	exited, gone chan struct{}
	exit         runtime.Exit
	removal      error
}

func (p *pod) CreateContainer(ctx context.Context, spec runtime.ContainerSpec) (runtime.Container, error) {
	output := spec.Output
	spec.Output = nil
	made, answer, err := p.link.Begin(ctx, call.Request{Op: call.CreateContainer, ID: p.id, Container: spec})
	if err != nil {
		return nil, err
	}
	c := &container{
		link: p.link, call: made, id: answer.ID, stdin: spec.Stdin,
		start: make(chan error, 1), exited: make(chan struct{}), gone: make(chan struct{}),
	}
	go c.follow(orDiscard(output))
	return c, nil
}

func (c *container) follow(output io.Writer) {
	defer close(c.gone)
	defer c.call.Close()
	var started, exited sync.Once
	start := func(err error) { started.Do(func() { c.started.Store(err == nil); c.start <- err }) }
	exit := func(exit runtime.Exit) { exited.Do(func() { c.exit = exit; close(c.exited) }) }
	_, c.removal = c.call.Await(context.Background(), func(f call.Frame) error {
		switch f.Kind {
		case call.Data:
			// A log that fails must not stop the container.
			_, _ = output.Write(f.Data)
		case call.Started:
			_, err := f.Answer()
			start(err)
		case call.Exited:
			answer, err := f.Answer()
			exit(answer.Exit)
			return err
		}
		return nil
	})
	start(cmp.Or(c.removal, errors.New("the container has been removed")))
	exit(runtime.Exit{Code: killed, At: time.Now()})
}

func (c *container) ID() string { return c.id }

func (c *container) Start(ctx context.Context) error {
	if c.starting.Swap(true) {
		return errors.New("the container has been started before")
	}
	_ = c.call.Send(call.Start, nil)
	select {
	case err := <-c.start:
		return err
	case <-ctx.Done():
		_ = c.call.Send(call.Kill, nil)
		return ctx.Err()
	}
}

func (c *container) Wait() runtime.Exit {
	<-c.exited
	return c.exit
}

func (c *container) Stop(ctx context.Context, grace time.Duration) {
	if !c.started.Load() {
		return
	}
	if grace > 0 {
		_ = c.call.Send(call.Terminate, nil)
		select {
		case <-c.exited:
			return
		case <-time.After(grace):
		case <-ctx.Done():
		}
	}
	_ = c.call.Send(call.Kill, nil)
	<-c.exited
}

func (c *container) Usage(ctx context.Context) (runtime.Usage, error) {
	answer, err := c.link.Ask(ctx, call.Request{Op: call.Usage, ID: c.id})
	return answer.Usage, err
}

func (c *container) Remove(ctx context.Context) error {
	_ = c.call.Send(call.End, nil)
	select {
	case <-c.gone:
		return unlessGone(c.removal)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *container) Exec(ctx context.Context, command []string, streams runtime.Streams) (int, error) {
	answer, err := c.converse(ctx, call.Request{Op: call.Exec, Command: command}, streams)
	return answer.Exit.Code, err
}

func (c *container) Attach(ctx context.Context, streams runtime.Streams) error {
	if !c.stdin {
		// Input that nobody reads would hide the end of the call from the server.
		streams.Stdin = nil
	}
	_, err := c.converse(ctx, call.Request{Op: call.Attach}, streams)
	return err
}

// converse carries a client's streams until the answer.
func (c *container) converse(ctx context.Context, request call.Request, streams runtime.Streams) (call.Answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request.ID, request.Stdin, request.TTY = c.id, streams.Stdin != nil, streams.TTY
	talk, err := c.link.Open(ctx, request)
	if err != nil {
		return call.Answer{}, err
	}
	defer talk.Close()
	if streams.Stdin != nil {
		go func() {
			_, _ = io.Copy(talk.Writer(call.Data), streams.Stdin)
			_ = talk.Send(call.End, nil)
		}()
	}
	go sendSizes(ctx, talk, streams.Resize)
	return talk.Await(ctx, func(f call.Frame) error {
		to := streams.Stdout
		if f.Kind == call.Stderr {
			to = streams.Stderr
		}
		_, err := orDiscard(to).Write(f.Data)
		return err
	})
}

func sendSizes(ctx context.Context, talk *call.Call, sizes <-chan runtime.TerminalSize) {
	for {
		select {
		case size, open := <-sizes:
			if !open {
				return
			}
			talk.Tell(call.Resize, size)
		case <-ctx.Done():
			return
		}
	}
}

func orDiscard(w io.Writer) io.Writer {
	if w == nil {
		return io.Discard
	}
	return w
}
