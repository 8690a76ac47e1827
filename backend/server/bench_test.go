package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// rogue is a sandbox that its learner has taken over.
type rogue struct{ seat.Launcher }

func (rogue) Launch() (io.ReadWriteCloser, func() error, error) {
	mux := http.NewServeMux()
	mux.HandleFunc("/access", func(w http.ResponseWriter, _ *http.Request) { stream.Reply(w, http.StatusOK, wire.Access{}) })
	mux.HandleFunc("/ready", func(w http.ResponseWriter, _ *http.Request) { stream.Reply(w, http.StatusOK, true) })
	mux.HandleFunc("/status", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"phase": "ready", "problem": "`+strings.Repeat("x", wire.MaxMessage)+`"}`)
	})
	mux.HandleFunc("/object", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Set-Cookie", deskCookie+"=planted")
		_, _ = io.WriteString(w, "<script></script>")
	})
	for path, limit := range map[string]int{"/feed": wire.MaxMessage, "/terminal": wire.MaxTerminalFrame} {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			if socket, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
				defer socket.Close()
				_ = socket.WriteMessage(websocket.BinaryMessage, []byte("small"))
				_ = socket.WriteMessage(websocket.BinaryMessage, make([]byte, limit+1))
			}
		})
	}
	near, far := net.Pipe()
	go func() { _ = stream.Serve(far, mux) }()
	return near, far.Close, nil
}

func TestNothingOversizedOrActiveGetsOutOfASandbox(t *testing.T) {
	learner, gate := seat.New(rogue{}, nil), NewGate("", 0)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { learner.Run(ctx) })
	if err := learner.WaitReady(ctx); err != nil {
		t.Fatal(err)
	}
	front := httptest.NewUnstartedServer(nil)
	gate.Origins = Origins{"http://" + front.Listener.Addr().String()}
	front.Config.Handler = New(learner, nil, gate)
	front.Start()
	defer front.Close()
	header := http.Header{"Authorization": {"Bearer " + gate.Token}}

	for _, path := range []string{"/api/feed", "/api/terminal"} {
		socket, response, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(front.URL, "http")+path, header)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if _, message, err := socket.ReadMessage(); string(message) != "small" {
			t.Errorf("%s began with %.20q, %v", path, message, err)
		}
		if _, message, err := socket.ReadMessage(); err == nil {
			t.Errorf("%s passed %d bytes on", path, len(message))
		}
		socket.Close()
	}
	if status := learner.Status(ctx); status.Phase != wire.PhaseDown {
		t.Errorf("an oversized status was taken for %s", status.Phase)
	}
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, front.URL+"/api/object", nil)
	request.Header = header
	response, err := front.Client().Do(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "application/json" || len(response.Cookies()) > 0 {
		t.Errorf("the answer is %s with %v", response.Status, response.Header)
	}
}
