package call

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
)

// MaxFrame is the most bytes in a frame, and so in a request.
const MaxFrame = 128 << 10

// headerSize is a frame's kind, and its length in four bytes.
const headerSize = 5

// Kind says what a frame holds.
type Kind byte

const (
	opening Kind = iota
	// Answered, Progress, Started and Exited hold an [Answer].
	Answered
	Progress
	Started
	Exited
	// Data and Stderr hold bytes, and End says that no more follow.
	Data
	Stderr
	End
	// Resize holds a terminal's size.
	Resize
	// Start, Terminate and Kill are orders for a container. Each counts once.
	Start
	Terminate
	Kill
)

// ErrClosed means that one end has closed the call.
var ErrClosed = errors.New("the call to the server's container runtime was cut short")

// Frame is one message of a call.
type Frame struct {
	Kind Kind
	Data []byte
}

// Answer decodes a frame, and returns the error that it reports.
func (f Frame) Answer() (a Answer, _ error) {
	if err := json.Unmarshal(f.Data, &a); err != nil {
		return Answer{}, err
	}
	return a, a.Err()
}

// Call is one end of a call. Its methods are safe for concurrent use.
type Call struct {
	session *Session
	stream  *yamux.Stream
	frames  chan Frame
	// far ends when the other end has closed and all its frames are taken, and near with Close.
	far, near context.Context
	close     context.CancelFunc

	sending sync.Mutex
	// failed is set by a write that may have left half a frame.
	failed bool
}

// newCall frees a place once both ends have closed, since until then the stream has a buffer.
func (s *Session) newCall(stream *yamux.Stream, places chan struct{}) *Call {
	far, ended := context.WithCancel(s.life)
	c := &Call{session: s, stream: stream, frames: make(chan Frame), far: far}
	c.near, c.close = context.WithCancel(s.life)
	go func() {
		defer ended()
		c.read()
	}()
	context.AfterFunc(c.near, func() {
		_ = stream.Close()
		<-far.Done()
		<-places
	})
	return c
}

func (c *Call) read() {
	for header := make([]byte, headerSize); ; {
		if _, err := io.ReadFull(c.stream, header); err != nil {
			return
		}
		size := binary.BigEndian.Uint32(header[1:])
		if size > MaxFrame {
			c.session.end(fmt.Errorf("%w: a frame of %d bytes", ErrBroken, size))
			return
		}
		// The buffer grows with what arrives, so a length alone costs nothing.
		data, err := io.ReadAll(io.LimitReader(c.stream, int64(size)))
		if err != nil || len(data) < int(size) {
			return
		}
		select {
		case c.frames <- Frame{Kind(header[0]), data}:
		case <-c.near.Done():
		}
	}
}

// Close does not wait. What was sent before it still arrives.
func (c *Call) Close() { c.close() }

func (c *Call) whyClosed() error {
	if c.session.life.Err() != nil {
		return ErrEnded
	}
	return ErrClosed
}

// Receive returns the next frame.
func (c *Call) Receive(ctx context.Context) (Frame, error) {
	select {
	case f := <-c.frames:
		return f, nil
	case <-ctx.Done():
		return Frame{}, ctx.Err()
	case <-c.far.Done():
	case <-c.near.Done():
	}
	return Frame{}, c.whyClosed()
}

// Await returns the next [Answered] frame's answer. Other, unless nil, gets the frames before it.
func (c *Call) Await(ctx context.Context, other func(Frame) error) (Answer, error) {
	for {
		f, err := c.Receive(ctx)
		if err == nil && f.Kind == Answered {
			return f.Answer()
		} else if err == nil && other != nil {
			err = other(f)
		}
		if err != nil {
			return Answer{}, err
		}
	}
}

// Send blocks while the other end is behind.
func (c *Call) Send(kind Kind, data []byte) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if !c.failed && c.far.Err() == nil && c.near.Err() == nil {
		frame := binary.BigEndian.AppendUint32(append(make([]byte, 0, headerSize+len(data)), byte(kind)), uint32(len(data)))
		if _, err := c.stream.Write(append(frame, data...)); err == nil {
			return nil
		}
	}
	c.failed = true
	return c.whyClosed()
}

// Hurry makes every Send fail that the other end still holds up after so long.
func (c *Call) Hurry(patience time.Duration) { _ = c.stream.SetWriteDeadline(time.Now().Add(patience)) }

// Tell sends a value as JSON. It fails only if the call is over, which Receive says too.
func (c *Call) Tell(kind Kind, value any) {
	text, _ := json.Marshal(value)
	_ = c.Send(kind, text)
}

// Reply answers with a, or with err if there is one.
func (c *Call) Reply(a Answer, err error) {
	if err != nil {
		a = Failure(err)
	}
	c.Tell(Answered, a)
}

// Writer sends what is written to it in frames of one kind.
func (c *Call) Writer(kind Kind) io.Writer { return writer{c, kind} }

type writer struct {
	call *Call
	kind Kind
}

func (w writer) Write(p []byte) (n int, _ error) {
	for part := range slices.Chunk(p, MaxFrame) {
		if err := w.call.Send(w.kind, part); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}
