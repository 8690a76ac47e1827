package container

import (
	"context"
	"sync"
	"sync/atomic"

	cerrdefs "github.com/containerd/errdefs"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/inside"
	"controlplane.example/playground/backend/wire"
)

// box is one sandbox.
type box struct {
	*fleet
	id string

	// busy is held while the sandbox starts, or a chore runs.
	busy launcher.Lock
	// metering is held while a meter starts or its reading is judged, and guards meter.
	metering sync.Mutex
	// meter is the one whose readings count, if any.
	meter *meter
	// unmeasured is set by a launch, so that even the briefest is followed by a measure.
	unmeasured atomic.Bool
	// failures counts the meters that have died since the last reading.
	failures atomic.Int32
	// overLimit keeps the sandbox from starting until it is wiped or restored.
	overLimit atomic.Bool
	// verdict is why the watchdog stopped the present launch, if it did.
	verdict atomic.Pointer[error]
}

func (b *box) Wipe(next *wire.Topology) error {
	if next != nil {
		if err := next.Check(); err != nil {
			return err
		}
	}
	return b.busy.Alone(b.id, func(ctx context.Context) error {
		if err := b.replaceCluster(ctx, inside.Wipe(next, b.Disk)); err != nil {
			return err
		}
		return b.wipePods(ctx)
	})
}

func (b *box) Restore(name string) error {
	return b.busy.Alone(b.id, func(ctx context.Context) error { return b.replaceCluster(ctx, inside.Restore(name, b.Disk)) })
}

// replaceCluster runs a chore that leaves the volume within its limit.
func (b *box) replaceCluster(ctx context.Context, command []string) error {
	// It may have outlived another server, and never been joined.
	if err := b.halt(ctx, b.name(roleSandbox), 0); err != nil {
		return err
	}
	// What a meter still has to say is about the old cluster.
	b.metering.Lock()
	defer b.metering.Unlock()
	b.meter = nil
	if _, err := b.chore(ctx, command); err != nil {
		return err
	}
	b.unmeasured.Store(false)
	b.overLimit.Store(false)
	return nil
}

func (b *box) wipePods(ctx context.Context) error {
	if b.Pods == nil {
		return nil
	}
	return b.Pods.Wipe(ctx, b.id)
}

func (b *box) Checkpoints() (all []wire.Checkpoint, _ error) {
	err := b.busy.Alone(b.id, func(ctx context.Context) error {
		if _, err := b.engine.VolumeInspect(ctx, b.name(roleSandbox)); cerrdefs.IsNotFound(err) {
			all = []wire.Checkpoint{}
			return nil
		}
		output, err := b.chore(ctx, inside.Checkpoints())
		if err == nil {
			all, err = inside.ReadCheckpoints(output)
		}
		return err
	})
	return all, err
}
