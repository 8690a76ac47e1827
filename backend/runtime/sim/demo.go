package sim

import (
	"context"
	"io"
	"io/fs"
	"net"
	"syscall"

	"controlplane.example/playground/backend/demo/app"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/proc"
)

// demoMemory is what the demo app is taken to need by itself.
const demoMemory = 3 << 20

func runDemo(p *proc.Process) int {
	system := demoSystem{p, terminated(p)}
	p.Hold(demoMemory)
	return app.Run(p.Context(), system, p.Args()[1:])
}

// terminated returns a channel that is closed at SIGTERM, SIGINT or a kill.
func terminated(p *proc.Process) <-chan struct{} {
	ctx, cancel := context.WithCancel(p.Context())
	p.Handle(syscall.SIGTERM, cancel)
	p.Handle(syscall.SIGINT, cancel)
	return ctx.Done()
}

// demoSystem is a simulated process as the demo app sees it.
type demoSystem struct {
	*proc.Process
	terminated <-chan struct{}
}

func (s demoSystem) Hostname() string  { return s.Process.Hostname }
func (s demoSystem) Output() io.Writer { return s.Stdout() }

func (s demoSystem) ReadFile(name string) ([]byte, error) {
	data, err := s.FS.ReadFile(name, 1<<20)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return data, nil
}

func (s demoSystem) WriteFile(name string, data []byte) error {
	return s.FS.WriteFile(name, data, 0o644)
}

func (s demoSystem) Listen(port int) (net.Listener, error) {
	return s.Process.Listen(runtime.TCP, port, false)
}

// Terminated is asked for when the app first waits, so it has started by then.
func (s demoSystem) Terminated() <-chan struct{} {
	s.Settle()
	return s.terminated
}
