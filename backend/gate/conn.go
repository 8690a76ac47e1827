package gate

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"controlplane.example/playground/backend/latest"
)

// Hold returns conn behind gates. While one is shut nothing passes either way, not
// even a close. This end's own deadlines and Close still end its reads and writes.
// The gates must open in the end, or conn is never closed.
func Hold(conn net.Conn, gates ...*Gate) net.Conn { return &held{Conn: conn, gates: gates} }

type held struct {
	net.Conn
	gates []*Gate
	state latest.Value[state]

	// reading guards what has arrived and may not pass yet.
	reading sync.Mutex
	unread  []byte
}

type state struct {
	readBy, writeBy time.Time
	closed          bool
}

func (c *held) await(reading bool) error {
	for {
		s, changed := c.state.Get()
		opened := firstShut(c.gates)
		deadline := s.writeBy
		if reading {
			deadline = s.readBy
		}
		var expired <-chan time.Time
		switch {
		case s.closed:
			return net.ErrClosed
		case opened == nil:
			return nil
		case !deadline.IsZero():
			expired = time.After(time.Until(deadline))
		}
		select {
		case <-opened:
		case <-changed:
		case <-expired:
			return os.ErrDeadlineExceeded
		}
	}
}

func (c *held) Read(p []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	if err := c.await(true); err != nil {
		return 0, err
	}
	if len(c.unread) > 0 {
		n := copy(p, c.unread)
		c.unread = c.unread[n:]
		return n, nil
	}
	n, err := c.Conn.Read(p)
	if stopped := c.await(true); stopped != nil {
		c.unread = bytes.Clone(p[:n])
		return 0, stopped
	}
	return n, err
}

func (c *held) Write(p []byte) (int, error) {
	if err := c.await(false); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// CloseWrite fails on a connection that has no such method.
func (c *held) CloseWrite() error {
	half, ok := c.Conn.(interface{ CloseWrite() error })
	if !ok {
		return errors.ErrUnsupported
	}
	return c.whenOpen(half.CloseWrite)
}

func (c *held) Close() error {
	c.state.Update(func(s *state) { s.closed = true })
	// This ends a read or a write that began before a gate shut.
	_ = c.Conn.SetDeadline(time.Now())
	return c.whenOpen(c.Conn.Close)
}

func (c *held) whenOpen(do func() error) error {
	if firstShut(c.gates) == nil {
		return do()
	}
	go func() {
		_ = Wait(context.Background(), c.gates...)
		_ = do()
	}()
	return nil
}

func (c *held) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *held) SetReadDeadline(t time.Time) error {
	c.state.Update(func(s *state) { s.readBy = t })
	return c.Conn.SetReadDeadline(t)
}

func (c *held) SetWriteDeadline(t time.Time) error {
	c.state.Update(func(s *state) { s.writeBy = t })
	return c.Conn.SetWriteDeadline(t)
}
