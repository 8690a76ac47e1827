// Package sim is a runtime with no processes: a container is a goroutine that
// plays its image's part, and touches neither the host's files nor its network.
//
// An nginx image serves the default page on port 80. Any other image is inert:
// it stays up, does nothing, and says so in its log. image.go decides which
// images exist and which program each one gets.
package sim

import (
	"context"
	"sync"

	"controlplane.example/playground/backend/runtime"
)

// Runtime is the simulated runtime of one node.
type Runtime struct {
	// pulled holds the full names of the node's images.
	pulled sync.Map
}

var _ runtime.Runtime = (*Runtime)(nil)

// New returns a runtime that has pulled no image yet.
func New() *Runtime { return &Runtime{} }

// Info implements [runtime.Runtime].
func (*Runtime) Info() runtime.Info {
	return runtime.Info{Name: "sim", Version: "1", Simulated: true}
}

// HasImage implements [runtime.Runtime].
func (r *Runtime) HasImage(_ context.Context, name string) (bool, error) {
	image, err := parseImage(name)
	if err != nil {
		return false, err
	}
	_, found := r.pulled.Load(image.name)
	return found, nil
}

// PullImage asks no registry. It fails for a tag that nginx never had.
func (r *Runtime) PullImage(_ context.Context, name string) error {
	image, err := parseImage(name)
	if err == nil {
		err = image.lookUp()
	}
	if err == nil {
		r.pulled.Store(image.name, true)
	}
	return err
}

// RunSandbox implements [runtime.Runtime].
func (*Runtime) RunSandbox(_ context.Context, spec runtime.SandboxSpec) (runtime.Sandbox, error) {
	return &sandbox{spec: spec, ports: map[int]*listener{}}, nil
}
