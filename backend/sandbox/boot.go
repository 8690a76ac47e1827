package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/wire"
)

const (
	// A step is retried quickly at first, since start-up is waiting on it.
	quickRetry, slowRetry = 10 * time.Millisecond, time.Second
	// bootPatience is how long start-up stays quick, and how long the API
	// server's clients are held back for it.
	bootPatience = 30 * time.Second
	// explainAfter is when a step's error becomes worth showing.
	explainAfter = 10 * time.Second
)

// elected are the components that hold a Lease of their own name.
var elected = []string{wire.ComponentScheduler, wire.ComponentControllerManager}

// boot is the progress of a cluster's start-up, and what it leaves running.
type boot struct {
	began time.Time
	// apiUp, clientsMayStart and done close in this order.
	apiUp, clientsMayStart, done chan struct{}
	step                         atomic.Value

	// ha is nil with one API server.
	ha    *availability
	admin adminAccess
}

func newBoot() *boot {
	b := &boot{began: time.Now(), apiUp: make(chan struct{}), clientsMayStart: make(chan struct{}), done: make(chan struct{})}
	b.step.Store("start")
	return b
}

// waitingFor completes "waiting to", and is empty once the cluster takes pods.
func (b *boot) waitingFor() string { return b.step.Load().(string) }

// await holds the scheduler and the controller manager back until the API server
// answers. Started sooner, they would sit out their retry delays.
func (b *boot) await(ctx context.Context, program string) error {
	if slices.Contains(elected, program) {
		select {
		case <-b.clientsMayStart:
		case <-time.After(bootPatience - time.Since(b.began)):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (s *sandbox) bootCluster(ctx context.Context) {
	b := s.boot
	for _, step := range []struct {
		name string
		run  func(context.Context) error
		then chan struct{}
	}{
		{"reach the API server", s.checkReady(wire.ComponentAPIServer), b.apiUp},
		{"stop what the lab had stopped", func(context.Context) error { s.resumeFaults(true); return nil }, nil},
		{"clear the last run's leases", s.clearLeases, b.clientsMayStart},
		{"set the cluster up", s.setUp, nil},
		{"register the nodes", s.registerNodes, nil},
		{"hear from the controller manager", s.controllersAct, nil},
		{"hear from the scheduler", s.leads(wire.ComponentScheduler), nil},
		{"hear from the second copies", s.copiesAnswer, nil},
	} {
		b.step.Store(step.name)
		for err := step.run(ctx); err != nil; err = step.run(ctx) {
			delay := quickRetry
			if time.Since(b.began) > bootPatience {
				delay = slowRetry
			}
			if time.Since(b.began) > explainAfter {
				b.step.Store(fmt.Sprintf("%s: %v", step.name, err))
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(delay):
			}
		}
		klog.InfoS("Start-up step done", "step", step.name, "elapsed", time.Since(b.began))
		if step.then != nil {
			close(step.then)
		}
	}
	s.recorder.Started()
	s.work.awaitCalm()
	b.step.Store("")
	close(b.done)
}

// checkReady passes once any copy of a program is ready.
func (s *sandbox) checkReady(program string) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		copies := s.plane.Copies(program)
		for _, c := range copies {
			limited, cancel := context.WithTimeout(ctx, bootPatience/time.Duration(2*len(copies)))
			_, err = s.checks[c.Name](limited)
			if cancel(); err == nil {
				break
			}
		}
		return err
	}
}

// copiesAnswer keeps a highly available cluster from beginning as degraded. It waits
// only for copies that run, and not for long: the cluster works without them.
func (s *sandbox) copiesAnswer(ctx context.Context) error {
	if s.boot.ha == nil || time.Since(s.boot.began) >= bootPatience {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	for _, c := range s.plane.Components() {
		if s.pid(c) != 0 {
			if _, err := s.checks[c.Name](ctx); err != nil {
				return fmt.Errorf("%s: %w", c.Name, err)
			}
		}
	}
	return nil
}

// clearLeases spares the new processes the wait for their predecessors' leases
// to run out. Once they may have started, the leases could be theirs.
func (s *sandbox) clearLeases(ctx context.Context) error {
	for _, name := range elected {
		leases := s.api.CoordinationV1().Leases(metav1.NamespaceSystem)
		if time.Since(s.boot.began) >= bootPatience {
			return nil
		}
		if err := leases.Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			klog.ErrorS(err, "The old lease must run out", "lease", name)
		}
	}
	return nil
}

func (s *sandbox) leads(component string) func(context.Context) error {
	return func(ctx context.Context) error {
		if s.faults.Holds("stop", component) || s.faults.Holds("freeze", component) {
			return nil
		}
		if _, err := s.api.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, component, metav1.GetOptions{}); err != nil {
			return err
		}
		return s.checkReady(component)(ctx)
	}
}

// controllersAct passes once pods can be admitted and placed: that takes the
// default service account, and nodes without the taints that they are born with.
func (s *sandbox) controllersAct(ctx context.Context) error {
	if _, err := s.api.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return err
	}
	nodes, err := s.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		if s.fleet.get(node.Name) != nil && isNewborn(node) {
			return errors.New(node.Name + " still has the taints of a new node")
		}
	}
	return s.leads(wire.ComponentControllerManager)(ctx)
}
