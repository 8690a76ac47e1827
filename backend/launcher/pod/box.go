package pod

import (
	"context"
	"sync"
	"time"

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
	// strayed is since when it may have a pod that nobody uses, or zero. Busy guards it.
	strayed time.Time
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
