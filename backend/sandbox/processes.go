package sandbox

import (
	"io"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/runtime/process"
	"controlplane.example/playground/backend/tap"
)

// hostRuntime runs a control-plane node's static pods.
func (s *sandbox) hostRuntime(n controlplane.Node) *process.Runtime {
	return &process.Runtime{
		Bin: s.binDir(), Dir: s.plane.Dir, Env: s.componentEnv(n), Hold: s.lock, Await: s.boot.await,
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
