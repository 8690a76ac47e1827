package server

import (
	"context"
	"net/http"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// accept upgrades a request whose origin the gate has checked.
func accept(w http.ResponseWriter, r *http.Request) (*websocket.Conn, error) {
	page, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err == nil {
		page.SetReadLimit(wire.MaxTerminalFrame)
	}
	return page, err
}

// relay copies messages until either socket fails.
func relay(to, from *websocket.Conn) {
	for {
		kind, message, err := from.ReadMessage()
		if err != nil || to.WriteMessage(kind, message) != nil {
			return
		}
	}
}

// acceptListener is accept for a page that only listens. The context ends with the socket,
// which is nil if the upgrade has failed.
func acceptListener(w http.ResponseWriter, r *http.Request) (_ *websocket.Conn, _ context.Context, done func()) {
	page, err := accept(w, r)
	if err != nil {
		return nil, nil, nil
	}
	ctx, cancel := context.WithCancel(r.Context())
	go func() {
		// The page sends nothing, so a read ends only with the socket.
		_, _, _ = page.NextReader()
		cancel()
	}()
	return page, ctx, func() { page.Close() }
}

// serveFeed keeps the page's socket open while sandboxes come and go.
func (s *server) serveFeed(w http.ResponseWriter, r *http.Request) {
	page, ctx, done := acceptListener(w, r)
	if page == nil {
		return
	}
	defer done()
	for {
		state := s.seat.State()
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
		relay(page, feed)
	}
	select {
	case <-sandbox.Ended():
		return true
	default:
		return false
	}
}

func (s *server) serveTerminal(w http.ResponseWriter, r *http.Request) {
	page, err := accept(w, r)
	if err != nil {
		return
	}
	defer page.Close()
	// A browser cannot read why a handshake was refused, and logs it as an error.
	sandbox := s.seat.State().Sandbox
	if sandbox == nil {
		_ = page.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseTryAgainLater, "no sandbox is running"))
		return
	}
	shell, err := sandbox.Socket(r.Context(), inside(r.URL), wire.MaxTerminalFrame)
	if err != nil {
		return
	}
	go func() {
		relay(shell, page)
		shell.Close()
	}()
	relay(page, shell)
	_ = page.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""))
}
