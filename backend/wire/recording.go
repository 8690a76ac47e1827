package wire

import "time"

const (
	// RecordingFormat changes whenever a player could misread the data of an older recording.
	RecordingFormat = 1
	// MaxRecording bounds a recording's data in bytes, and MaxUnpacked does so after decompression.
	MaxRecording = 25165824
	MaxUnpacked  = 134217728
)

// RecordingPart is one line of a recording's data, which is JSON lines under gzip. The head
// comes first, then the past, then the objects, and last the end.
type RecordingPart struct {
	Head *RecordingHead `json:"head,omitempty"`
	// Past is as in a [Feed].
	Past   []Entry         `json:"past,omitempty"`
	Object *RecordedObject `json:"object,omitempty"`
	End    *RecordingEnd   `json:"end,omitempty"`
}

// RecordingHead is the sandbox at the moment when a recording was made.
type RecordingHead struct {
	Format   int       `json:"format"`
	Made     time.Time `json:"made"`
	Status   Status    `json:"status"`
	Queues   Queues    `json:"queues"`
	Snapshot Snapshot  `json:"snapshot"`
	// Profiles is by the name of a component or a node.
	Profiles map[string]Profile `json:"profiles,omitempty"`
}

// RecordingEnd shows that the data is whole.
type RecordingEnd struct {
	// Omitted says what there was no room for.
	Omitted []string `json:"omitted,omitempty"`
}

// RecordedObject is all that the inspector can say about one etcd key.
type RecordedObject struct {
	Key string `json:"key"`
	// Versions is newest first. Forgotten counts the earlier ones.
	Versions  []RecordedVersion `json:"versions,omitempty"`
	Forgotten int64             `json:"forgotten,omitempty"`
}

// RecordedVersion is one revision of a key.
type RecordedVersion struct {
	Revision Revision `json:"revision"`
	// Text and Note are the After and the Note of its [Difference].
	Text string `json:"text"`
	Note string `json:"note,omitempty"`
	// Seen is absent for a deletion, and for a value that cannot be read. It has no Revisions,
	// and only the newest of each UID has relatives and Events.
	Seen *Inspected `json:"seen,omitempty"`
}
