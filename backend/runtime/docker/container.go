package docker

import (
	"context"
	"errors"
	"path"
	"sync"
	"sync/atomic"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	containers "github.com/docker/docker/api/types/container"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker/confine"
	"controlplane.example/playground/backend/runtime/docker/pause/link"
)

// killed is the exit code after SIGKILL.
const killed = 137

var errNotRunning = errors.New("the container is not running")

type container struct {
	engine  *Engine
	sandbox *sandbox
	id      string
	spec    runtime.ContainerSpec
	app     confine.App
	leave   func()

	// The container is killed when wanted ends. When watched ends, it counts as
	// killed without the engine's word for it.
	wanted, watched context.Context
	kill, abandon   context.CancelFunc

	// stream is the engine's attach stream, set once the container has started.
	stream  atomic.Pointer[types.HijackedResponse]
	clients sync.Map // with *attached as keys
	exited  chan struct{}
	exit    runtime.Exit
}

func (s *sandbox) CreateContainer(ctx context.Context, spec runtime.ContainerSpec) (runtime.Container, error) {
	e := s.engine
	ctx, done, err := e.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	c := &container{engine: e, sandbox: s, spec: spec, exited: make(chan struct{})}
	if c.app, err = s.plan(ctx, spec); err != nil {
		return nil, err
	}
	if c.leave, err = take(e.containerPlaces, "containers"); err != nil {
		return nil, err
	}
	if err = s.furnish(ctx, c.app); err == nil {
		c.id, err = e.create(ctx, c.app.Container)
	}
	if err != nil {
		c.leave()
		c.discardFiles(ctx)
		return nil, err
	}
	c.wanted, c.kill = context.WithCancel(s.alive)
	context.AfterFunc(c.wanted, c.leave)
	s.mu.Lock()
	s.containers[c.id] = c
	s.mu.Unlock()
	if s.alive.Err() != nil {
		// The sandbox's removal may have missed this one.
		return nil, errors.Join(s.whyStopped(), c.Remove(ctx))
	}
	return c, nil
}

func (s *sandbox) plan(ctx context.Context, spec runtime.ContainerSpec) (_ confine.App, err error) {
	run := confine.Run{Siblings: s.containerIDs()}
	if run.Image, err = s.engine.resolve(ctx, spec.Image); err != nil {
		return confine.App{}, err
	}
	if spec.Security.User == nil && spec.Security.Group != nil {
		image, err := s.engine.Node(s.node).Image(ctx, spec.Image)
		if err != nil {
			return confine.App{}, err
		} else if image != nil {
			run.ImageUser = image.User
		}
	}
	s.mu.Lock()
	s.runs++
	run.Number = s.runs
	s.mu.Unlock()
	return s.pod.App(spec, run)
}

func (c *container) ID() string { return c.id }

func (c *container) Start(ctx context.Context) error {
	if c.stream.Load() != nil {
		return errors.New("the container has been started before")
	}
	// Attaching comes first, so that no output is missed.
	stream, err := c.engine.attach(ctx, c.id, c.spec.Stdin)
	if err == nil {
		if err = c.engine.client.ContainerStart(ctx, c.id, containers.StartOptions{}); err != nil {
			stream.Close()
		}
	}
	if err != nil {
		c.leave()
		return plain(err)
	}
	c.watched, c.abandon = context.WithCancel(c.engine.life)
	c.stream.Store(&stream)
	go c.watch(stream)
	return nil
}

// watch passes the output on and records the exit.
func (c *container) watch(stream types.HijackedResponse) {
	defer close(c.exited)
	defer c.leave()
	defer c.kill()
	defer c.abandon()
	context.AfterFunc(c.watched, stream.Close)
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_ = split(output{c, false}, output{c, true}, stream.Reader, c.spec.TTY)
	}()
	select {
	case <-drained:
		// If this fails the container has lost its output for good, and is killed.
		_ = c.awaitExit(c.wanted)
	case <-c.wanted.Done():
	}
	c.exit = runtime.Exit{Code: killed}
	c.engine.persist(c.watched, c.finish)
	// The engine's clock may be a virtual machine's, which drifts.
	c.exit.At = time.Now()
	<-drained
	if c.app.Message != "" {
		ctx, cancel := context.WithTimeout(c.watched, pingTimeout)
		defer cancel()
		message, _ := c.sandbox.call(ctx, link.Request{Tail: path.Join(c.app.Dir, c.app.Message)})
		c.exit.Message = string(message)
	}
}

func (c *container) awaitExit(ctx context.Context) error {
	result, failure := c.engine.client.ContainerWait(ctx, c.id, containers.WaitConditionNotRunning)
	select {
	case <-result:
		return nil
	case err := <-failure:
		return err
	}
}

// finish kills the container if it still runs, and reads how it ended.
func (c *container) finish(ctx context.Context) error {
	found, err := c.engine.client.ContainerInspect(ctx, c.id)
	if err == nil && found.State.Running {
		// A conflict means that it has just exited.
		if err = c.engine.client.ContainerKill(ctx, c.id, "KILL"); err == nil || cerrdefs.IsConflict(err) {
			err = c.awaitExit(ctx)
		}
		if err == nil {
			found, err = c.engine.client.ContainerInspect(ctx, c.id)
		}
	}
	if err == nil {
		c.exit.Code, c.exit.OOMKilled = found.State.ExitCode, found.State.OOMKilled
	} else if !cerrdefs.IsNotFound(err) {
		return err
	}
	return nil
}

func (c *container) Wait() runtime.Exit {
	<-c.exited
	return c.exit
}

func (c *container) running() bool {
	select {
	case <-c.exited:
		return false
	default:
		return c.stream.Load() != nil
	}
}

// Stop does not wait for an engine that is down. The container then counts as
// killed, and its removal sees to that when the engine is back.
func (c *container) Stop(ctx context.Context, grace time.Duration) {
	if !c.running() {
		return
	}
	if grace > 0 {
		polite, cancel := context.WithTimeout(ctx, grace)
		defer cancel()
		// The engine knows the image's stop signal, but would count the grace in whole seconds.
		go func() { _ = c.engine.client.ContainerStop(polite, c.id, containers.StopOptions{Timeout: new(-1)}) }()
		select {
		case <-c.exited:
		case <-polite.Done():
		}
	}
	c.kill()
	// An exit ends watched too.
	for sleep(c.watched, pingInterval) {
		if c.engine.check(c.watched) != nil {
			c.abandon()
		}
	}
	<-c.exited
}

func (c *container) Remove(ctx context.Context) error {
	c.kill()
	c.leave()
	if c.engine.life.Err() != nil {
		return nil
	}
	if err := c.engine.discard(ctx, c.id); err != nil {
		return err
	}
	c.sandbox.mu.Lock()
	delete(c.sandbox.containers, c.id)
	c.sandbox.mu.Unlock()
	c.discardFiles(ctx)
	return nil
}

// discardFiles may fail, since the files go with the sandbox in any case.
func (c *container) discardFiles(ctx context.Context) {
	_, _ = c.sandbox.call(ctx, link.Request{Discard: c.app.Dir})
}
