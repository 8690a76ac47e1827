package testbed

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// Socket opens a WebSocket, which closes when the test ends.
func (p *Playground) Socket(t testing.TB, path string) *websocket.Conn {
	t.Helper()
	socket, response, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(p.URL, "http")+path, http.Header{"Authorization": {"Bearer " + p.Token}})
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	t.Cleanup(func() { socket.Close() })
	return socket
}

// TypeIn types a line and returns the submatches of the first output that matches.
func TypeIn(t testing.TB, shell *websocket.Conn, line, pattern string) []string {
	t.Helper()
	if err := shell.WriteMessage(websocket.BinaryMessage, []byte(line+"\n")); err != nil {
		t.Fatal(err)
	}
	_ = shell.SetReadDeadline(time.Now().Add(Patience))
	for screen := ""; ; {
		_, data, err := shell.ReadMessage()
		if err != nil {
			t.Fatalf("%v, with no %s in:\n%s", err, pattern, screen)
		}
		screen += string(data)
		if match := regexp.MustCompile(pattern).FindStringSubmatch(screen); match != nil {
			return match
		}
	}
}

// Hear returns the first JSON message on a socket that is wanted.
func Hear[T any](t testing.TB, socket *websocket.Conn, wanted func(T) bool) (last T) {
	t.Helper()
	for _ = socket.SetReadDeadline(time.Now().Add(Patience)); ; {
		var next T
		if err := socket.ReadJSON(&next); err != nil {
			t.Fatalf("%v, after %+v", err, last)
		}
		if last = next; wanted(last) {
			return last
		}
	}
}
