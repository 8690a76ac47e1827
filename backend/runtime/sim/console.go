package sim

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/tty"
)

const (
	// logCost prices a byte of the log against one of a file, since the log is on
	// the host's disk.
	logCost = 100
	// lingering is how long an exec waits for output from what its command left running.
	lingering = time.Second
)

// console is the standard streams of a main process or an exec, and their clients.
type console struct {
	files    proc.Files
	terminal *tty.Terminal
	log      io.Writer
	// input is nil if the process has no standard input.
	input    proc.Transfer
	endInput func()
	once     bool
	// abandoned is closed when no process has the output open any more.
	abandoned chan struct{}

	mu sync.Mutex
	// clients is nil once the console is closed.
	clients map[*client]bool
}

// client has a pipe for stdout and one for stderr, so that a process never waits in
// a writer that a kill cannot interrupt.
type client [2]*proc.File

func newConsole(spec runtime.ContainerSpec, processes *proc.Namespace) *console {
	c := &console{log: cmp.Or(spec.Output, io.Discard), once: spec.StdinOnce, clients: map[*client]bool{}, abandoned: make(chan struct{})}
	stdin, stdout, stderr := proc.Null(), &proc.File{Write: c.writer(0)}, &proc.File{Write: c.writer(1)}
	if spec.TTY {
		c.terminal = tty.New(stdout.Write, func() {
			for _, p := range processes.Processes() {
				if p.Foreground == c.terminal.File {
					p.Signal(syscall.SIGINT)
				}
			}
		})
		stdin, stdout, stderr = c.terminal.File, c.terminal.File.Retain(), c.terminal.File.Retain()
		c.input, c.endInput = c.terminal.Type, c.terminal.HangUp
	} else if spec.Stdin {
		var feed *proc.File
		stdin, feed = proc.Pipe()
		c.input, c.endInput = feed.Write, sync.OnceFunc(feed.Release)
	}
	if spec.Output != nil {
		stdout.Cost, stderr.Cost = logCost, logCost
	}
	stdout.Close = sync.OnceFunc(func() { close(c.abandoned) })
	c.files = proc.Files{stdin, stdout, stderr}
	return c
}

// connect returns attr with the console as its files.
func (c *console) connect(attr proc.Attr) proc.Attr {
	if attr.Files = c.files; c.terminal != nil {
		attr.Terminal, attr.Env = c.terminal.File, proc.MergeEnv([]string{"TERM=xterm"}, attr.Env)
	}
	return attr
}

func (c *console) writer(stream int) proc.Transfer {
	return func(ctx context.Context, p []byte) (int, error) {
		c.mu.Lock()
		clients := slices.Collect(maps.Keys(c.clients))
		c.mu.Unlock()
		_, _ = c.log.Write(p)
		for _, client := range clients {
			_, _ = client[stream].Write(ctx, p)
		}
		return len(p), nil
	}
}

// close lets each client finish with what has been written.
func (c *console) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for client := range c.clients {
		client[0].Release()
		client[1].Release()
	}
	c.clients = nil
}

// join connects a client until ctx ends. The channel is closed when no more is
// written to the client.
func (c *console) join(ctx context.Context, streams runtime.Streams) <-chan struct{} {
	var (
		joined  client
		copying sync.WaitGroup
	)
	done := make(chan struct{})
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clients == nil {
		close(done)
		return done
	}
	for i, w := range []io.Writer{streams.Stdout, streams.Stderr} {
		var r *proc.File
		r, joined[i] = proc.Pipe()
		copying.Go(func() {
			defer r.Release()
			_, _ = io.Copy(cmp.Or(w, io.Discard), proc.Bind(ctx, r.Read))
		})
	}
	c.clients[&joined] = true
	go func() {
		defer close(done)
		copying.Wait()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.clients, &joined)
	}()
	if streams.Stdin != nil && c.input != nil {
		if c.once {
			context.AfterFunc(ctx, c.endInput)
		}
		go c.feed(ctx, streams.Stdin)
	}
	if streams.Resize != nil && c.terminal != nil {
		go c.resize(ctx, streams.Resize)
	}
	return done
}

func (c *console) feed(ctx context.Context, stdin io.Reader) {
	_, _ = io.Copy(proc.Bind(ctx, c.input), stdin)
	if c.once {
		c.endInput()
	}
}

func (c *console) resize(ctx context.Context, sizes <-chan runtime.TerminalSize) {
	for {
		select {
		case size, open := <-sizes:
			if !open {
				return
			}
			c.terminal.File.Size.Store(&size)
		case <-ctx.Done():
			return
		}
	}
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (c *container) Attach(ctx context.Context, streams runtime.Streams) error {
	if !c.running() {
		return errNotRunning
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return await(ctx, c.console.join(ctx, streams))
}

func (c *container) Exec(ctx context.Context, argv []string, streams runtime.Streams) (int, error) {
	if !c.running() {
		return 0, errNotRunning
	}
	command, err := c.resolve(argv)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	console := newConsole(runtime.ContainerSpec{Stdin: streams.Stdin != nil, StdinOnce: true, TTY: streams.TTY}, c.group.Namespace)
	drained := console.join(ctx, streams)
	p, err := c.group.Start(console.connect(c.attr), command)
	if console.files.Release(); err != nil {
		return 0, fmt.Errorf("exec: %q: %w", argv[0], err)
	}
	if err := await(ctx, p.Done()); err != nil {
		p.KillTree()
		return 0, err
	}
	if !streams.TTY {
		select {
		case <-console.abandoned:
		case <-time.After(lingering):
		case <-ctx.Done():
		}
	}
	console.close()
	return p.Code(), await(ctx, drained)
}
