package proc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// Program is the code of a command. It returns the exit code.
type Program func(*Process) int

// Attr is what a process inherits. Only its own goroutine changes it.
type Attr struct {
	// Env holds NAME=value pairs. It is replaced, never changed in place.
	Env   []string
	FS    vfs.View
	Files Files
	// Terminal identifies the terminal whose Ctrl+C reaches the process, if any.
	Terminal *File
}

// Process is one running program.
type Process struct {
	*Group
	Attr
	PID, PPID int
	// UID and Foreground are the user and the terminal that it started with, for
	// other goroutines to read.
	UID        int
	Foreground *File

	ctx       context.Context
	cancel    context.CancelCauseFunc
	done      chan struct{}
	code      int
	memory    atomic.Int64
	heap      int64
	listeners []net.Listener

	mu       sync.Mutex
	args     []string
	handlers map[syscall.Signal]func()
}

// Start runs a program as a new process of the group, which holds the files of attr
// open for as long as it needs them.
func (g *Group) Start(attr Attr, command Command) (*Process, error) { return g.start(0, attr, command) }

// Fork starts a child. Like [Process.Step], it may not return.
func (p *Process) Fork(attr Attr, command Command) (*Process, error) {
	p.Charge(forkCost)
	p.Check()
	return p.start(p.PID, attr, command)
}

func (g *Group) start(parent int, attr Attr, command Command) (*Process, error) {
	p := &Process{Group: g, Attr: attr, PPID: parent, UID: attr.FS.User.UID, Foreground: attr.Terminal, args: command.Args, done: make(chan struct{})}
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	if err := g.admit(p); err != nil {
		p.cancel(err)
		return nil, err
	}
	p.Files.Retain()
	go func() {
		defer g.running.Done()
		defer close(p.done)
		for next := &command; next != nil; {
			p.Hold(processMemory)
			next = p.run(*next)
			p.free()
		}
		p.cancel(nil)
		var signal killedBy
		if errors.As(context.Cause(p.ctx), &signal) {
			p.code = 128 + int(signal)
		}
		for _, l := range p.listeners {
			_ = l.Close()
		}
		g.dismiss(p)
		p.Files.Release()
	}()
	return p, nil
}

// exit is what a process panics with in order to end. To become another program, it
// panics with a [Command].
type exit int

// run returns the command that the process turns into, if any.
func (p *Process) run(command Command) (next *Command) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case exit:
			p.code = int(reason) & 0xff
		case Command:
			p.mu.Lock()
			defer p.mu.Unlock()
			p.args, p.handlers, next = reason.Args, nil, &reason
		default:
			p.Errorf("[playground] The simulation of %s failed: %v. %s\n", command.Args[0], reason, Elsewhere)
			p.code = 128 + int(syscall.SIGSEGV)
		}
	}()
	p.Step()
	p.code = command.Program(p) & 0xff
	return nil
}

// Go runs f beside the program. If f ends the process or panics, only f ends.
func (p *Process) Go(f func()) {
	go func() {
		defer func() { _ = recover() }()
		f()
	}()
}

// Exit ends the process, running deferred calls on the way.
func (p *Process) Exit(code int) { panic(exit(code)) }

// Exec turns the process into another program, and does not return.
func (p *Process) Exec(command Command) { panic(command) }

// Check does not return in a process that was killed.
func (p *Process) Check() {
	if p.ctx.Err() != nil {
		p.Exit(0)
	}
}

// Context ends when the process is killed or exits.
func (p *Process) Context() context.Context { return p.ctx }

// Done is closed once the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Code waits for the process, and returns its exit code.
func (p *Process) Code() int {
	<-p.done
	return p.code
}

// Await returns the exit code of a child. It does not return if p is killed first.
func (p *Process) Await(child *Process) int {
	select {
	case <-child.done:
	case <-p.ctx.Done():
	}
	p.Check()
	return child.code
}

// Settle says that the container has done what it does at once when it starts.
func (p *Process) Settle() { p.settle() }

// Args returns the command line, which the caller must not change.
func (p *Process) Args() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.args
}

// Getenv returns the value of a variable, or "".
func (a Attr) Getenv(name string) string {
	for _, pair := range slices.Backward(a.Env) {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return value
		}
	}
	return ""
}

// MergeEnv returns the pairs of env, each name once and with its last value.
func MergeEnv(env ...[]string) (merged []string) {
	index := map[string]int{}
	for _, pair := range slices.Concat(env...) {
		name, _, _ := strings.Cut(pair, "=")
		if i, seen := index[name]; seen {
			merged[i] = pair
		} else {
			index[name], merged = len(merged), append(merged, pair)
		}
	}
	return merged
}

// Errorf writes to standard error.
func (p *Process) Errorf(format string, args ...any) {
	_, _ = fmt.Fprintf(p.Stderr(), format, args...)
}

// Describe words an error as the C library does.
func Describe(err error) string {
	var errno syscall.Errno
	if !errors.As(err, &errno) {
		return err.Error()
	}
	text := errno.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

// Errno returns the number of a system call's error, as C programs print it.
func Errno(err error) int {
	var number syscall.Errno
	errors.As(err, &number)
	return int(number)
}
