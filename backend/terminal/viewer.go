package terminal

import (
	"encoding/json"
	"slices"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/wire"
)

// window is how many bytes a page may have yet to draw. A browser reads a socket
// however far behind it is, so only its own reports can hold the output back.
const window = 256 << 10

// viewer is one socket on a shell. The shell's lock guards it.
type viewer struct {
	size wire.Resize
	// undrawn stays 0 unless paced.
	paced   bool
	undrawn int
}

// serve joins a socket to the shell, from an offset in its output, until either ends.
func (s *shell) serve(socket *websocket.Conn, v *viewer, offset int64) {
	var live int64
	s.change(func() { s.viewers, live = slices.Insert(s.viewers, 0, v), s.output.end() })
	defer s.change(func() {
		s.viewers = slices.DeleteFunc(s.viewers, func(other *viewer) bool { return other == v })
		s.fit()
	})
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		s.listen(socket, v)
	}()

	var told wire.TerminalNote
	for ended := false; ; {
		_, news := s.news.Get()
		note, output, full := s.next(v, offset, live)
		if !full && (note.Skipped || note.Size != told.Size || note.Answer != told.Answer) {
			if told = note; socket.WriteJSON(note) != nil {
				return
			}
		}
		if note.Skipped {
			s.repaint()
		}
		if offset = note.Offset + int64(len(output)); len(output) > 0 {
			if socket.WriteMessage(websocket.BinaryMessage, output) != nil {
				return
			}
			continue
		}
		if ended {
			return
		}
		select {
		case <-news:
		case <-s.ended:
			ended = true
		case <-gone:
			return
		}
	}
}

// next returns what v may be sent now. The output before live was written before v
// came, so whoever asked a question in it no longer waits for the answer.
func (s *shell) next(v *viewer, offset, live int64) (note wire.TerminalNote, output []byte, full bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v.undrawn >= window {
		return wire.TerminalNote{Offset: offset}, nil, true
	}
	note, output = s.output.read(offset, wire.MaxTerminalFrame)
	if note.Offset < live {
		output = output[:min(int64(len(output)), live-note.Offset)]
	} else {
		note.Answer = s.viewers[len(s.viewers)-1] == v
	}
	if v.paced {
		v.undrawn += len(output)
	}
	return note, output, false
}

func (s *shell) listen(socket *websocket.Conn, v *viewer) {
	for {
		kind, data, err := socket.ReadMessage()
		if err != nil {
			return
		}
		var report struct {
			wire.Resize
			wire.Drawn
		}
		if kind == websocket.TextMessage && json.Unmarshal(data, &report) != nil {
			continue
		}
		s.change(func() {
			v.undrawn = max(0, v.undrawn-max(0, report.Drawn.Drawn))
			if report.Cols > 0 {
				v.size = bounded(report.Resize)
			}
			if i := slices.Index(s.viewers, v); i >= 0 && (kind == websocket.BinaryMessage || report.Cols > 0) {
				s.viewers = append(slices.Delete(s.viewers, i, i+1), v)
				s.fit()
			}
		})
		if kind == websocket.BinaryMessage {
			if _, err := s.tty.Write(data); err != nil {
				return
			}
		}
	}
}
