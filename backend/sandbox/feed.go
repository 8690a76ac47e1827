package sandbox

import (
	"bytes"
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

// statusPeriod is how often the components are checked for an open page.
const statusPeriod = time.Second

// feed is a [wire.Feed] whose events are already encoded.
type feed struct {
	Status   *wire.Status    `json:"status,omitempty"`
	Snapshot *trace.Snapshot `json:"snapshot,omitempty"`
	Entries  []trace.Entry   `json:"entries,omitempty"`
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
	statuses := make(chan *wire.Status)
	go s.watchStatus(ctx, statuses)

	var cursor trace.Cursor
	var message feed
	for {
		var grown <-chan struct{}
		message.Snapshot, message.Entries, grown = s.recorder.Log.Follow(&cursor)
		if message.Status != nil || message.Snapshot != nil || len(message.Entries) > 0 {
			if socket.WriteJSON(message) != nil {
				return
			}
			grown = atOnce
		}
		select {
		case message.Status = <-statuses:
		case <-grown:
			message.Status = nil
		case <-ctx.Done():
			return
		}
	}
}

// atOnce is always ready.
var atOnce = func() <-chan struct{} {
	ready := make(chan struct{})
	close(ready)
	return ready
}()

// statusChanged has open pages told without waiting for the next period.
func (s *sandbox) statusChanged() { s.stale.Set(struct{}{}) }

// watchStatus sends the status, and again whenever it differs.
func (s *sandbox) watchStatus(ctx context.Context, changes chan<- *wire.Status) {
	var last wire.Status
	booted := s.boot.done
	for {
		_, stale := s.stale.Get()
		if status := s.status(ctx); !reflect.DeepEqual(status, last) {
			select {
			case changes <- &status:
				last = status
			case <-ctx.Done():
				return
			}
		}
		select {
		case <-time.After(statusPeriod):
		case <-stale:
		case <-booted:
			booted = nil
		case <-ctx.Done():
			return
		}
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
