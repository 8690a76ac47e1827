package container

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	cerrdefs "github.com/containerd/errdefs"

	"controlplane.example/playground/backend/launcher/inside"
	"controlplane.example/playground/backend/wire"
)

// box is one sandbox.
type box struct {
	*fleet
	id string

	// busy is held while the sandbox starts, or a chore runs.
	busy sync.Mutex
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

func (b *box) hold() (release func(), _ error) {
	if !validID.MatchString(b.id) {
		return nil, fmt.Errorf("%q cannot name a sandbox: use up to 32 lower-case letters and digits", b.id)
	}
	b.busy.Lock()
	return b.busy.Unlock, nil
}

// alone runs one piece of work on the sandbox at a time.
func (b *box) alone(work func(context.Context) error) error {
	release, err := b.hold()
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return work(ctx)
}

func (b *box) Wipe(next *wire.Topology) error {
	if next != nil {
		if err := next.Check(); err != nil {
			return err
		}
	}
	return b.alone(func(ctx context.Context) error {
		if err := b.replaceCluster(ctx, inside.Wipe(next, b.Disk)); err != nil {
			return err
		}
		return b.wipePods(ctx)
	})
}

func (b *box) Restore(name string) error {
	return b.alone(func(ctx context.Context) error { return b.replaceCluster(ctx, inside.Restore(name, b.Disk)) })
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
	err := b.alone(func(ctx context.Context) error {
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
