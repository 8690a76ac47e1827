package sandbox

import (
	"bytes"
	"context"
	"net/http"
	"reflect"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

// feed is a [wire.Feed] whose entries are already encoded.
type feed struct {
	Status   *wire.Status    `json:"status,omitempty"`
	Steps    *wire.Steps     `json:"steps,omitempty"`
	Queues   *wire.Queues    `json:"queues,omitempty"`
	Snapshot *trace.Snapshot `json:"snapshot,omitempty"`
	Entries  []trace.Entry   `json:"entries,omitempty"`
	Past     []trace.Entry   `json:"past,omitempty"`
}

func (s *sandbox) serveFeed(w http.ResponseWriter, r *http.Request) {
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer socket.Close()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	go func() {
		// The server sends nothing, so a read ends only with the socket.
		_, _, _ = socket.NextReader()
		cancel()
	}()
	s.monitor.pages.Add(1)
	defer s.monitor.pages.Add(-1)
	s.statusChanged()

	var cursor trace.Cursor
	status, steps, queues := atOnce, atOnce, atOnce
	for ctx.Err() == nil {
		message := feed{Status: news(&s.monitor.status, &status), Steps: news(&s.steps.State, &steps), Queues: news(&s.monitor.queues, &queues)}
		var grown <-chan struct{}
		if message.Snapshot, message.Entries, grown = s.recorder.Log.Follow(&cursor); message.Snapshot == nil {
			message.Past = s.recorder.Log.Past(&cursor)
		}
		if !reflect.ValueOf(message).IsZero() {
			if socket.WriteJSON(message) != nil {
				return
			}
			continue
		}
		select {
		case <-status:
		case <-steps:
		case <-queues:
		case <-grown:
		case <-ctx.Done():
		}
	}
}

// atOnce is always ready.
var atOnce = func() <-chan struct{} {
	ready := make(chan struct{})
	close(ready)
	return ready
}()

// news returns a value if changed has closed, and renews that channel.
func news[T any](value *latest.Value[T], changed *<-chan struct{}) *T {
	select {
	case <-*changed:
		var now T
		now, *changed = value.Get()
		return &now
	default:
		return nil
	}
}

// serveTrace writes the kept events as JSON lines, and with follow the ones to come.
func (s *sandbox) serveTrace(w http.ResponseWriter, r *http.Request) {
	follow := r.URL.Query().Has("follow")
	// A write that was just acknowledged must be in the answer.
	s.recorder.Settle(r.Context())
	var cursor trace.Cursor
	for {
		entries, grown := s.recorder.Log.Read(&cursor)
		var lines bytes.Buffer
		for _, entry := range entries {
			if entry.Event != nil {
				lines.Write(entry.Event)
				lines.WriteByte('\n')
			}
		}
		if _, err := stream.Flushing(w).Write(lines.Bytes()); err != nil {
			return
		}
		if len(entries) > 0 {
			continue
		}
		if !follow {
			return
		}
		select {
		case <-grown:
		case <-r.Context().Done():
			return
		}
	}
}
