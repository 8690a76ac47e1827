// Package pipe makes in-memory connections that behave as sockets do: they have
// addresses, buffers and deadlines, and a stream can be closed in one direction.
package pipe

import (
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"syscall"
	"time"
)

// window is how many unread bytes make a stream's writer wait, and a datagram's
// writer lose what it sends.
const window = 64 << 10

// Stream returns the two ends of a TCP connection.
func Stream(client, server netip.AddrPort) (clientEnd, serverEnd *Conn) {
	return pair(net.TCPAddrFromAddrPort(client), net.TCPAddrFromAddrPort(server), false)
}

// Datagram returns the two ends of a UDP flow.
func Datagram(client, server netip.AddrPort) (clientEnd, serverEnd *Conn) {
	return pair(net.UDPAddrFromAddrPort(client), net.UDPAddrFromAddrPort(server), true)
}

func pair(client, server net.Addr, datagrams bool) (*Conn, *Conn) {
	up, down := newQueue(datagrams), newQueue(datagrams)
	return &Conn{client, server, down, up}, &Conn{server, client, up, down}
}

// Conn is one end of a connection.
type Conn struct {
	local, remote net.Addr
	in, out       *queue
}

// LocalAddr implements [net.Conn].
func (c *Conn) LocalAddr() net.Addr { return c.local }

// RemoteAddr implements [net.Conn].
func (c *Conn) RemoteAddr() net.Addr { return c.remote }

// Read implements [net.Conn].
func (c *Conn) Read(p []byte) (int, error) { return c.in.read(p) }

// Write implements [net.Conn].
func (c *Conn) Write(p []byte) (int, error) { return c.out.write(p) }

// CloseWrite gives the peer io.EOF after what was written.
func (c *Conn) CloseWrite() error {
	c.out.change(func() { c.out.writer.closed = true })
	return nil
}

// Close implements [net.Conn].
func (c *Conn) Close() error {
	c.in.change(func() { c.in.reader.closed, c.in.chunks = true, nil })
	return c.CloseWrite()
}

// SetDeadline implements [net.Conn].
func (c *Conn) SetDeadline(t time.Time) error {
	_ = c.SetReadDeadline(t)
	return c.SetWriteDeadline(t)
}

// SetReadDeadline implements [net.Conn].
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.in.change(func() { c.in.reader.deadline = t })
	return nil
}

// SetWriteDeadline implements [net.Conn].
func (c *Conn) SetWriteDeadline(t time.Time) error {
	c.out.change(func() { c.out.writer.deadline = t })
	return nil
}

// queue is one direction.
type queue struct {
	datagrams bool

	mu             sync.Mutex
	changed        sync.Cond
	chunks         [][]byte
	size           int
	reader, writer side
}

type side struct {
	closed   bool
	deadline time.Time
}

func newQueue(datagrams bool) *queue {
	q := &queue{datagrams: datagrams}
	q.changed.L = &q.mu
	return q
}

func (q *queue) change(f func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	f()
	q.changed.Broadcast()
}

// await returns nil once ready does, with the lock held throughout.
func (q *queue) await(s *side, ready func() bool) error {
	for {
		switch {
		case s.closed:
			return net.ErrClosed
		case !s.deadline.IsZero() && !time.Now().Before(s.deadline):
			return os.ErrDeadlineExceeded
		case ready():
			return nil
		case s.deadline.IsZero():
			q.changed.Wait()
		default:
			timer := time.AfterFunc(time.Until(s.deadline), func() { q.change(func() {}) })
			q.changed.Wait()
			timer.Stop()
		}
	}
}

func (q *queue) read(p []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.await(&q.reader, func() bool { return len(q.chunks) > 0 || q.writer.closed }); err != nil {
		return 0, err
	}
	if len(q.chunks) == 0 {
		return 0, io.EOF
	}
	defer q.changed.Broadcast()
	n := copy(p, q.chunks[0])
	if q.datagrams || n == len(q.chunks[0]) {
		q.size -= len(q.chunks[0])
		q.chunks[0], q.chunks = nil, q.chunks[1:]
	} else {
		q.size -= n
		q.chunks[0] = q.chunks[0][n:]
	}
	return n, nil
}

func (q *queue) write(p []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.await(&q.writer, func() bool { return q.size < window || q.datagrams || q.reader.closed }); err != nil {
		return 0, err
	}
	if q.reader.closed {
		return 0, syscall.EPIPE
	}
	if q.size < window && len(p) > 0 {
		q.chunks, q.size = append(q.chunks, append([]byte(nil), p...)), q.size+len(p)
		q.changed.Broadcast()
	}
	return len(p), nil
}

// Join copies both ways between two connections, passing a half-close on, and
// closes both when they are done.
func Join(a, b io.ReadWriteCloser) {
	defer a.Close()
	defer b.Close()
	carry := func(to, from io.ReadWriteCloser) {
		writer := &watched{Writer: to}
		_, err := io.Copy(writer, from)
		if writer.failed {
			// That peer has closed, and the other direction still holds its last words.
			return
		}
		if half, ok := to.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
			to.Close()
			from.Close()
		}
	}
	var back sync.WaitGroup
	back.Go(func() { carry(a, b) })
	carry(b, a)
	back.Wait()
}

// watched tells a copy's write error from its read error.
type watched struct {
	io.Writer
	failed bool
}

func (w *watched) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.failed = err != nil
	return n, err
}
