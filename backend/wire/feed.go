package wire

import "time"

// Retained is how many bytes of entries, as JSON, the sandbox and the page each keep.
const Retained = 33554432

// Feed is one WebSocket message of the live picture. Its parts apply in the
// order of the fields.
type Feed struct {
	Status   *Status   `json:"status,omitempty"`
	Steps    *Steps    `json:"steps,omitempty"`
	Queues   *Queues   `json:"queues,omitempty"`
	Snapshot *Snapshot `json:"snapshot,omitempty"`
	Entries  []Entry   `json:"entries,omitempty"`
	// Past comes before all that was sent since the last snapshot, newest first.
	// It leaves background events out.
	Past []Entry `json:"past,omitempty"`
}

// Snapshot replaces all that the reader holds. It opens a feed, and comes again
// after a reset or when the reader has fallen behind.
type Snapshot struct {
	Objects []Object `json:"objects"`
	Health  Health   `json:"health"`
	// Gap is true when the reader missed events.
	Gap bool `json:"gap,omitempty"`
}

// Entry is one step of the picture. A store event usually comes with the change
// that it made; each part can come alone.
type Entry struct {
	Event  *Event  `json:"event,omitempty"`
	Change *Change `json:"change,omitempty"`
	Health *Health `json:"health,omitempty"`
	Answer *Answer `json:"answer,omitempty"`
	// Undo, in the past, is the entry that takes this one back.
	Undo *Entry `json:"undo,omitempty"`
}

// Health is the part of [Status] that is replayed. Members have no revision in it.
type Health struct {
	Components []Component `json:"components,omitempty"`
	Faults     []Fault     `json:"faults,omitempty"`
}

// Answer is the API server handing a client the response to a write.
type Answer struct {
	Request string    `json:"request"`
	Time    time.Time `json:"time"`
}

// Resize is the text frame that sets a terminal's size. Binary frames carry its
// bytes, in both directions.
type Resize struct {
	Cols uint16 `json:"cols"`
	Rows uint16 `json:"rows"`
}
