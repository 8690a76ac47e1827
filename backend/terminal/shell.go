package terminal

import (
	"context"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/wire"
)

// lastWords is how long output is still read after the shell has exited.
const lastWords = 100 * time.Millisecond

// shell is one bash. Its output is always read, whether or not a page keeps up.
type shell struct {
	wire.Terminal
	cmd *exec.Cmd
	tty *os.File
	// mark is the variable by which its jobs are known.
	mark string
	stop context.CancelFunc
	// ended closes once its jobs are killed and its output is complete.
	ended chan struct{}
	// news wakes the viewers.
	news latest.Value[struct{}]

	mu     sync.Mutex
	output *scrollback
	// viewers ends with the one that was used last, which sets the size and answers queries.
	viewers []*viewer
}

// run returns once the shell has exited or ctx has ended, and its jobs are killed.
func (s *shell) run(ctx context.Context) {
	exited, drained := make(chan struct{}), make(chan struct{})
	go func() {
		_ = s.cmd.Wait()
		close(exited)
		s.stop()
	}()
	go func() {
		defer close(drained)
		buffer := make([]byte, 16<<10)
		for {
			n, err := s.tty.Read(buffer)
			if err != nil {
				return
			}
			s.change(func() { s.output.write(buffer[:n]) })
		}
	}()
	<-ctx.Done()
	killJobs(s.cmd.Process.Pid, s.mark)
	<-exited
	select {
	case <-drained:
	case <-time.After(lastWords):
	}
	s.change(func() {
		_ = s.tty.Close()
		close(s.ended)
	})
}

// change runs do under the lock, and wakes the viewers.
func (s *shell) change(do func()) {
	s.mu.Lock()
	do()
	s.mu.Unlock()
	s.news.Set(struct{}{})
}

// fit gives the PTY the size of the viewer that was used last. The caller has the lock.
func (s *shell) fit() {
	if len(s.viewers) == 0 {
		return
	}
	size := s.viewers[len(s.viewers)-1].size
	if size.Cols > 0 && size.Rows > 0 && size != s.output.size() && pty.Setsize(s.tty, &pty.Winsize{Cols: size.Cols, Rows: size.Rows}) == nil {
		s.output.resize(size)
	}
}

// repaint asks the program in front to draw its screen again.
func (s *shell) repaint() {
	conn, err := s.tty.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Control(func(fd uintptr) {
		if group, err := unix.IoctlGetInt(int(fd), unix.TIOCGPGRP); err == nil && group > 1 && group != s.cmd.Process.Pid {
			_ = syscall.Kill(-group, syscall.SIGWINCH)
		}
	})
}
