package docker

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"

	"controlplane.example/playground/backend/runtime/docker/confine"
	"controlplane.example/playground/backend/runtime/docker/store"
)

// Sweep removes all that an instance has in the engine, its stores included. No
// [Engine] of that instance may be open. It leaves the archives alone.
func Sweep(ctx context.Context, config Config) error {
	e, err := newEngine(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = e.client.Close() }()
	defer e.end()
	if err := ping(ctx, e.client, pingTimeout); err != nil {
		return err
	}
	return e.sweep(ctx, false)
}

// awaitSweep returns once what an earlier run left is gone. Nothing is created before.
func (e *Engine) awaitSweep(ctx context.Context) error {
	release, err := acquire(ctx, e.sweeping)
	if err != nil {
		return err
	}
	defer release()
	if e.swept {
		return nil
	}
	if err := e.check(ctx); err != nil {
		return err
	}
	if err := e.sweep(ctx, true); err != nil {
		return fmt.Errorf("cannot clear what an earlier run left in Docker: %w", err)
	}
	e.swept = true
	return nil
}

// sweep keeps a store that it was to archive and could not.
func (e *Engine) sweep(ctx context.Context, archive bool) error {
	ours := filters.NewArgs(filters.Arg("label", confine.InstanceLabel+"="+e.instance))
	list, err := e.client.ContainerList(ctx, containers.ListOptions{All: true, Filters: ours})
	if err != nil {
		return err
	}
	if err := each(list, func(c containers.Summary) error { return e.removeContainer(ctx, c.ID) }); err != nil {
		return err
	}
	volumes, err := e.client.VolumeList(ctx, volume.ListOptions{Filters: ours})
	if err != nil {
		return err
	}
	return each(volumes.Volumes, func(v *volume.Volume) error {
		if archive {
			if err := e.stores.Archive(ctx, v); errors.Is(err, store.ErrNoRoom) {
				return nil
			} else if err != nil {
				return err
			}
		}
		return e.removeVolume(ctx, v.Name)
	})
}

// each works on several items at a time, and on all of them even if some fail.
func each[T any](items []T, f func(T) error) error {
	var all sync.WaitGroup
	errs, busy := make([]error, len(items)), make(chan struct{}, 16)
	for i, item := range items {
		busy <- struct{}{}
		all.Go(func() {
			errs[i] = f(item)
			<-busy
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

// removeContainer also removes the volumes that the image declared.
func (e *Engine) removeContainer(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for {
		err := e.client.ContainerRemove(ctx, id, containers.RemoveOptions{Force: true, RemoveVolumes: true})
		if err == nil || cerrdefs.IsNotFound(err) {
			return nil
		}
		// A conflict is another removal that is under way.
		if !cerrdefs.IsConflict(err) || !sleep(ctx, 50*time.Millisecond) {
			return err
		}
	}
}

// removeVolume waits a moment for a volume in use, since the engine stops listing a
// container before it lets go of its volumes.
func (e *Engine) removeVolume(ctx context.Context, name string) error {
	for tries := 1; ; tries++ {
		err := e.client.VolumeRemove(ctx, name, false)
		if err == nil || cerrdefs.IsNotFound(err) {
			return nil
		}
		if !cerrdefs.IsConflict(err) || tries == 40 || !sleep(ctx, 50*time.Millisecond) {
			return err
		}
	}
}

// discard removes a container now, or else says why not and removes it when it can.
func (e *Engine) discard(ctx context.Context, id string) error {
	return e.nowOrLater(ctx, func(ctx context.Context) error { return e.removeContainer(ctx, id) })
}

func (e *Engine) nowOrLater(ctx context.Context, remove func(context.Context) error) error {
	err := remove(ctx)
	if err != nil {
		go e.persist(e.life, remove)
	}
	return err
}
