// Package remote is the runtime of a sandbox that may not use Docker itself. It asks the
// server, over one byte stream that the server opens.
//
// While no stream is connected the runtime is down. Pods end with the stream that made
// them: their containers count as killed, and the next Relist omits them.
//
// [Engine] is the sandbox's end (engine.go), pod.go a pod, and container.go a container.
// The packages below:
//
//	call    the protocol
//	broker  the server's end, which trusts nothing that this one says
package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote/call"
)

// Engine implements [runtime.Engine].
type Engine struct {
	life context.Context
	end  context.CancelFunc
	link atomic.Pointer[link]
	info atomic.Pointer[runtime.Info]
}

// link is one stream to the server.
type link struct {
	*call.Session
	networks sync.Map // of runtime.Network, by the pod's ID
}

// New returns an engine that is down until it is connected.
func New() *Engine {
	e := &Engine{}
	e.life, e.end = context.WithCancel(context.Background())
	e.info.Store(&runtime.Info{Name: "docker", Version: "unknown"})
	return e
}

// Listen connects each stream that a listener yields, until it or the engine is closed.
func (e *Engine) Listen(listener net.Listener) {
	defer context.AfterFunc(e.life, func() { _ = listener.Close() })()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			// The sandbox is out of descriptors, for now.
			time.Sleep(time.Second)
			continue
		}
		e.Connect(conn)
	}
}

// Connect takes over a stream, and ends the one before, whose server must have gone.
func (e *Engine) Connect(conn io.ReadWriteCloser) {
	l := &link{Session: call.Sandbox(e.life, conn)}
	if old := e.link.Swap(l); old != nil {
		old.Close()
	}
	go func() { _ = l.Serve(l.answer) }()
	go func() {
		if answer, err := l.Ask(e.life, call.Request{Op: call.Info}); err == nil {
			e.info.Store(&answer.Info)
		}
	}()
}

func (e *Engine) connected() (*link, error) {
	if l := e.link.Load(); l != nil {
		return l, nil
	}
	return nil, call.ErrEnded
}

func (e *Engine) ask(ctx context.Context, request call.Request) (call.Answer, error) {
	l, err := e.connected()
	if err != nil {
		return call.Answer{}, err
	}
	return l.Ask(ctx, request)
}

// Node implements [runtime.Engine].
func (e *Engine) Node(name string) runtime.Runtime { return node{e, name} }

// RemoveStore implements [runtime.Engine].
func (e *Engine) RemoveStore(ctx context.Context, name string) error {
	_, err := e.ask(ctx, call.Request{Op: call.RemoveStore, Name: name})
	return err
}

// Close ends the stream. The server then archives the stores and removes the rest, in its own time.
func (e *Engine) Close() error {
	e.end()
	return nil
}

type node struct {
	*Engine
	name string
}

func (n node) Info() runtime.Info { return *n.info.Load() }

func (n node) Relist(ctx context.Context) ([]string, error) {
	answer, err := n.ask(ctx, call.Request{Op: call.Relist, Node: n.name})
	return answer.Alive, err
}

func (n node) Image(ctx context.Context, name string) (*runtime.Image, error) {
	answer, err := n.ask(ctx, call.Request{Op: call.Image, Node: n.name, Name: name})
	return answer.Image, err
}

func (n node) PullImage(ctx context.Context, name string, progress func(done, total int64)) error {
	l, err := n.connected()
	if err != nil {
		return err
	}
	c, err := l.Open(ctx, call.Request{Op: call.Pull, Node: n.name, Name: name})
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.Await(ctx, func(f call.Frame) error {
		answer, err := f.Answer()
		if err == nil && progress != nil {
			progress(answer.Done, answer.Total)
		}
		return err
	})
	return err
}
