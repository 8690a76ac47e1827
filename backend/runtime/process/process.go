// Package process is the runtime of the control plane's static pods: each
// container is a child process of this binary.
//
// It starts only the built-in programs, in an environment of its own making, and
// a child exits when this process does.
package process

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"controlplane.example/playground/backend/child"
	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/podnet"
	"controlplane.example/playground/backend/runtime"
)

// politeStop caps the grace period. An API server would spend a minute of it
// waiting for open watches.
const politeStop = 2 * time.Second

// Runtime runs the static pods of one node.
type Runtime struct {
	// Bin holds a link to this binary under each program's name.
	Bin string
	// Dir is the children's working directory.
	Dir string
	// Env overrides a manifest's variables.
	Env []string
	// Hold stays open in every child, so that a lock on it outlasts them all.
	Hold *os.File
	// Await blocks until a program may start.
	Await func(ctx context.Context, program string) error
	// Flags returns more arguments for a program that is about to start with args.
	Flags func(ctx context.Context, program string, args []string) []string
	// Talk uses a child's line until that ends.
	Talk func(program string, line io.ReadWriter)
	// Govern may signal a child until ctx ends, which it does when the child has.
	Govern func(ctx context.Context, program string, child *os.Process)

	// starting is read-locked from a call of Flags until the process is in pids.
	starting sync.RWMutex
	// pids maps a pod's name to its running process.
	pids sync.Map
	// sandboxes holds the IDs in use.
	sandboxes sync.Map
}

// PID returns the process of a static pod, or zero.
func (r *Runtime) PID(pod string) int {
	value, _ := r.pids.Load(pod)
	pid, _ := value.(int)
	return pid
}

// AwaitStarts returns once [Runtime.PID] knows every process for which Flags has been called.
func (r *Runtime) AwaitStarts() {
	r.starting.Lock()
	defer r.starting.Unlock()
}

// Info implements [runtime.Runtime].
func (r *Runtime) Info() runtime.Info { return runtime.Info{Name: "process"} }

// Relist lists every sandbox, since none can die: each is only a name.
func (r *Runtime) Relist(context.Context) (ids []string, _ error) {
	for id := range r.sandboxes.Range {
		ids = append(ids, id.(string))
	}
	return ids, nil
}

// Image finds every image: the program is in this binary, whatever the name.
func (r *Runtime) Image(_ context.Context, name string) (*runtime.Image, error) {
	return &runtime.Image{ID: name}, nil
}

// PullImage has nothing to fetch.
func (r *Runtime) PullImage(context.Context, string, func(done, total int64)) error { return nil }

// RunSandbox implements [runtime.Runtime]. All pods share the host's loopback.
func (r *Runtime) RunSandbox(_ context.Context, spec runtime.SandboxSpec) (runtime.Sandbox, error) {
	s := sandbox{r, spec.Name, rand.Text()}
	r.sandboxes.Store(s.sandboxID, true)
	return s, nil
}

type sandbox struct {
	runtime        *Runtime
	pod, sandboxID string
}

func (s sandbox) ID() string { return s.sandboxID }

func (sandbox) WriteVolume(context.Context, string, map[string]runtime.File) error {
	return errors.New("a control-plane process reads the sandbox's files directly, and can have no volume made for it")
}

func (sandbox) Dial(ctx context.Context, _ runtime.Protocol, _ netip.Addr, port int) (net.Conn, error) {
	return podnet.DialLoopback(ctx, port)
}

func (s sandbox) Remove(context.Context) error {
	s.runtime.sandboxes.Delete(s.sandboxID)
	return nil
}

func (s sandbox) CreateContainer(ctx context.Context, spec runtime.ContainerSpec) (runtime.Container, error) {
	if !controlplane.IsBuiltIn(spec.Command) {
		return nil, fmt.Errorf("%q is not a control-plane program", strings.Join(spec.Command, " "))
	}
	r, program := s.runtime, spec.Command[0]
	if err := r.Await(ctx, program); err != nil {
		return nil, err
	}
	cmd := exec.Command(filepath.Join(r.Bin, program), slices.Concat(spec.Command[1:], spec.Args)...)
	cmd.Args[0] = program
	cmd.Dir, cmd.Env = r.Dir, slices.Concat(spec.Env, r.Env)
	cmd.Stdout, cmd.Stderr = spec.Output, spec.Output
	cmd.ExtraFiles = []*os.File{r.Hold}
	return &container{sandbox: s, id: strings.ToLower(rand.Text()), cmd: cmd, exited: make(chan struct{})}, nil
}

type container struct {
	sandbox
	id     string
	cmd    *exec.Cmd
	exited chan struct{}
	exit   runtime.Exit
}

func (c *container) ID() string { return c.id }

func (c *container) Start(ctx context.Context) error {
	c.runtime.starting.RLock()
	defer c.runtime.starting.RUnlock()
	c.cmd.Args = append(c.cmd.Args, c.runtime.Flags(ctx, c.cmd.Args[0], c.cmd.Args[1:])...)
	line, err := child.Start(c.cmd)
	if err != nil {
		return err
	}
	c.runtime.pids.Store(c.pod, c.cmd.Process.Pid)
	go func() {
		defer line.Close()
		c.runtime.Talk(c.cmd.Args[0], line)
		// Closing the line early would end the child.
		_, _ = io.Copy(io.Discard, line)
	}()
	alive, died := context.WithCancel(context.Background())
	go c.runtime.Govern(alive, c.cmd.Args[0], c.cmd.Process)
	go func() {
		_ = c.cmd.Wait()
		died()
		c.runtime.pids.CompareAndDelete(c.pod, c.cmd.Process.Pid)
		c.exit = runtime.Exit{Code: c.cmd.ProcessState.ExitCode(), At: time.Now()}
		if status := c.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
			c.exit.Code = 128 + int(status.Signal())
		}
		close(c.exited)
	}()
	return nil
}

func (c *container) Wait() runtime.Exit {
	<-c.exited
	return c.exit
}

func (c *container) Stop(ctx context.Context, grace time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, min(grace, politeStop))
	defer cancel()
	if grace > 0 {
		_ = c.cmd.Process.Signal(syscall.SIGTERM)
		// A frozen process would not hear it.
		_ = c.cmd.Process.Signal(syscall.SIGCONT)
	}
	select {
	case <-c.exited:
	case <-ctx.Done():
		_ = c.cmd.Process.Kill()
		<-c.exited
	}
}

var errNoShell = errors.New(`this is a process on your machine, not a container: run etcdctl in the terminal, and read logs with "kubectl logs"`)

func (*container) Exec(context.Context, []string, runtime.Streams) (int, error) { return 0, errNoShell }

func (*container) Attach(context.Context, runtime.Streams) error { return errNoShell }

func (*container) Remove(context.Context) error { return nil }

func (c *container) Usage(ctx context.Context) (runtime.Usage, error) {
	p := &process.Process{Pid: int32(c.cmd.Process.Pid)}
	times, err := p.TimesWithContext(ctx)
	if err != nil {
		return runtime.Usage{}, err
	}
	memory, err := p.MemoryInfoWithContext(ctx)
	if err != nil {
		return runtime.Usage{}, err
	}
	return runtime.Usage{CPU: time.Duration((times.User + times.System) * float64(time.Second)), Memory: int64(memory.RSS)}, nil
}
