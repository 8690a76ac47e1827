// Package stream is the one way in which the server talks to a sandbox: HTTP and
// WebSockets, multiplexed over a single byte stream that a launcher provides.
//
// Only the server opens connections. The sandbox can answer, and nothing more.
package stream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
	"github.com/hashicorp/yamux"

	"controlplane.example/playground/backend/wire"
)

func config() *yamux.Config {
	c := yamux.DefaultConfig()
	c.LogOutput = io.Discard
	// The stream is local and ends when either process does. A keep-alive would
	// end it after a laptop's sleep as well.
	c.EnableKeepAlive = false
	// This bounds what a sandbox can make the server hold by opening connections of its own.
	c.AcceptBacklog = 32
	return c
}

// Serve answers the server's requests until the stream ends.
func Serve(conn io.ReadWriteCloser, handler http.Handler) error {
	session, err := yamux.Server(conn, config())
	if err != nil {
		return err
	}
	defer session.Close()
	return (&http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}).Serve(session)
}

// Client is the server's end.
type Client struct {
	session *yamux.Session
	http    *http.Client
}

// Connect takes over conn.
func Connect(conn io.ReadWriteCloser) (*Client, error) {
	session, err := yamux.Client(conn, config())
	if err != nil {
		return nil, err
	}
	c := &Client{session: session}
	c.http = &http.Client{
		Transport:     &http.Transport{DialContext: c.dial, DisableCompression: true, MaxResponseHeaderBytes: 64 << 10},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c, nil
}

func (c *Client) dial(context.Context, string, string) (net.Conn, error) { return c.session.Open() }

// Ended closes when the stream has.
func (c *Client) Ended() <-chan struct{} { return c.session.CloseChan() }

// Close ends the stream and every connection on it.
func (c *Client) Close() error { return c.session.Close() }

// Do sends a request for a path, which may carry a query.
func (c *Client) Do(ctx context.Context, method, path string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://sandbox"+path, body)
	if err != nil {
		return nil, err
	}
	return c.http.Do(request)
}

// Get decodes the JSON answer for a path.
func (c *Client) Get(ctx context.Context, path string, answer any) error {
	response, err := c.Do(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := Failure(response); err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(response.Body, wire.MaxMessage)).Decode(answer)
}

// Socket opens a WebSocket that accepts no message above limit.
func (c *Client) Socket(ctx context.Context, path string, limit int64) (*websocket.Conn, error) {
	dialer := websocket.Dialer{NetDialContext: c.dial, HandshakeTimeout: 10 * time.Second}
	socket, response, err := dialer.DialContext(ctx, "ws://sandbox"+path, nil)
	if err != nil {
		return nil, err
	}
	response.Body.Close()
	socket.SetReadLimit(limit)
	return socket, nil
}

// Reply answers with a value as JSON.
func Reply(w http.ResponseWriter, code int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(value)
}

// Fail answers with a [wire.Failure].
func Fail(w http.ResponseWriter, code int, format string, args ...any) {
	Reply(w, code, wire.Failure{Error: fmt.Sprintf(format, args...)})
}

// Failure returns the error in an answer that is not a success, or nil.
func Failure(response *http.Response) error {
	if response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	failure := wire.Failure{Error: response.Status}
	_ = json.NewDecoder(io.LimitReader(response.Body, wire.MaxMessage)).Decode(&failure)
	return errors.New(failure.Error)
}

// Flushing returns a writer that sends each write to the client at once.
func Flushing(w http.ResponseWriter) io.Writer { return flushing{w} }

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}
