package server

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"net/http"
	"net/url"
	"reflect"
	"time"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

const (
	// pingPeriod keeps a proxy from taking a socket for idle.
	pingPeriod = 20 * time.Second
	// lastWords is how long a socket may still be written once its context has ended.
	lastWords = time.Second
)

// accept upgrades a request whose origin has been checked, or returns nil. The socket closes
// with the request's context, or when done is called.
func accept(w http.ResponseWriter, r *http.Request) (_ *websocket.Conn, _ context.Context, done func()) {
	page, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	if err != nil {
		return nil, nil, nil
	}
	page.SetReadLimit(wire.MaxTerminalFrame)
	ctx, cancel := context.WithCancel(r.Context())
	go func() {
		defer page.Close()
		for pings := time.Tick(pingPeriod); ; {
			select {
			case <-pings:
				_ = page.WriteControl(websocket.PingMessage, nil, time.Now().Add(pingPeriod))
			case <-ctx.Done():
				time.Sleep(lastWords)
				return
			}
		}
	}()
	return page, ctx, func() {
		cancel()
		page.Close()
	}
}

// relay copies messages until either socket fails, and holds none of them whole.
func relay(ctx context.Context, to, from *websocket.Conn) {
	for buffer := make([]byte, 32<<10); ; {
		kind, message, err := from.NextReader()
		if err != nil || ctx.Err() != nil {
			return
		}
		out, err := to.NextWriter(kind)
		if err == nil {
			_, err = io.CopyBuffer(out, message, buffer)
		}
		if err != nil {
			// The next write would end the cut message as if it were whole.
			to.Close()
			return
		}
		if out.Close() != nil {
			return
		}
	}
}

// acceptListener is accept for a page that only listens. The context ends with the socket.
func acceptListener(w http.ResponseWriter, r *http.Request) (_ *websocket.Conn, _ context.Context, done func()) {
	page, ctx, done := accept(w, r)
	if page != nil {
		go func() {
			// The page sends nothing, so a read ends only with the socket.
			_, _, _ = page.NextReader()
			done()
		}()
	}
	return page, ctx, done
}

// tell sends a page each value that differs from the one before.
func tell[T any](w http.ResponseWriter, r *http.Request, values func(context.Context) iter.Seq[T]) {
	page, ctx, done := acceptListener(w, r)
	if page == nil {
		return
	}
	defer done()
	var told *T
	for value := range values(ctx) {
		if !reflect.DeepEqual(&value, told) && page.WriteJSON(value) != nil {
			return
		}
		told = &value
	}
}

// serveFeed keeps the page's socket open while sandboxes come and go.
func (b bench) serveFeed(w http.ResponseWriter, r *http.Request) {
	page, ctx, done := acceptListener(w, r)
	if page == nil {
		return
	}
	defer done()
	for {
		state := b.seat.State()
		if state.Sandbox == nil {
			if page.WriteJSON(wire.Feed{Status: &state.Status}) != nil {
				return
			}
		} else if !follow(ctx, page, state.Sandbox) {
			return
		}
		select {
		case <-state.Changed:
		case <-ctx.Done():
			return
		}
	}
}

// follow relays one sandbox's feed, and reports whether it ended with the sandbox.
func follow(ctx context.Context, page *websocket.Conn, sandbox *stream.Client) bool {
	if feed, err := sandbox.Socket(ctx, "/feed", wire.MaxMessage); err == nil {
		defer feed.Close()
		defer context.AfterFunc(ctx, func() { feed.Close() })()
		relay(ctx, page, feed)
	}
	select {
	case <-sandbox.Ended():
		return true
	default:
		return false
	}
}

func (b bench) serveTerminal(w http.ResponseWriter, r *http.Request) {
	path, input := b.inside(r), relay
	if query := r.URL.Query(); b.isViewer {
		// A viewer gets the list of tabs, or one of them, and no file or shell of their own.
		path, input = "/terminal?watch", relayDrawn
		if query.Has("id") {
			path = "/terminal?" + url.Values{"id": {query.Get("id")}, "from": {query.Get("from")}}.Encode()
		}
	}
	page, ctx, done := accept(w, r)
	if page == nil {
		return
	}
	defer done()
	// A browser cannot read why a handshake was refused, and logs it as an error.
	sandbox := b.seat.State().Sandbox
	if sandbox == nil {
		_ = page.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseTryAgainLater, "no sandbox is running"))
		return
	}
	shell, err := sandbox.Socket(ctx, path, wire.MaxTerminalFrame)
	if err != nil {
		return
	}
	defer shell.Close()
	go func() {
		input(ctx, shell, page)
		shell.Close()
	}()
	relay(ctx, page, shell)
	_ = page.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""))
}

// relayDrawn passes on a viewer's reports of what it has drawn, and no key or size.
func relayDrawn(_ context.Context, shell, page *websocket.Conn) {
	for {
		var report wire.Drawn
		kind, message, err := page.ReadMessage()
		if err != nil || kind == websocket.TextMessage && json.Unmarshal(message, &report) == nil && report.Drawn > 0 && shell.WriteJSON(report) != nil {
			return
		}
	}
}
