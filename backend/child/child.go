// Package child is the contract between a process of this binary and the
// parent that started it: one inherited socket, called the line.
//
// The child exits when the line ends, so that it never outlives its parent,
// even one killed with SIGKILL. Both may also write to the line.
package child

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"controlplane.example/playground/backend/pace"
)

const lineVariable = "PLAYGROUND_LINE"

// Start starts cmd with a line, and returns the parent's end of it. The
// command's environment is cmd.Env and nothing inherited.
func Start(cmd *exec.Cmd) (net.Conn, error) {
	// ForkLock keeps a concurrent fork from inheriting the pair.
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, fmt.Errorf("make a socket pair: %w", err)
	}
	theirs := os.NewFile(uintptr(pair[1]), "line")
	defer theirs.Close()
	ours, err := connect(pair[0])
	if err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Env, lineVariable+"="+strconv.Itoa(3+len(cmd.ExtraFiles)))
	cmd.ExtraFiles = append(cmd.ExtraFiles, theirs)
	pace.Fork(func(more ...string) {
		cmd.Env = append(cmd.Env, more...)
		err = cmd.Start()
	})
	if err != nil {
		ours.Close()
		return nil, err
	}
	return ours, nil
}

// Attach returns this process's end of the line. It copies what the parent writes
// to heard, which must neither block nor fail, and calls ended once the parent has
// gone. A process that was started some other way gets io.Discard.
func Attach(heard io.Writer, ended func()) (io.Writer, error) {
	value, ok := os.LookupEnv(lineVariable)
	if !ok {
		return io.Discard, nil
	}
	fd, err := strconv.Atoi(value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", lineVariable, err)
	}
	line, err := connect(fd)
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(heard, line)
		ended()
	}()
	return line, nil
}

func connect(fd int) (net.Conn, error) {
	file := os.NewFile(uintptr(fd), "line")
	defer file.Close()
	return net.FileConn(file)
}
