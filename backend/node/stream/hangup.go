package stream

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
)

// hangUp ties a request's context and its connection together, which net/http
// stops doing once the connection is hijacked: when either ends, so does the other.
func hangUp(w http.ResponseWriter, r *http.Request) (_ http.ResponseWriter, _ *http.Request, release func()) {
	ctx, cancel := context.WithCancel(r.Context())
	h := &hijacker{ResponseWriter: w, ctx: ctx, cancel: cancel}
	return h, r.WithContext(ctx), func() {
		// The protocol closes the connection itself, after its last frames.
		if h.untie != nil {
			h.untie()
		}
		cancel()
	}
}

type hijacker struct {
	http.ResponseWriter
	ctx    context.Context
	cancel context.CancelFunc
	untie  func() bool
}

func (h *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	h.untie = context.AfterFunc(h.ctx, func() { _ = conn.Close() })
	watched := watchedConn{conn, buffered.Reader, h.cancel}
	return watched, bufio.NewReadWriter(bufio.NewReader(watched), buffered.Writer), nil
}

type watchedConn struct {
	net.Conn
	buffered io.Reader
	gone     func()
}

func (c watchedConn) Read(p []byte) (int, error) {
	n, err := c.buffered.Read(p)
	if err != nil {
		c.gone()
	}
	return n, err
}

func (c watchedConn) Close() error {
	defer c.gone()
	return c.Conn.Close()
}
