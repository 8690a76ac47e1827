// Package call is the protocol between a sandbox and the server's broker: calls in both
// directions, each on its own stream of one yamux session.
//
// A call is a [Request] (messages.go) and then frames both ways (call.go), which may carry
// a connection (carry.go). Closing a call cancels it. Whatever the other end sends, an end
// holds a bounded number of calls, and of bytes for each; [Guard] bounds the rate as well.
// Both ends are of one build, so there are no versions.
package call

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// How many calls an end may have open. Its further ones wait.
const (
	// MaxConnections counts connections, execs and attaches.
	MaxConnections = 256
	// MaxOthers counts the rest, so that no number of connections holds them up.
	MaxOthers = 192
)

// ErrEnded means that the session is over.
var ErrEnded = errors.New("the sandbox is not connected to the server, which runs its containers")

// ErrBroken is wrapped by the reason for ending a session whose other end broke the protocol.
var ErrBroken = errors.New("the broker's protocol was broken")

// Session is one end.
type Session struct {
	mux                 *yamux.Session
	life                context.Context
	end                 context.CancelCauseFunc
	connections, others chan struct{}
}

// Sandbox takes over the sandbox's end of a stream, until it or ctx ends.
func Sandbox(ctx context.Context, conn io.ReadWriteCloser) *Session {
	return newSession(ctx, conn, yamux.Client)
}

// Server takes over the server's end of a stream, until it or ctx ends.
func Server(ctx context.Context, conn io.ReadWriteCloser) *Session {
	return newSession(ctx, conn, yamux.Server)
}

func newSession(ctx context.Context, conn io.ReadWriteCloser, begin func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error)) *Session {
	config := yamux.DefaultConfig()
	config.LogOutput, config.AcceptBacklog = io.Discard, 32
	// The stream ends when either process does. One that is only slow must not lose its pods.
	config.EnableKeepAlive, config.StreamOpenTimeout, config.ConnectionWriteTimeout = false, 0, time.Hour
	// It fails only for a bad configuration.
	mux, _ := begin(conn, config)
	s := &Session{mux: mux, connections: make(chan struct{}, MaxConnections), others: make(chan struct{}, MaxOthers)}
	s.life, s.end = context.WithCancelCause(ctx)
	go func() {
		select {
		case <-mux.CloseChan():
		case <-s.life.Done():
		}
		s.Close()
	}()
	return s
}

// Close ends the session and all its calls.
func (s *Session) Close() {
	s.end(ErrEnded)
	_ = s.mux.Close()
}

// Serve answers calls, each with a context that ends when its caller has closed it. It
// returns once the session and every handler have ended, and says why the session did.
// A handler's panic ends only the session.
func (s *Session) Serve(handle func(context.Context, *Call, Request)) error {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	defer s.Close()
	for places := make(chan struct{}, MaxConnections+MaxOthers); ; {
		if s.take(s.life, places) != nil {
			return context.Cause(s.life)
		}
		stream, err := s.mux.AcceptStream()
		if err != nil {
			s.end(err)
			return context.Cause(s.life)
		}
		c := s.newCall(stream, places)
		handlers.Go(func() {
			defer c.Close()
			defer func() {
				if failure := recover(); failure != nil {
					s.end(fmt.Errorf("%w: panic: %v\n%s", ErrBroken, failure, debug.Stack()))
				}
			}()
			var request Request
			if first, err := c.Receive(s.life); err != nil {
				return
			} else if first.Kind != opening || json.Unmarshal(first.Data, &request) != nil {
				s.end(fmt.Errorf("%w: a call began with no request", ErrBroken))
				return
			}
			handle(c.far, c, request)
		})
	}
}

func (s *Session) take(ctx context.Context, places chan struct{}) error {
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.life.Done():
		return ErrEnded
	}
}

// Open begins a call. The caller owes it a Close.
func (s *Session) Open(ctx context.Context, request Request) (*Call, error) {
	text, err := json.Marshal(request)
	if err != nil {
		return nil, err
	} else if len(text) > MaxFrame {
		return nil, fmt.Errorf("this takes %d KiB to describe, and a shared server accepts %d", len(text)>>10, MaxFrame>>10)
	}
	places := s.others
	if request.Op == Dial || request.Op == Exec || request.Op == Attach {
		places = s.connections
	}
	if err := s.take(ctx, places); err != nil {
		return nil, err
	}
	// The other end can hold this up for as long as it likes, but not the caller.
	opened := make(chan *Call)
	go func() {
		stream, err := s.mux.OpenStream()
		if err != nil {
			s.Close()
			return
		}
		c := s.newCall(stream, places)
		// A failure shows when the answer is awaited.
		_ = c.Send(opening, text)
		select {
		case opened <- c:
		case <-ctx.Done():
			c.Close()
		case <-s.life.Done():
		}
	}()
	select {
	case c := <-opened:
		return c, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.life.Done():
		return nil, ErrEnded
	}
}

// Begin opens a call and awaits its first answer. Unless that fails, the caller owes a Close.
func (s *Session) Begin(ctx context.Context, request Request) (*Call, Answer, error) {
	c, err := s.Open(ctx, request)
	if err != nil {
		return nil, Answer{}, err
	}
	answer, err := c.Await(ctx, nil)
	if err != nil {
		c.Close()
		return nil, Answer{}, err
	}
	return c, answer, nil
}

// Ask makes a call that has nothing but an answer.
func (s *Session) Ask(ctx context.Context, request Request) (Answer, error) {
	c, answer, err := s.Begin(ctx, request)
	if err == nil {
		c.Close()
	}
	return answer, err
}
