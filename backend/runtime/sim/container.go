package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

const (
	maxMessage = 4096
	// startPatience bounds how long Start waits for a server to listen.
	startPatience = 20 * time.Millisecond
)

var errNotRunning = errors.New("the container is not running")

type container struct {
	id            string
	sandbox       *sandbox
	spec          runtime.ContainerSpec
	kind          kind
	root, message *vfs.Disk
	group         *proc.Group
	// attr is what each process starts from, but for its files.
	attr    proc.Attr
	console *console
	remove  func()

	main   atomic.Pointer[proc.Process]
	exited chan struct{}
	exit   runtime.Exit
}

func newContainer(s *sandbox, spec runtime.ContainerSpec, kind kind, processes *proc.Namespace) (*container, error) {
	engine := s.node.engine
	c := &container{
		id: newID(), sandbox: s, spec: spec, kind: kind, exited: make(chan struct{}),
		root: engine.pool.NewDisk(0o755), message: engine.pool.NewDisk(0o755),
	}
	view, err := c.mount()
	if err != nil {
		c.freeDisks()
		return nil, err
	}
	c.attr = proc.Attr{FS: view, Env: c.environment(view.User)}
	c.console = newConsole(spec, processes)
	c.group = proc.NewGroup(proc.Config{
		Machine: &engine.machine, Namespace: processes, Net: s.net, Hostname: s.spec.Hostname, Programs: programs,
		Resources: spec.Resources, Log: c.console.files[1], RawSockets: view.User.UID == 0 && c.keeps("NET_RAW"),
	})
	c.remove = sync.OnceFunc(func() {
		if c.group.Kill(); c.main.Load() != nil {
			<-c.exited
		}
		c.freeDisks()
		s.forget(c)
	})
	return c, nil
}

func (c *container) freeDisks() {
	c.root.Free()
	c.message.Free()
}

func (c *container) ID() string { return c.id }

// resolve words its error as runc does.
func (c *container) resolve(argv []string) (proc.Command, error) {
	if len(argv) == 0 {
		return proc.Command{}, errors.New("no command specified")
	}
	command, err := c.group.Resolve(c.attr, argv)
	switch {
	case err == nil:
		return command, nil
	case !c.kind.bare && (errors.Is(err, proc.ErrNotFound) || errors.Is(err, fs.ErrNotExist)):
		return command, fmt.Errorf("exec: %q: %w. %s", argv[0], err, proc.Missing(path.Base(argv[0])))
	}
	return command, fmt.Errorf("exec: %q: %w", argv[0], err)
}

func (c *container) Start(context.Context) error {
	if c.main.Load() != nil {
		return errors.New("the container has been started already")
	}
	argv := c.kind.argv(c.spec)
	command, err := c.resolve(argv)
	switch settles := c.kind.server && len(c.spec.Command) == 0; {
	case err != nil && !c.kind.foreign:
		return err
	case err != nil:
		return c.start(inert(c.spec.Image, argv), true)
	case c.kind.foreign:
		_, _ = fmt.Fprintf(c.console.log, "[playground] Image %s is not simulated, so this runs in the simulated busybox. %s\n", c.spec.Image, proc.Elsewhere)
		fallthrough
	default:
		return c.start(command, settles)
	}
}

// start waits for a program that settles, so that an early probe or stop finds it ready.
func (c *container) start(command proc.Command, settles bool) error {
	main, err := c.group.Start(c.console.connect(c.attr), command)
	if err != nil {
		return err
	}
	c.main.Store(main)
	go func() {
		defer close(c.exited)
		code := main.Code()
		c.group.Wait()
		c.console.close()
		c.exit = runtime.Exit{Code: code, At: time.Now(), OOMKilled: c.group.OOMKilled(), Message: c.lastWords()}
		// Nothing can read the files of a container that has exited.
		c.freeDisks()
	}()
	if settles {
		select {
		case <-c.group.Settled():
		case <-time.After(startPatience):
		}
	}
	return nil
}

func (c *container) lastWords() string {
	file, err := c.message.View().Open(messageFile, vfs.Reading, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	// A shorter file refuses the seek, and is read from its start.
	_, _ = file.Seek(-maxMessage, io.SeekEnd)
	text, _ := io.ReadAll(file)
	return string(text)
}

func (c *container) Wait() runtime.Exit {
	<-c.exited
	return c.exit
}

func (c *container) Stop(ctx context.Context, grace time.Duration) {
	main := c.main.Load()
	if main == nil {
		return
	}
	if grace > 0 {
		main.Signal(cmp.Or(c.kind.stopSignal, syscall.SIGTERM))
	}
	select {
	case <-c.exited:
	case <-time.After(grace):
	case <-ctx.Done():
	}
	c.group.Kill()
	<-c.exited
}

func (c *container) running() bool {
	main := c.main.Load()
	return main != nil && main.Context().Err() == nil
}

func (c *container) Usage(context.Context) (runtime.Usage, error) {
	if !c.running() {
		return runtime.Usage{}, errNotRunning
	}
	return c.group.Usage(), nil
}

func (c *container) Remove(context.Context) error {
	c.remove()
	return nil
}
