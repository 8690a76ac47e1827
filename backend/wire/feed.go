package wire

// Feed is one WebSocket message of the live picture. Its parts apply in the
// order of the fields.
type Feed struct {
	Status   *Status   `json:"status,omitempty"`
	Snapshot *Snapshot `json:"snapshot,omitempty"`
	Entries  []Entry   `json:"entries,omitempty"`
}

// Snapshot replaces all that the reader holds. It opens a feed, and comes again
// after a reset or when the reader has fallen behind.
type Snapshot struct {
	Objects []Object `json:"objects"`
	// Recent is the latest foreground events, oldest first. Objects already
	// includes their effects.
	Recent []Event `json:"recent"`
	// Gap is true when the reader missed events.
	Gap bool `json:"gap,omitempty"`
}

// Entry is one step of the picture. A store event usually comes with the change
// that it made; either can come alone.
type Entry struct {
	Event  *Event  `json:"event,omitempty"`
	Change *Change `json:"change,omitempty"`
}

// Resize is the text frame that sets a terminal's size. Binary frames carry its
// bytes, in both directions.
type Resize struct {
	Cols uint16 `json:"cols"`
	Rows uint16 `json:"rows"`
}
