package tap

import (
	"bufio"
	"encoding/json"
	"io"
	"sync/atomic"
)

// backlog is how many records wait for a slow supervisor.
const backlog = 16384

// Sender writes records as JSON lines for as long as the process lives.
type Sender struct {
	records chan Record
	dropped atomic.Uint64
}

// NewSender starts writing to w.
func NewSender(w io.Writer) *Sender {
	s := &Sender{records: make(chan Record, backlog)}
	go s.write(bufio.NewWriter(w))
	return s
}

// Send takes ownership of r and returns at once.
func (s *Sender) Send(r Record) {
	select {
	case s.records <- r:
	default:
		s.dropped.Add(1)
	}
}

func (s *Sender) write(w *bufio.Writer) {
	encoder := json.NewEncoder(w)
	for r := range s.records {
		r.Dropped = s.dropped.Swap(0)
		if encoder.Encode(r) != nil {
			s.dropped.Add(r.Dropped + 1)
		}
		if len(s.records) == 0 {
			// An error means the supervisor is gone, which ends this process.
			_ = w.Flush()
		}
	}
}

// Receive passes each record in r to deliver, until r ends.
func Receive(r io.Reader, deliver func(Record)) {
	decoder := json.NewDecoder(r)
	for {
		var record Record
		if decoder.Decode(&record) != nil {
			return
		}
		deliver(record)
	}
}
