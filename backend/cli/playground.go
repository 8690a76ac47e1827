package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/kubeconfig"
	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/server"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/wire"
)

// loneLearner names the one seat in the store.
const loneLearner = "local"

// playground is one learner's server and sandbox.
type playground struct {
	dir  datadir.Dir
	addr string
	// engine is the Docker engine, or empty for the simulated runtime.
	engine string
	// topology is that of a new cluster, and may be nil.
	topology *wire.Topology
	shelves  *course.Shelves
}

// running is a playground that listens.
type running struct {
	gate   *server.Gate
	seat   *seat.Seat
	course *course.Course
}

// run serves until ctx ends, and calls beside meanwhile. It returns once the sandbox has stopped.
func (p playground) run(ctx context.Context, beside func(context.Context, running)) error {
	sandbox := launcher(p.dir)
	sandbox.DockerHost = p.engine
	claim, err := p.dir.Claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	if p.topology != nil {
		if err := sandbox.Expect(*p.topology); err != nil {
			return fmt.Errorf("cannot start on %s: %w; leave --etcd-members and --ha out to keep it, or give them to \"playground reset\" to replace it", p.dir, err)
		}
	}
	listener, host, err := listen(p.addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	progress, err := store.Open(ctx, p.dir.Database())
	if err != nil {
		return err
	}
	defer progress.Close()
	gate := server.NewGate(host, listener.Addr().(*net.TCPAddr).Port)
	if err := p.dir.Announce(datadir.Server{URL: gate.URL(), Token: gate.Token}); err != nil {
		return err
	}

	learner := seat.New(sandbox, func(access wire.Access) error {
		return kubeconfig.Refresh(p.dir.Kubeconfig(), []byte(access.Kubeconfig))
	})
	labs := course.New(course.Config{Seat: learner, Store: progress, Learner: loneLearner, Shelves: p.shelves, Lacks: course.HostLacks})
	front := &http.Server{Handler: server.New(learner, labs, gate), ReadHeaderTimeout: time.Minute}
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { front.Close() })
	group.Go(func() error { return labs.Run(ctx) })
	group.Go(func() error {
		learner.Run(ctx)
		return nil
	})
	group.Go(func() error {
		beside(ctx, running{gate, learner, labs})
		return nil
	})
	group.Go(func() error {
		if err := front.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return group.Wait()
}

// listen also returns the host that was asked for.
func listen(addr string) (_ net.Listener, host string, _ error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, "", fmt.Errorf("--addr %s is not HOST:PORT", addr)
	}
	// The terminal is a shell, so other machines get in only when asked for by address.
	host = cmp.Or(host, "127.0.0.1")
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if errors.Is(err, syscall.EADDRINUSE) {
		err = fmt.Errorf("%s is already in use; choose another port with --addr, or --addr %s for any free one", net.JoinHostPort(host, port), net.JoinHostPort(host, "0"))
	}
	return listener, host, err
}

// loadShelves returns the built-in labs with those of some folders.
func loadShelves(folders []string) (_ *course.Shelves, err error) {
	own := make([]lab.Shelf, len(folders))
	for i, folder := range folders {
		if own[i], err = lab.ShelfAt(folder); err != nil {
			return nil, err
		}
	}
	return course.NewShelves(own...), nil
}
