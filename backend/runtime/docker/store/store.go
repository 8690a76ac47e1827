// Package store keeps an engine's stores: Docker volumes while it runs, and tar
// files while it does not.
//
// A store has one home at a time. Its archive is deleted once a volume has been
// filled from it, and a volume once it has been archived. So where a crash left
// both, the volume is unfinished or spent, and the archive counts.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"sync"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker/builtin"
	"controlplane.example/playground/backend/runtime/docker/confine"
)

// Keeper keeps the stores of one instance.
type Keeper struct {
	Engine               *client.Client
	Instance, ArchiveDir string
	// Room, unless zero, bounds the bytes of all archives.
	Room int64
	// Image is for the containers through which files are copied. They never run.
	Image   *builtin.Image
	Create  func(context.Context, confine.Container) (id string, err error)
	Discard func(ctx context.Context, id string) error

	locks sync.Map // of *sync.Mutex, by name
	// filling is held while an archive is written into what is left of Room.
	filling sync.Mutex
}

// with runs f on a store that no other call is working on.
func (k *Keeper) with(name string, f func(archive string) error) error {
	archive, err := runtime.ArchivePath(k.ArchiveDir, name)
	if err != nil {
		return err
	}
	entry, _ := k.locks.LoadOrStore(name, new(sync.Mutex))
	lock := entry.(*sync.Mutex)
	lock.Lock()
	defer lock.Unlock()
	if err := f(archive); err != nil {
		return fmt.Errorf("store %s: %w", name, err)
	}
	return nil
}

// exists refuses a volume that has the store's name but is somebody else's.
func (k *Keeper) exists(ctx context.Context, name string) (bool, error) {
	v, err := k.Engine.VolumeInspect(ctx, confine.StoreVolume(k.Instance, name))
	if cerrdefs.IsNotFound(err) {
		return false, nil
	} else if err == nil && v.Labels[confine.InstanceLabel] != k.Instance {
		err = fmt.Errorf("the Docker volume %s is not this playground's", v.Name)
	}
	return err == nil, err
}

// Open makes a store's volume ready to mount: from its archive, or else empty.
func (k *Keeper) Open(ctx context.Context, name string) error {
	return k.with(name, func(archive string) error {
		exists, err := k.exists(ctx, name)
		if err != nil {
			return err
		}
		saved, err := os.Open(archive)
		if errors.Is(err, fs.ErrNotExist) {
			if exists {
				return nil
			}
			// An empty archive marks the new volume as unfinished, like any other.
			if err = runtime.WriteArchive(archive, emptyArchive); err == nil {
				saved, err = os.Open(archive)
			}
		}
		if err != nil {
			return err
		}
		defer func() { _ = saved.Close() }()
		if err := k.fill(ctx, name, saved); err != nil {
			return err
		}
		return os.Remove(archive)
	})
}

func (k *Keeper) fill(ctx context.Context, name string, saved io.Reader) error {
	return k.withPorter(ctx, name, func(id string) error {
		r, w := io.Pipe()
		defer func() { _ = r.Close() }()
		go func() { w.CloseWithError(rebase(w, saved, ".", porterDir)) }()
		return k.Engine.CopyToContainer(ctx, id, "/", r, container.CopyToContainerOptions{})
	})
}

// Archive saves a volume that no container uses any more, unless its archive exists.
// The volume may then be removed.
func (k *Keeper) Archive(ctx context.Context, v *volume.Volume) error {
	name, isStore := v.Labels[confine.StoreLabel]
	if !isStore {
		return nil
	}
	return k.with(name, func(archive string) error {
		if _, err := os.Stat(archive); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return k.withPorter(ctx, name, func(id string) error {
			content, _, err := k.Engine.CopyFromContainer(ctx, id, confine.StoreDir)
			if err != nil {
				return err
			}
			defer func() { _ = content.Close() }()
			return k.save(archive, content)
		})
	})
}

// ErrNoRoom means that a store was not archived, and that its volume is still its home.
var ErrNoRoom = errors.New("there is no room for its archive")

func (k *Keeper) save(archive string, content io.Reader) error {
	left := int64(math.MaxInt64)
	if k.Room > 0 {
		k.filling.Lock()
		defer k.filling.Unlock()
		left = k.Room
		for _, size := range runtime.Archives(k.ArchiveDir) {
			left -= size
		}
	}
	return runtime.WriteArchive(archive, func(w io.Writer) error { return rebase(&bounded{w, left}, content, porterDir, ".") })
}

type bounded struct {
	to   io.Writer
	left int64
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.left -= int64(len(p)); b.left < 0 {
		return 0, ErrNoRoom
	}
	return b.to.Write(p)
}

// Remove deletes a store that no pod mounts, and its archive.
func (k *Keeper) Remove(ctx context.Context, name string) error {
	return k.with(name, func(archive string) error {
		exists, err := k.exists(ctx, name)
		if exists {
			err = k.Engine.VolumeRemove(ctx, confine.StoreVolume(k.Instance, name), false)
		}
		if err != nil {
			return err
		}
		return os.RemoveAll(archive)
	})
}

func (k *Keeper) withPorter(ctx context.Context, name string, use func(id string) error) error {
	if err := k.Image.Ensure(ctx, k.Engine); err != nil {
		return err
	}
	id, err := k.Create(ctx, confine.Porter(k.Instance, k.Image.Name, name))
	if err != nil {
		return err
	}
	return errors.Join(use(id), k.Discard(ctx, id))
}
