// Package cri is a node's container runtime as a service, as containerd is to the
// kubelet and to crictl: it stands in front of a [runtime.Runtime], lists what runs
// there without the agent's help, and is where the runtime's faults act.
package cri

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"controlplane.example/playground/backend/gate"
	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/runtime"
)

// requestTimeout is the kubelet's --runtime-request-timeout.
const requestTimeout = 2 * time.Minute

// ErrPowerCut, as the cause of the end of a service's life, denies its containers any grace.
var ErrPowerCut = errors.New("the node has lost power")

var errDeadline = errors.New("rpc error: code = DeadlineExceeded desc = context deadline exceeded")

// Troubles is what is wrong with a service. Its zero value is a sound one.
type Troubles struct {
	// Hung holds up every request, and the news of every exit. Containers run on.
	Hung bool
	// NoRegistry fails every pull, and NoImages hides the images that the node has.
	NoRegistry, NoImages bool
	// NoNetwork fails every new sandbox.
	NoNetwork bool
}

// Service is a [runtime.Runtime].
type Service struct {
	runtime  runtime.Runtime
	life     context.Context
	troubles latest.Value[Troubles]
	hang     gate.Gate

	mu        sync.Mutex
	sandboxes []*sandbox
}

// New serves r. Once life has ended nothing hangs, so that all can be cleared away.
func New(life context.Context, r runtime.Runtime) *Service { return &Service{runtime: r, life: life} }

// SetTroubles takes effect at once.
func (s *Service) SetTroubles(t Troubles) {
	s.troubles.Set(t)
	s.hang.Set(t.Hung)
}

// ask waits out a hang, for a request that may be given up.
func (s *Service) ask(ctx context.Context) (Troubles, error) {
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if gate.Wait(limited, &s.hang) != nil {
		return Troubles{}, errDeadline
	}
	t, _ := s.troubles.Get()
	return t, nil
}

// insist waits out a hang, for a request that must be carried out in the end.
func (s *Service) insist() { _ = gate.Wait(s.life, &s.hang) }

// remove gives a removal its full time, however long it has hung.
func (s *Service) remove(remove func(context.Context) error) error {
	s.insist()
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	return remove(ctx)
}

func (s *Service) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Info implements [runtime.Runtime].
func (s *Service) Info() runtime.Info { return s.runtime.Info() }

// Relist implements [runtime.Runtime].
func (s *Service) Relist(ctx context.Context) ([]string, error) {
	if _, err := s.ask(ctx); err != nil {
		return nil, err
	}
	return s.runtime.Relist(ctx)
}

// Image implements [runtime.Runtime].
func (s *Service) Image(ctx context.Context, name string) (*runtime.Image, error) {
	if t, err := s.ask(ctx); err != nil || t.NoImages {
		return nil, err
	}
	return s.runtime.Image(ctx, name)
}

// PullImage implements [runtime.Runtime].
func (s *Service) PullImage(ctx context.Context, name string, progress func(done, total int64)) error {
	switch t, err := s.ask(ctx); {
	case err != nil:
		return err
	case t.NoRegistry:
		return fmt.Errorf("failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: unexpected status from HEAD request: 503 Service Unavailable", name)
	}
	return s.runtime.PullImage(ctx, name, progress)
}

// RunSandbox implements [runtime.Runtime].
func (s *Service) RunSandbox(ctx context.Context, spec runtime.SandboxSpec) (runtime.Sandbox, error) {
	switch t, err := s.ask(ctx); {
	case err != nil:
		return nil, err
	case t.NoNetwork:
		return nil, errors.New(`rpc error: code = Unknown desc = failed to setup network for sandbox: plugin type="playground" failed (add): no IP addresses available in range set`)
	}
	made, err := s.runtime.RunSandbox(ctx, spec)
	if err != nil {
		return nil, err
	}
	added := &sandbox{Sandbox: made, service: s, listed: Pod{ID: made.ID(), Namespace: spec.Namespace, Name: spec.Name, IP: spec.IP, Created: time.Now()}}
	s.change(func() { s.sandboxes = append(s.sandboxes, added) })
	return added, nil
}
