package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote/call"
)

const (
	// forever is a grace that the sandbox ends by its own clock.
	forever = 1 << 60 * time.Nanosecond
	// outputPatience is how long a sandbox that takes no output can hold a removal up.
	outputPatience = 5 * time.Second
)

type container struct {
	runtime.Container
	pod     *pod
	started atomic.Bool
}

// runContainer returns once the container is gone. Ctx ends with the pod.
func (s *session) runContainer(ctx context.Context, c *call.Call, p *pod, spec runtime.ContainerSpec) (err error) {
	if spec.Image, err = s.broker.images.admit(spec.Image); err != nil {
		return err
	}
	if err := cmp.Or(checkContainer(spec, p.volumes), s.checkTarget(p, spec.Target)); err != nil {
		return err
	}
	spec.Resources, spec.Output = settle(spec.Resources), c.Writer(call.Data)
	release, err := takeAll(charge{s.containerCount, 1}, charge{s.memory, spec.Resources.MemoryLimit}, charge{s.cpu, spec.Resources.MilliCPULimit})
	if err != nil {
		return err
	}
	made := &container{pod: p}
	if err := p.change(func() error { return s.create(ctx, made, spec) }); err != nil {
		release()
		return err
	}
	// In this order, so that all is free again when the pod's removal is answered.
	defer p.containers.Done()
	defer release()
	defer s.containers.add(made.ID(), made)()
	c.Reply(call.Answer{ID: made.ID()}, nil)
	made.obey(ctx, c)
	return remove(ctx, made.Remove)
}

func (s *session) checkTarget(p *pod, id string) error {
	target, err := s.containers.find("container", id)
	return need(id == "" || err == nil && target.pod == p, "the target container %.80q is not in this pod", id)
}

// create needs the pod's lock.
func (s *session) create(ctx context.Context, made *container, spec runtime.ContainerSpec) (err error) {
	// The engine sends a copy for each subPath, all at once. Each may be the whole volume.
	var copies int64
	for _, m := range spec.Mounts {
		if path.Clean(m.SubPath) != "." {
			copies += made.pod.weights[m.Volume]
		}
	}
	if err := s.projected.take(copies); err != nil {
		return err
	}
	defer s.projected.give(copies)
	if made.Container, err = made.pod.CreateContainer(ctx, spec); err == nil {
		made.pod.containers.Add(1)
	}
	return err
}

// obey follows the sandbox's orders until it wants the container gone, and returns once that has exited.
func (c *container) obey(ctx context.Context, orders *call.Call) {
	var helpers sync.WaitGroup
	for obeyed := map[call.Kind]bool{}; ; {
		order, err := orders.Receive(ctx)
		if err != nil || order.Kind < call.Start || order.Kind > call.Kill {
			break
		}
		if obeyed[order.Kind] || order.Kind != call.Start && !c.started.Load() {
			continue
		}
		switch obeyed[order.Kind] = true; order.Kind {
		case call.Start:
			err := c.Start(ctx)
			c.started.Store(err == nil)
			// A sandbox that holds this up must not keep a container that runs from being killed.
			helpers.Go(func() {
				if orders.Tell(call.Started, call.Failure(err)); err == nil {
					orders.Tell(call.Exited, call.Answer{Exit: c.exit()})
				}
			})
		case call.Terminate:
			helpers.Go(func() { c.Stop(ctx, forever) })
		case call.Kill:
			helpers.Go(func() { c.Stop(ctx, 0) })
		}
	}
	orders.Hurry(outputPatience)
	if c.started.Load() {
		c.Stop(ctx, 0)
	}
	helpers.Wait()
}

func (c *container) exit() runtime.Exit {
	exit := c.Wait()
	if why := context.Cause(c.pod.life); errors.As(why, new(eviction)) {
		exit.Message = why.Error()
	}
	return exit
}

func (s *session) onContainer(ctx context.Context, c *call.Call, r call.Request) (a call.Answer, _ error) {
	target, err := s.containers.find("container", r.ID)
	if err != nil || !target.started.Load() {
		return a, errors.New("the container is not running")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	switch r.Op {
	case call.Usage:
		a.Usage, err = target.Usage(ctx)
	case call.Attach:
		err = target.Attach(ctx, s.streams(ctx, c, r))
	case call.Exec:
		if err = cmp.Or(need(len(r.Command) > 0, "no command specified"), each("words of a command", r.Command, maxWords, word)); err == nil {
			a.Exit.Code, err = target.Exec(ctx, r.Command, s.streams(ctx, c, r))
		}
	}
	return a, err
}

// streams returns the ends of a client's streams, which last until ctx ends.
func (s *session) streams(ctx context.Context, c *call.Call, r call.Request) runtime.Streams {
	stdin, keyboard := io.Pipe()
	sizes := make(chan runtime.TerminalSize, 1)
	streams := runtime.Streams{Stdout: c.Writer(call.Data), Stderr: c.Writer(call.Stderr), TTY: r.TTY, Resize: sizes}
	if r.Stdin {
		streams.Stdin = stdin
	} else {
		_ = stdin.Close()
	}
	context.AfterFunc(ctx, func() { _ = keyboard.Close() })
	go func() {
		for f, err := c.Receive(ctx); err == nil; f, err = c.Receive(ctx) {
			var size runtime.TerminalSize
			switch {
			case f.Kind == call.Data:
				_, _ = keyboard.Write(f.Data)
			case f.Kind == call.End:
				_ = keyboard.Close()
			case f.Kind == call.Resize && json.Unmarshal(f.Data, &size) == nil && s.pace(ctx, 1) == nil:
				// Only the latest matters.
				select {
				case <-sizes:
				default:
				}
				sizes <- size
			}
		}
	}()
	return streams
}
