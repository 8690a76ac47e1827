package sandbox

import (
	"context"
	"io"
	"os"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/runtime/process"
	"controlplane.example/playground/backend/tap"
)

// hostRuntime runs a control-plane node's static pods.
func (s *sandbox) hostRuntime(n controlplane.Node) *process.Runtime {
	return &process.Runtime{
		Bin: s.binDir(), Dir: s.plane.Dir, Env: s.componentEnv(n), Hold: s.lock,
		Await: func(ctx context.Context, program string) error {
			if err := s.boot.await(ctx, program); err != nil {
				return err
			}
			return s.awaitFaults(ctx, func(set fault.Set) bool { return !keptDown(set, s.componentName(n, program)) })
		},
		Flags: func(ctx context.Context, program string, args []string) []string {
			name := s.componentName(n, program)
			if flags := s.imposedFlags(name); len(flags) > 0 {
				return flags
			}
			return s.barWiped(ctx, name, args)
		},
		Govern: func(ctx context.Context, program string, child *os.Process) {
			s.govern(ctx, s.componentName(n, program), child)
		},
		Talk: func(program string, line io.ReadWriter) {
			s.orders.Serve(s.componentName(n, program), line, s.receive)
		},
	}
}

func (s *sandbox) componentName(n controlplane.Node, program string) string {
	for _, c := range s.plane.Components() {
		if c.Node.Name == n.Name && c.Program == program {
			return c.Name
		}
	}
	return program
}

func (s *sandbox) receive(record tap.Record) { s.recorder.Observe(record) }

// pid returns a component's process, or zero.
func (s *sandbox) pid(c controlplane.Component) int {
	if m := s.fleet.get(c.Node.Name); m != nil && m.host != nil {
		return m.host.PID(c.PodName())
	}
	return 0
}
