// Package container runs each sandbox in a locked Docker container, on a volume of its own.
//
// A sandbox outlives the server: the stream to it is a relay that the engine executes, and
// the next server executes another. A stopped one keeps its container, to start sooner.
// Engines have no disk quota, so that limit holds only while Run does.
//
// docs/isolation.md says what confines a sandbox, and what does not.
package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	cerrdefs "github.com/containerd/errdefs"
	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/runtime/docker"
	"controlplane.example/playground/backend/seat"
)

// DefaultReserve is that of a [Config] that leaves it zero.
const DefaultReserve = 2 << 30

// Config describes a fleet. A changed image or limit reaches a sandbox at its next start.
type Config struct {
	// Host is the engine's address, as in DOCKER_HOST.
	Host string
	// Instance labels all that the fleet makes, so that two servers can share an engine.
	Instance string
	// Image is built from docker/Dockerfile, and is never pulled.
	Image string
	// Runtime is an OCI runtime that the engine knows, such as runsc. Empty is its default.
	Runtime string

	launcher.Limits
	// Reserve is how many bytes to keep free where the engine stores volumes.
	Reserve int64

	// Pods runs the sandboxes' pods. Without it they are simulated.
	Pods Pods
}

// Pods is the server's end of a brokered runtime.
type Pods interface {
	// Serve answers a sandbox until conn or ctx ends. It is called again if the launch lasts
	// longer, never twice at once for an ID. Ctx ends once the supervisor has.
	Serve(ctx context.Context, id string, conn io.ReadWriteCloser)
	// Wipe removes all that a stopped sandbox's pods have left.
	Wipe(ctx context.Context, id string) error
}

var validInstance = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]{0,62}$`)

func (c *Config) complete() error {
	c.Reserve = cmp.Or(c.Reserve, DefaultReserve)
	switch {
	case !validInstance.MatchString(c.Instance):
		return fmt.Errorf("%q cannot name an instance: use up to 63 letters, digits, dots, dashes and underscores, and begin with a letter or digit", c.Instance)
	case c.Image == "":
		return errors.New("no image is named for the sandboxes")
	case c.Reserve < 0:
		return errors.New("the disk reserve cannot be negative")
	}
	return c.Complete()
}

type fleet struct {
	Config
	engine *client.Client
	// launched wakes the watchdog.
	launched chan struct{}
	space    space

	mu    sync.Mutex
	boxes map[string]*box
}

// New checks a configuration, and does not call the engine.
func New(config Config) (launcher.Fleet, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	engine, err := docker.Client(config.Host)
	if err != nil {
		return nil, err
	}
	return &fleet{Config: config, engine: engine, launched: make(chan struct{}, 1), boxes: map[string]*box{}}, nil
}

func (f *fleet) Sandbox(id string) seat.Launcher { return f.box(id) }

func (f *fleet) box(id string) *box {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.boxes[id] == nil {
		f.boxes[id] = &box{fleet: f, id: id}
	}
	return f.boxes[id]
}

func (f *fleet) List(ctx context.Context) (map[string]bool, error) {
	volumes, err := f.engine.VolumeList(ctx, volume.ListOptions{Filters: f.ours(roleSandbox)})
	if err != nil {
		return nil, err
	}
	running, err := f.running(ctx)
	if err != nil {
		return nil, err
	}
	all := map[string]bool{}
	for _, v := range volumes.Volumes {
		all[v.Labels[idLabel]] = false
	}
	for _, id := range running {
		all[id] = true
	}
	return all, nil
}

func (f *fleet) running(ctx context.Context) (ids []string, _ error) {
	found, err := f.engine.ContainerList(ctx, containers.ListOptions{Filters: f.ours(roleSandbox)})
	for _, c := range found {
		ids = append(ids, c.Labels[idLabel])
	}
	return ids, err
}

func (f *fleet) Remove(ctx context.Context, id string) error {
	b := f.box(id)
	release, err := b.busy.Hold(id)
	if err != nil {
		return err
	}
	defer release()
	// No meter may start meanwhile, since it would bring the volume back.
	b.metering.Lock()
	defer b.metering.Unlock()
	b.meter = nil
	if err := errors.Join(b.discard(ctx, b.name(roleMeter)), b.discard(ctx, b.name(roleChore)), b.discard(ctx, b.name(roleSandbox))); err != nil {
		return err
	}
	// The volume goes last, so that List shows a removal that was cut short.
	if err := b.wipePods(ctx); err != nil {
		return err
	}
	if err := f.engine.VolumeRemove(ctx, b.name(roleSandbox), false); err != nil && !cerrdefs.IsNotFound(err) {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.boxes, id)
	return nil
}

func (f *fleet) Check(ctx context.Context) error {
	if err := docker.Ping(ctx, f.engine); err != nil {
		return err
	}
	info, err := f.engine.Info(ctx)
	if err != nil {
		return err
	}
	if _, known := info.Runtimes[f.Runtime]; f.Runtime != "" && !known {
		return fmt.Errorf("the Docker engine has no runtime %q; add it to the engine's daemon.json", f.Runtime)
	}
	// Such an engine would accept the limits and ignore them.
	if !info.MemoryLimit || !info.CPUCfsQuota || !info.PidsLimit {
		return errors.New("the Docker engine cannot limit a container's memory, CPU and processes; it needs those cgroup controllers")
	}
	if _, err := f.imageID(ctx); err != nil {
		return err
	}
	return f.checkSpace(ctx)
}

func (f *fleet) imageID(ctx context.Context) (string, error) {
	image, err := f.engine.ImageInspect(ctx, f.Image)
	if cerrdefs.IsNotFound(err) {
		err = fmt.Errorf("the Docker engine has no image %s; build it from docker/Dockerfile", f.Image)
	}
	return image.ID, err
}
