package container

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	containers "github.com/docker/docker/api/types/container"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/inside"
)

// podsRetry keeps a sandbox from costing the engine more than a relay a second.
const podsRetry = time.Second

// launch is the server's hold on one run of a sandbox's container.
type launch struct {
	*box
	container string
	// supervisor carries its standard error. It is nil for a sandbox that was joined.
	supervisor *pipe
	stream     *pipe
	endPods    func()
}

func (b *box) Launch() (io.ReadWriteCloser, func() error, error) {
	var l *launch
	err := b.busy.Alone(b.id, func(ctx context.Context) (err error) {
		l, err = b.launch(ctx)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return l.stream, sync.OnceValue(l.stop), nil
}

func (b *box) launch(ctx context.Context) (*launch, error) {
	if b.overLimit.Load() {
		return nil, b.overLimitError()
	}
	b.verdict.Store(nil)
	found, err := b.engine.ContainerInspect(ctx, b.name(roleSandbox))
	if err != nil && !cerrdefs.IsNotFound(err) {
		return nil, fmt.Errorf("cannot start the sandbox: %w", err)
	}
	if err == nil && found.State.Running {
		joining, cancel := context.WithTimeout(ctx, launcher.JoinPatience)
		defer cancel()
		// One that does not answer has been stopped, and starts again below.
		if l := (&launch{box: b, container: found.ID}); l.connect(joining) == nil {
			return l, nil
		}
	}
	l, err := b.startSupervisor(ctx, found)
	if err != nil {
		return nil, fmt.Errorf("cannot start the sandbox: %w", err)
	}
	return l, l.connect(ctx)
}

// startSupervisor uses the stopped container that was found, if any, unless it is out of date.
func (b *box) startSupervisor(ctx context.Context, found containers.InspectResponse) (*launch, error) {
	if b.isLow() {
		if err := b.checkSpace(ctx); err != nil {
			return nil, err
		}
	}
	image, err := b.imageID(ctx)
	if err != nil {
		return nil, err
	}
	// An earlier server may have left one at work.
	if err := b.discard(ctx, b.name(roleChore)); err != nil {
		return nil, err
	}
	l, s := &launch{box: b}, b.spec(roleSandbox, image, inside.Supervise(b.Pods != nil))
	s.Labels[specLabel] = s.digest()
	if found.Config != nil && found.Config.Labels[specLabel] == s.Labels[specLabel] && !found.State.Dead {
		l.container = found.ID
	} else if l.container, err = b.create(ctx, s); err != nil {
		return nil, err
	}
	l.supervisor, err = b.start(ctx, l.container, containers.AttachOptions{})
	return l, err
}

// connect opens the streams, or stops the sandbox and says why it could not.
func (l *launch) connect(ctx context.Context) (err error) {
	// First, since the supervisor may need its runtime before it answers.
	l.endPods = l.servePods()
	if l.stream, err = l.relay(ctx, l.container, inside.ServerSocket); err == nil {
		err = inside.AwaitGreeting(ctx, l.stream)
	}
	l.unmeasured.Store(true)
	select {
	case l.launched <- struct{}{}:
	default:
	}
	if err != nil {
		if why := l.stop(); why != nil {
			return why
		}
	}
	return err
}

// servePods keeps the broker connected, and returns what ends that and waits.
func (l *launch) servePods() (end func()) {
	if l.Pods == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		for ctx.Err() == nil {
			if conn, err := l.relay(ctx, l.container, inside.BrokerSocket); err == nil {
				keep := context.AfterFunc(ctx, func() { conn.Close() })
				l.Pods.Serve(ctx, l.id, conn)
				keep()
				conn.Close()
			}
			select {
			case <-ctx.Done():
			case <-time.After(podsRetry):
			}
		}
	})
	return func() {
		cancel()
		serving.Wait()
	}
}

// halt returns once a container has stopped, if there is one. The kill comes from the
// engine, and takes every process with the first, so nothing inside can hold it up.
func (f *fleet) halt(ctx context.Context, container string, grace time.Duration) error {
	err := f.engine.ContainerStop(ctx, container, containers.StopOptions{Timeout: new(int(grace.Seconds()))})
	if cerrdefs.IsNotFound(err) {
		return nil
	}
	return err
}

func (l *launch) stop() error {
	ctx, cancel := context.WithTimeout(context.Background(), launcher.Patience)
	defer cancel()
	if l.stream != nil {
		// The engine finishes with a container only once its output has been taken.
		l.stream.Close()
	}
	err := l.halt(ctx, l.container, launcher.StopGrace)
	l.endPods()
	var said []byte
	if l.supervisor != nil {
		select {
		case <-l.supervisor.ended:
			said = l.supervisor.stderr
		case <-time.After(time.Second):
		}
		l.supervisor.Close()
	}
	if verdict := l.verdict.Load(); verdict != nil {
		return *verdict
	}
	var found containers.InspectResponse
	if err == nil {
		found, err = l.engine.ContainerInspect(ctx, l.container)
	}
	if err != nil {
		return fmt.Errorf("lost the sandbox's container: %w", err)
	}
	return l.Ended(found.State.ExitCode, found.State.OOMKilled, said)
}
