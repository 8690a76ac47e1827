// Package terminal runs the learner's bash on a PTY, joined to a WebSocket.
package terminal

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/gorilla/websocket"
	"golang.org/x/sys/unix"

	"controlplane.example/playground/backend/wire"
)

// RC is the start-up file that a Shell's RCFile should hold.
//
//go:embed bashrc
var RC []byte

// lastWords is how long output is still read after the shell has exited.
const lastWords = 100 * time.Millisecond

// Shell describes the shells of one sandbox.
type Shell struct {
	Home   string
	RCFile string
	// Env is the whole environment.
	Env []string
}

// Serve runs one shell until it exits, the socket closes or ctx ends. It returns
// once the shell's jobs are killed too, and closes the socket.
func (s Shell) Serve(ctx context.Context, socket *websocket.Conn, size wire.Resize) {
	defer socket.Close()
	cmd := exec.Command("bash", "--rcfile", s.RCFile, "-i")
	cmd.Dir, cmd.Env = s.Home, s.Env
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: size.Cols, Rows: size.Rows})
	if err != nil {
		_ = socket.WriteMessage(websocket.BinaryMessage, fmt.Appendf(nil, "The terminal needs bash: %v\r\n", err))
		return
	}
	defer tty.Close()

	ctx, end := context.WithCancel(ctx)
	defer end()
	exited, drained := make(chan struct{}), make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
		end()
	}()
	go func() {
		output(tty, socket)
		close(drained)
	}()
	go func() {
		input(socket, tty)
		end()
	}()
	<-ctx.Done()
	killSession(cmd.Process.Pid)
	<-exited
	select {
	case <-drained:
	case <-time.After(lastWords):
	}
}

func output(tty *os.File, socket *websocket.Conn) {
	buffer := make([]byte, wire.MaxTerminalFrame)
	for {
		n, err := tty.Read(buffer)
		if err != nil || socket.WriteMessage(websocket.BinaryMessage, buffer[:n]) != nil {
			return
		}
	}
}

func input(socket *websocket.Conn, tty *os.File) {
	for {
		kind, data, err := socket.ReadMessage()
		if err != nil {
			return
		}
		var size wire.Resize
		if kind == websocket.BinaryMessage {
			_, err = tty.Write(data)
		} else if json.Unmarshal(data, &size) == nil {
			err = pty.Setsize(tty, &pty.Winsize{Cols: size.Cols, Rows: size.Rows})
		}
		if err != nil {
			return
		}
	}
}

// killSession kills the shell and every job of it. Jobs have process groups of
// their own, and a stopped or nohup one would outlive a hang-up.
func killSession(session int) {
	// A second pass catches what was forked during the first.
	for range 2 {
		for _, pid := range processes() {
			if sid, err := unix.Getsid(pid); err == nil && sid == session {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
}
