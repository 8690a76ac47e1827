package sim

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"controlplane.example/playground/backend/runtime"
)

// A program stands in for a container's process. It does at once what must be
// done before a probe arrives, such as listening, and returns the rest: a main
// function that gives the exit code, promptly once its context ends.
type program func(process) (main func(context.Context) int)

// process is all that a program can reach.
type process struct {
	runtime.ContainerSpec
	listen func(port int) (net.Listener, error)
}

func (p process) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(p.Output, format+"\n", args...)
}

func inert(p process) func(context.Context) int {
	p.logf("[playground] This container is simulated: it does not run the program of image %s.", p.Image)
	if argv := slices.Concat(p.Command, p.Args); len(argv) > 0 {
		p.logf("[playground] Its command %q is not run either.", argv)
	}
	p.logf("[playground] It listens on no port, and stays up until it is stopped.")
	return func(ctx context.Context) int {
		<-ctx.Done()
		return 0
	}
}

type container struct {
	id      string
	program program
	process process

	terminate context.CancelFunc
	exited    chan struct{}
	exit      runtime.Exit
}

func newContainer(program program, process process) *container {
	var id [32]byte
	_, _ = rand.Read(id[:])
	return &container{id: hex.EncodeToString(id[:]), program: program, process: process, exited: make(chan struct{})}
}

func (c *container) ID() string { return c.id }

func (c *container) Start(ctx context.Context) error {
	ctx, c.terminate = context.WithCancel(context.WithoutCancel(ctx))
	main := c.program(c.process)
	go func() {
		defer close(c.exited)
		defer c.terminate()
		code := main(ctx)
		c.exit = runtime.Exit{Code: code, At: time.Now()}
	}()
	return nil
}

func (c *container) Wait() runtime.Exit {
	<-c.exited
	return c.exit
}

// Stop needs no grace period, since every program ends as soon as it is asked.
func (c *container) Stop(context.Context, time.Duration) {
	c.terminate()
	<-c.exited
}

func (*container) Exec(context.Context, []string, runtime.Streams) (int, error) {
	return 0, errors.ErrUnsupported
}

func (*container) Attach(context.Context, runtime.Streams) error { return errors.ErrUnsupported }

func (*container) Usage(context.Context) (runtime.Usage, error) { return runtime.Usage{}, nil }

func (*container) Remove(context.Context) error { return nil }
