// Package sim is a runtime with no processes: a container is goroutines that play
// its image's part. It touches nothing of the host but the archives of its stores.
//
// This package implements the runtime's interfaces. tags.go decides which images
// exist, image.go what each runs, and rootfs.go what files it has. Below it, each
// package is one part of an operating system:
//
//	vfs     files, mounts and permissions
//	socket  a pod's ports and its resolver
//	proc    processes, signals, pipes, and the model of processor time and memory
//	tty     terminals
//	shell   sh
//	applet  the other commands of busybox
//	web     nginx
package sim

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// MaxContainers is how many containers an engine holds at once.
const MaxContainers = 1000

// Engine is the simulated runtime of all nodes.
type Engine struct {
	containers atomic.Int64
	machine    proc.Machine
	pool       vfs.Pool
	stores     stores

	mu    sync.Mutex
	nodes map[string]*node
}

var _ runtime.Engine = (*Engine)(nil)

// New returns an engine whose nodes have pulled no image yet.
func New(archiveDir string) *Engine {
	e := &Engine{nodes: map[string]*node{}}
	e.stores = stores{dir: archiveDir, pool: &e.pool, open: map[string]*store{}}
	return e
}

// Node implements [runtime.Engine].
func (e *Engine) Node(name string) runtime.Runtime {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.nodes[name] == nil {
		e.nodes[name] = &node{engine: e, sandboxes: map[string]*sandbox{}}
	}
	return e.nodes[name]
}

// RemoveStore implements [runtime.Engine].
func (e *Engine) RemoveStore(_ context.Context, name string) error { return e.stores.remove(name) }

// Close implements [runtime.Engine].
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, n := range e.nodes {
		n.mu.Lock()
		sandboxes := slices.Collect(maps.Values(n.sandboxes))
		n.mu.Unlock()
		for _, s := range sandboxes {
			s.remove()
		}
	}
	return e.stores.close()
}

type node struct {
	engine *Engine
	pulled sync.Map

	mu        sync.Mutex
	sandboxes map[string]*sandbox
}

func (*node) Info() runtime.Info { return runtime.Info{Name: "sim", Version: "1", Simulated: true} }

func (n *node) Relist(context.Context) ([]string, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Keys(n.sandboxes)), nil
}

func (n *node) Image(_ context.Context, name string) (*runtime.Image, error) {
	image, err := parseImage(name)
	if _, found := n.pulled.Load(image.name); !found {
		return nil, err
	}
	return &runtime.Image{ID: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(image.name))), Size: image.kind().size, User: image.kind().user}, nil
}

// PullImage asks no registry. It fails for a tag that a well-known image never had.
func (n *node) PullImage(_ context.Context, name string, _ func(done, total int64)) error {
	image, err := parseImage(name)
	if err == nil {
		err = image.lookUp()
	}
	if err == nil {
		n.pulled.Store(image.name, true)
	}
	return err
}

func (n *node) RunSandbox(_ context.Context, spec runtime.SandboxSpec) (runtime.Sandbox, error) {
	s, err := newSandbox(n, spec)
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.sandboxes[s.id] = s
	return s, nil
}

func newID() string {
	var id [32]byte
	_, _ = rand.Read(id[:])
	return hex.EncodeToString(id[:])
}
