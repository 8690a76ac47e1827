package tap

import (
	"io"
	"testing"
)

func TestSenderNeverBlocksAndCountsWhatItDrops(t *testing.T) {
	const sent = 2 * backlog
	reader, writer := io.Pipe()
	sender := NewSender(writer)
	for range sent {
		sender.Send(Record{Delivery: &Delivery{}})
	}
	var received, dropped uint64
	Receive(reader, func(r Record) {
		if received, dropped = received+1, dropped+r.Dropped; received+dropped == sent {
			reader.Close()
		}
	})
	if dropped == 0 || received < backlog {
		t.Errorf("received %d and dropped %d", received, dropped)
	}
}
