// Package terminal runs the learner's shells on PTYs, and joins WebSockets to them.
//
// A shell outlives its sockets. It keeps the end of its output for those that come
// later, and never waits for one: a socket that falls too far behind skips ahead.
package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"sync"

	"github.com/creack/pty"
	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/wire"
)

// RC is the start-up file that RCFile should hold.
//
//go:embed bashrc
var RC []byte

// maxSide bounds a screen's columns and rows, which every page on the shell must draw.
const maxSide = 1000

// Shells are those of one sandbox.
type Shells struct {
	Home   string
	RCFile string
	// Env returns the whole environment of a new shell.
	Env func() []string

	mu      sync.Mutex
	shells  []*shell
	closed  bool
	running sync.WaitGroup
	tabs    latest.Value[[]wire.Terminal]
}

// mark starts the variable that every shell in this home hands down to its jobs.
func (s *Shells) mark() string {
	return fmt.Sprintf("PLAYGROUND_TERMINAL=%.8x-", sha256.Sum256([]byte(s.Home)))
}

// Sweep kills the jobs that a killed supervisor left. No shell may be running.
func (s *Shells) Sweep() { killJobs(0, s.mark()) }

// Close ends every shell, and returns once their jobs are killed.
func (s *Shells) Close() {
	s.mu.Lock()
	s.closed = true
	for _, sh := range s.shells {
		sh.stop()
	}
	s.mu.Unlock()
	s.running.Wait()
}

// Tabs returns the shells that Open started, and a channel that closes when they change.
func (s *Shells) Tabs() ([]wire.Terminal, <-chan struct{}) { return s.tabs.Get() }

// Open starts a shell that runs until it exits or is ended, and returns its ID.
func (s *Shells) Open(request wire.NewTerminal) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tabs, _ := s.tabs.Get()
	if request.First && len(tabs) > 0 {
		return tabs[0].ID, nil
	}
	number := 1
	for slices.ContainsFunc(tabs, func(tab wire.Terminal) bool { return tab.Number == number }) {
		number++
	}
	sh, err := s.start(number, request.Size)
	if err != nil {
		return "", err
	}
	s.tabs.Set(append(slices.Clone(tabs), sh.Terminal))
	return sh.ID, nil
}

// End kills a shell and its jobs, if it still runs.
func (s *Shells) End(id string) {
	if sh := s.find(id); sh != nil {
		sh.stop()
		<-sh.ended
	}
}

// Attach serves a page a shell's output from an offset on, until the shell or the
// socket ends. The page must report what it has drawn.
func (s *Shells) Attach(socket *websocket.Conn, id string, offset int64) {
	if sh := s.find(id); sh != nil {
		sh.serve(socket, &viewer{paced: true}, max(offset, 0))
	}
}

// Private serves a program a shell that has no tab and ends with the socket.
func (s *Shells) Private(socket *websocket.Conn, size wire.Resize) {
	s.mu.Lock()
	sh, err := s.start(0, size)
	s.mu.Unlock()
	if err != nil {
		_ = socket.WriteMessage(websocket.BinaryMessage, fmt.Appendf(nil, "%v\r\n", err))
		return
	}
	defer sh.stop()
	sh.serve(socket, &viewer{}, 0)
}

func (s *Shells) find(id string) *shell {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.shells, func(sh *shell) bool { return sh.ID == id }); i >= 0 {
		return s.shells[i]
	}
	return nil
}

// start is called with the lock.
func (s *Shells) start(number int, size wire.Resize) (*shell, error) {
	if s.closed {
		return nil, errors.New("the sandbox is stopping")
	}
	if len(s.shells) >= wire.MaxTerminals {
		return nil, fmt.Errorf("%d terminals are the limit: close one first", wire.MaxTerminals)
	}
	size = bounded(size)
	sh := &shell{Terminal: wire.Terminal{ID: rand.Text(), Number: number}, output: newScrollback(size), ended: make(chan struct{})}
	sh.mark = s.mark() + sh.ID
	sh.cmd = exec.Command("bash", "--rcfile", s.RCFile, "-i")
	sh.cmd.Dir, sh.cmd.Env = s.Home, append(s.Env(), sh.mark)
	var err error
	if sh.tty, err = pty.StartWithSize(sh.cmd, &pty.Winsize{Cols: size.Cols, Rows: size.Rows}); err != nil {
		return nil, fmt.Errorf("the terminal needs bash: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	sh.stop = stop
	s.shells = append(s.shells, sh)
	s.running.Go(func() {
		sh.run(ctx)
		s.forget(sh)
	})
	return sh, nil
}

func (s *Shells) forget(ended *shell) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shells = slices.DeleteFunc(s.shells, func(sh *shell) bool { return sh == ended })
	// A page that saw its last tab go would ask a stopping sandbox for another.
	if !s.closed {
		tabs, _ := s.tabs.Get()
		s.tabs.Set(slices.DeleteFunc(slices.Clone(tabs), func(tab wire.Terminal) bool { return tab.ID == ended.ID }))
	}
}

func bounded(size wire.Resize) wire.Resize {
	return wire.Resize{Cols: min(cmp.Or(size.Cols, 80), maxSide), Rows: min(cmp.Or(size.Rows, 24), maxSide)}
}
