package docker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/docker/docker/client"
	"golang.org/x/time/rate"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker/builtin"
	"controlplane.example/playground/backend/runtime/docker/confine"
	"controlplane.example/playground/backend/runtime/docker/store"
)

// MaxContainers is how many app containers may run at once on one [Engine], and
// how many pods.
const MaxContainers = 100

const (
	// maxStarting keeps a burst of pods from crowding out the control plane.
	maxStarting = 4
	// callTimeout bounds a call that no caller's context does.
	callTimeout = time.Minute
)

var errClosed = errors.New("the Docker runtime has been closed")

// Config says which engine to use, and as whom.
type Config struct {
	// Host is an address that [Find] returned.
	Host string
	// Instance labels all that is created. It must be the same at each start of one
	// playground, and differ from that of any other on the engine.
	Instance string
	// ArchiveDir is where stores rest while no engine runs.
	ArchiveDir string

	// The rest are optional, and for pods whose owner is not trusted with the machine.

	// Tighten has the last word on each container.
	Tighten func(*confine.Container)
	// Packets paces what all pods send, since this process is their router.
	Packets *rate.Limiter
	// ArchiveRoom bounds the bytes of all archives. A store that does not fit stays a volume.
	ArchiveRoom int64
}

// Engine implements [runtime.Engine].
type Engine struct {
	instance    string
	tighten     func(*confine.Container)
	packets     *rate.Limiter
	client      *client.Client
	pause, demo *builtin.Image
	stores      *store.Keeper
	health      shared[error]
	usage       sync.Map // of *shared[usages], by node
	version     atomic.Pointer[string]

	life context.Context
	end  context.CancelFunc
	// work counts the calls that may still create something.
	work sync.WaitGroup
	// sweeping is held while swept is read or made true.
	sweeping chan struct{}
	swept    bool

	starting, podPlaces, containerPlaces chan struct{}

	mu        sync.Mutex
	sandboxes map[*sandbox]struct{}
}

// New returns at once, whether or not the engine answers. In the background it
// clears what an earlier run of the instance left, and builds the images.
func New(ctx context.Context, config Config) (*Engine, error) {
	if config.ArchiveDir == "" {
		return nil, errors.New("the Docker runtime needs an archive directory")
	}
	e, err := newEngine(ctx, config)
	if err != nil {
		return nil, err
	}
	// The calls that need these try again, and report what fails.
	e.work.Go(func() {
		_ = e.awaitSweep(e.life)
		_ = e.pause.Ensure(e.life, e.client)
		_ = e.demo.Ensure(e.life, e.client)
	})
	return e, nil
}

func newEngine(ctx context.Context, config Config) (*Engine, error) {
	if config.Instance == "" {
		return nil, errors.New("the Docker runtime needs an instance name")
	}
	c, err := connect(config.Host)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		instance: config.Instance, client: c, pause: builtin.Pause(), demo: builtin.Demo(),
		tighten: config.Tighten, packets: config.Packets,
		sweeping: make(chan struct{}, 1), starting: make(chan struct{}, maxStarting),
		podPlaces: make(chan struct{}, MaxContainers), containerPlaces: make(chan struct{}, MaxContainers),
		sandboxes: map[*sandbox]struct{}{},
	}
	e.life, e.end = context.WithCancel(context.WithoutCancel(ctx))
	e.stores = &store.Keeper{
		Engine: c, Instance: config.Instance, ArchiveDir: config.ArchiveDir, Room: config.ArchiveRoom,
		Image: e.pause, Create: e.create, Discard: e.discard,
	}
	return e, nil
}

// begin admits a call that creates something, so that Close can cancel it and wait.
func (e *Engine) begin(ctx context.Context) (_ context.Context, done func(), _ error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.life.Err() != nil {
		return nil, nil, errClosed
	}
	e.work.Add(1)
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(e.life, cancel)
	return ctx, func() { stop(); cancel(); e.work.Done() }, nil
}

// create does not heed the end of ctx: the engine would finish all the same, and
// nobody would know of the container.
func (e *Engine) create(ctx context.Context, c confine.Container) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	if e.tighten != nil {
		e.tighten(&c)
	}
	created, err := e.client.ContainerCreate(ctx, &c.Config, &c.Host, nil, nil, c.Name)
	return created.ID, plain(err)
}

// take claims one of the [MaxContainers] places. release may be called more than once.
func take(places chan struct{}, what string) (release func(), _ error) {
	select {
	case places <- struct{}{}:
		return sync.OnceFunc(func() { <-places }), nil
	default:
		return nil, fmt.Errorf("the playground runs at most %d %s on Docker", MaxContainers, what)
	}
}

// acquire waits for room in a semaphore.
func acquire(ctx context.Context, semaphore chan struct{}) (release func(), _ error) {
	select {
	case semaphore <- struct{}{}:
		return func() { <-semaphore }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// plain drops the client's "Error response from daemon", since a learner reads these in Events.
func plain(err error) error {
	if text, found := strings.CutPrefix(fmt.Sprint(err), "Error response from daemon: "); found {
		return errors.New(text)
	}
	return err
}

// Node implements [runtime.Engine]. All nodes share the engine's images.
func (e *Engine) Node(name string) runtime.Runtime { return node{e, name} }

// RemoveStore implements [runtime.Engine]. It fails while a pod has the store.
func (e *Engine) RemoveStore(ctx context.Context, name string) error {
	ctx, done, err := e.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	if err := e.awaitSweep(ctx); err != nil {
		return err
	}
	return e.stores.Remove(ctx, name)
}

// Close implements [runtime.Engine]. If the engine does not answer, the next start
// finishes the job.
func (e *Engine) Close() error {
	e.mu.Lock()
	closed := e.life.Err() != nil
	e.end()
	e.mu.Unlock()
	if closed {
		return nil
	}
	defer func() { _ = e.client.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	if err := ping(ctx, e.client, pingTimeout); err != nil {
		return fmt.Errorf("cannot remove the playground's containers: %w", err)
	}
	e.work.Wait()
	return e.sweep(ctx, true)
}

type node struct {
	*Engine
	name string
}

func (n node) Info() runtime.Info {
	info := runtime.Info{Name: "docker", Version: "unknown"}
	if n.version.Load() == nil && n.check(n.life) == nil {
		ctx, cancel := context.WithTimeout(n.life, pingTimeout)
		defer cancel()
		if server, err := n.client.ServerVersion(ctx); err == nil {
			n.version.Store(&server.Version)
		}
	}
	if version := n.version.Load(); version != nil {
		info.Version = *version
	}
	return info
}

// Relist asks the engine only whether it is there: a sandbox is alive for as long
// as its link is.
func (n node) Relist(ctx context.Context) ([]string, error) {
	if err := n.check(ctx); err != nil {
		return nil, err
	}
	var ids []string
	for _, s := range n.alive() {
		ids = append(ids, s.ID())
	}
	return ids, nil
}

func (n node) alive() (sandboxes []*sandbox) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for s := range n.sandboxes {
		if s.node == n.name && s.alive.Err() == nil {
			sandboxes = append(sandboxes, s)
		}
	}
	return sandboxes
}
