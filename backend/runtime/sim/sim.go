// Package sim is a runtime with no processes: a container is goroutines that play
// its image's part, and touch neither the host's files nor its network.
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
)

// MaxContainers is how many containers an engine holds at once.
const MaxContainers = 1000

// Engine is the simulated runtime of all nodes.
type Engine struct {
	containers atomic.Int64

	mu    sync.Mutex
	nodes map[string]*node
}

var _ runtime.Engine = (*Engine)(nil)

// New returns an engine whose nodes have pulled no image yet.
func New(archiveDir string) *Engine { return &Engine{nodes: map[string]*node{}} }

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
func (e *Engine) RemoveStore(context.Context, string) error { return nil }

// Close implements [runtime.Engine].
func (e *Engine) Close() error { return nil }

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
	return &runtime.Image{ID: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(image.name)))}, nil
}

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
	s := &sandbox{id: newID(), node: n, spec: spec, ports: map[int]*listener{}}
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
