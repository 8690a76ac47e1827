package call

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"

	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/runtime"
)

// Dial makes a [Dial] call, and returns the connection that it carries, which has these addresses.
func (s *Session) Dial(ctx context.Context, request Request, from, to netip.AddrPort) (net.Conn, error) {
	c, _, err := s.Begin(ctx, request)
	if err != nil {
		return nil, err
	}
	pair := pipe.Stream
	if request.Protocol == runtime.UDP {
		pair = pipe.Datagram
	}
	near, far := pair(from, to)
	go c.Carry(far, request.Protocol)
	return near, nil
}

// Carry copies both ways until both are done, and closes conn and the call. It passes a
// half-close on, and makes one Write of each Read, so datagrams stay whole.
func (c *Call) Carry(conn net.Conn, protocol runtime.Protocol) {
	defer c.Close()
	context.AfterFunc(c.near, func() { _ = conn.Close() })
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		// After a failure to send, the other end's last words may still be on their way to conn.
		if err := c.copyFrom(conn); errors.Is(err, io.EOF) && protocol == runtime.TCP {
			_ = c.Send(End, nil)
		} else if !errors.Is(err, ErrClosed) {
			c.Close()
		}
	}()
	if c.copyTo(conn) && protocol == runtime.TCP {
		select {
		case <-sent:
		case <-c.far.Done():
		}
	}
}

func (c *Call) copyFrom(conn net.Conn) error {
	for buffer := make([]byte, 64<<10); ; {
		n, err := conn.Read(buffer)
		if n > 0 && c.Send(Data, buffer[:n]) != nil {
			return ErrClosed
		} else if err != nil {
			return err
		}
	}
}

// copyTo reports whether conn may still have something to say.
func (c *Call) copyTo(conn net.Conn) bool {
	for {
		f, err := c.Receive(c.near)
		if err != nil {
			return false
		}
		if f.Kind != Data {
			half, ok := conn.(interface{ CloseWrite() error })
			if ok {
				// If the peer has gone, reading from it tells.
				_ = half.CloseWrite()
			}
			return ok
		}
		if _, err := conn.Write(f.Data); err != nil {
			return true
		}
	}
}
