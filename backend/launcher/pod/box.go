package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/inside"
	"controlplane.example/playground/backend/wire"
)

// box is one sandbox.
type box struct {
	*fleet
	id string

	// busy is held while its pod is made or deleted, or a chore runs.
	busy launcher.Lock
	// listing keeps a learner from costing the cluster more than one exec at a time.
	listing sync.Mutex
	// isStray says that it may have a pod which nobody wants. It changes only while busy is held.
	isStray atomic.Bool
}

func (b *box) Launch() (stream io.ReadWriteCloser, stop func() error, _ error) {
	err := b.busy.Alone(b.id, func(ctx context.Context) (err error) {
		if stream, err = b.launch(ctx); err != nil {
			return fmt.Errorf("cannot start the sandbox: %w", err)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return stream, sync.OnceValue(func() error {
		stream.Close()
		return b.busy.Alone(b.id, b.stop)
	}), nil
}

func (b *box) launch(ctx context.Context) (stream io.ReadWriteCloser, err error) {
	defer func() { b.isStray.Store(err != nil) }()
	if err := b.checkPolicies(ctx); err != nil {
		return nil, err
	}
	found, version, err := b.find(ctx)
	if err != nil {
		return nil, err
	}
	if isLiveSandbox(found) {
		joining, cancel := context.WithTimeout(ctx, launcher.JoinPatience)
		defer cancel()
		// One that does not start and answer in time is replaced below.
		if b.awaitStart(joining, found, version) == nil {
			if stream, err := b.connect(joining); err == nil {
				return stream, nil
			}
		}
	}
	if err := b.start(ctx, b.sandboxSpec()); err != nil {
		return nil, err
	}
	if stream, err = b.connect(ctx); err != nil && ctx.Err() == nil {
		err = cmp.Or(b.stop(ctx), err)
	}
	return stream, err
}

// stop deletes the pod, and says why it had ended, unless that was cleanly.
func (b *box) stop(ctx context.Context) error {
	last, err := b.halt(ctx)
	switch b.isStray.Store(err != nil); {
	case err != nil:
		return fmt.Errorf("lost the sandbox's pod: %w", err)
	case last == nil:
		return errors.New("the sandbox's pod was deleted")
	}
	return b.whyEnded(last)
}

// stopStray does not wait for other work on the sandbox, nor for its pod to end.
func (b *box) stopStray(ctx context.Context) error {
	if !b.isStray.Load() || !b.busy.TryLock() {
		return nil
	}
	defer b.busy.Unlock()
	var pod *v1.Pod
	var err error
	if b.isStray.Load() {
		pod, _, err = b.find(ctx)
	}
	if pod != nil {
		err = b.dismiss(ctx, pod)
	}
	b.isStray.Store(err != nil)
	return err
}

// chore runs a command on the volume in a new pod, so it works whatever has become of the last.
func (b *box) chore(ctx context.Context, command []string) ([]byte, error) {
	// If it cannot be deleted now, Run does that later.
	defer func() { _ = b.stop(ctx) }()
	if err := b.start(ctx, b.choreSpec()); err != nil {
		return nil, err
	}
	return b.run(ctx, command)
}

func (b *box) replaceCluster(command []string) error {
	return b.busy.Alone(b.id, func(ctx context.Context) error {
		_, err := b.chore(ctx, command)
		return err
	})
}

func (b *box) Wipe(next *wire.Topology) error {
	if next != nil {
		if err := next.Check(); err != nil {
			return err
		}
	}
	return b.replaceCluster(inside.Wipe(next, b.Disk))
}

func (b *box) Restore(name string) error { return b.replaceCluster(inside.Restore(name, b.Disk)) }

func (b *box) Checkpoints() ([]wire.Checkpoint, error) {
	b.listing.Lock()
	defer b.listing.Unlock()
	var runs, hasClaim bool
	var output []byte
	err := b.busy.Alone(b.id, func(ctx context.Context) error {
		pod, version, err := b.find(ctx)
		if runs = isLiveSandbox(pod); runs {
			return b.awaitStart(ctx, pod, version)
		}
		if err == nil {
			hasClaim, err = b.hasClaim(ctx)
		}
		if hasClaim {
			output, err = b.chore(ctx, inside.Checkpoints())
		}
		return err
	})
	if err == nil && runs {
		// The volume may be attached to one node only, so this runs beside the learner. They
		// can hold it up, and so it must not keep the sandbox from stopping.
		ctx, cancel := context.WithTimeout(context.Background(), launcher.JoinPatience)
		defer cancel()
		output, err = b.run(ctx, inside.Checkpoints())
	}
	if err != nil || !runs && !hasClaim {
		return []wire.Checkpoint{}, err
	}
	return inside.ReadCheckpoints(output)
}
