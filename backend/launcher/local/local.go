// Package local launches a sandbox as a child process of the server, with the
// user's own rights. The sandbox ends when the server does, even after SIGKILL.
package local

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"controlplane.example/playground/backend/child"
	"controlplane.example/playground/backend/runtime/docker"
	"controlplane.example/playground/backend/sandbox"
	"controlplane.example/playground/backend/wire"
)

const (
	// stopWait is how long a supervisor gets to stop its processes and containers itself.
	stopWait = 90 * time.Second
	// longestTempDir leaves room for a socket's name in the 104 bytes of macOS.
	longestTempDir = 60
)

// Launcher runs the sandbox in Dir, one process at a time.
type Launcher struct {
	Dir string
	// DockerHost is the engine that runs its containers, if any.
	DockerHost string
	// Env adds to what the sandbox takes from the server's environment.
	Env []string
}

// Wipe removes the cluster. No sandbox may be running.
func (l Launcher) Wipe(next *wire.Topology) error { return sandbox.Wipe(l.Dir, next) }

// Checkpoints lists the sandbox's checkpoints.
func (l Launcher) Checkpoints() ([]wire.Checkpoint, error) { return sandbox.Checkpoints(l.Dir).List() }

// Restore replaces the cluster with a checkpoint. No sandbox may be running.
func (l Launcher) Restore(name string) error { return sandbox.Restore(l.Dir, name) }

// Expect refuses a cluster of another topology, and has a new one made with this.
func (l Launcher) Expect(t wire.Topology) error { return sandbox.Expect(l.Dir, t) }

// Launch starts the supervisor and returns the stream to it. Stop ends every
// process of the sandbox and says how the supervisor ended, if not cleanly.
func (l Launcher) Launch() (conn io.ReadWriteCloser, stop func() error, err error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return nil, nil, err
	}
	// A file, because a pipe would break just when the supervisor must clean up.
	stderr, err := os.Create(filepath.Join(l.Dir, "supervisor.stderr"))
	if err != nil {
		return nil, nil, err
	}
	defer stderr.Close()
	temp := os.TempDir()
	if len(temp) > longestTempDir {
		temp = "/tmp"
	}
	runDir, err := os.MkdirTemp(temp, "playground-")
	if err != nil {
		return nil, nil, err
	}

	cmd := exec.Command(binary, "sandbox", l.Dir, runDir, l.DockerHost)
	cmd.Stderr = stderr
	for _, name := range slices.Concat([]string{"PATH"}, sandbox.ShellVariables, docker.Variables) {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Env = append(cmd.Env, l.Env...)
	// One signal then reaches all components. And when the server dies the group
	// is orphaned, for which the kernel wakes its stopped members.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	line, err := child.Start(cmd)
	if err != nil {
		return nil, nil, errors.Join(err, os.Remove(runDir))
	}
	stop = func() error {
		defer os.RemoveAll(runDir)
		if err := end(cmd, line); err != nil {
			said, _ := os.ReadFile(stderr.Name())
			first, _, _ := strings.Cut(strings.TrimPrefix(string(said), "playground: "), "\n")
			return errors.New(cmp.Or(first, "the supervisor ended: "+err.Error()))
		}
		return nil
	}
	// The supervisor writes one byte once it listens.
	if _, err = line.Read(make([]byte, 1)); err == nil {
		conn, err = net.Dial("unix", sandbox.Socket(runDir))
	}
	if err != nil {
		return nil, nil, cmp.Or(stop(), fmt.Errorf("cannot reach the supervisor: %w", err))
	}
	return conn, stop, nil
}

func end(cmd *exec.Cmd, line net.Conn) error {
	defer line.Close()
	group := -cmd.Process.Pid
	_ = cmd.Process.Signal(syscall.SIGTERM)
	_ = syscall.Kill(group, syscall.SIGCONT)
	// The line ends when the supervisor does.
	_ = line.SetReadDeadline(time.Now().Add(stopWait))
	_, _ = io.Copy(io.Discard, line)
	// Before Wait, while the group's number cannot have been reused.
	_ = syscall.Kill(group, syscall.SIGKILL)
	return cmd.Wait()
}
