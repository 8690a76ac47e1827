package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/terminal"
	"controlplane.example/playground/backend/wire"
)

// scripts runs a lab's set-ups and printed commands.
type scripts struct {
	*sandbox
	mu sync.Mutex
	// shared stands for the learner's terminal.
	shared *terminal.Scripted
}

func (s *scripts) serve(w http.ResponseWriter, r *http.Request) {
	var script wire.Script
	if !stream.Take(w, r, &script) {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	run := s.runShared
	if script.Aside || script.Setup {
		run = s.runAside
	}
	end := wire.ScriptOutput{Ended: true}
	var err error
	if end.Code, err = run(ctx, script, stream.OutputLines(w)); err != nil {
		end.Code, end.Text = -1, []byte(err.Error())
	}
	_ = json.NewEncoder(w).Encode(end)
}

func (s *scripts) runShared(ctx context.Context, script wire.Script, output io.Writer) (_ int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shared == nil {
		if s.shared, err = s.shells.Scripted(homeDir(s.Dir), s.RunDir); err != nil {
			return 0, err
		}
	}
	code, exited, err := s.shared.Run(ctx, script.Text, output)
	if exited || err != nil {
		s.shared.Close()
		s.shared = nil
	}
	return code, err
}

func (s *scripts) runAside(ctx context.Context, script wire.Script, output io.Writer) (int, error) {
	dir, env := homeDir(s.Dir), []string{}
	if script.Setup {
		scratch, err := os.MkdirTemp(s.RunDir, "setup")
		if err != nil {
			return 0, err
		}
		defer os.RemoveAll(scratch)
		kubeconfig := filepath.Join(scratch, "kubeconfig")
		dir, env, script.Text = filepath.Join(scratch, "lab"), []string{"KUBECONFIG=" + kubeconfig}, "set -e; "+script.Text
		if err := errors.Join(writeFiles(dir, script.Files), s.plane.WriteSupervisorKubeconfig(kubeconfig)); err != nil {
			return 0, err
		}
	}
	shell, err := s.shells.Scripted(dir, s.RunDir, env...)
	if err != nil {
		return 0, err
	}
	defer shell.Close()
	code, _, err := shell.Run(ctx, script.Text, output)
	return code, err
}

// Close ends the shared shell and its jobs. The next script starts another.
func (s *scripts) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shared != nil {
		s.shared.Close()
		s.shared = nil
	}
	return nil
}
