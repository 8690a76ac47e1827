package trace

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"sync"

	"controlplane.example/playground/backend/wire"
)

// maxBatch bounds one read, in bytes.
const maxBatch = 256 << 10

// Entry is a [wire.Entry], encoded once for all readers.
type Entry struct {
	Event  json.RawMessage `json:"event,omitempty"`
	Change json.RawMessage `json:"change,omitempty"`
	Health json.RawMessage `json:"health,omitempty"`
	Answer json.RawMessage `json:"answer,omitempty"`
	Undo   json.RawMessage `json:"undo,omitempty"`

	background bool
}

// IsBackground reports whether its event is bookkeeping.
func (e Entry) IsBackground() bool { return e.background }

func (e Entry) size() int {
	return len(e.Event) + len(e.Change) + len(e.Health) + len(e.Answer) + len(e.Undo)
}

func encode[T any](value *T) json.RawMessage {
	if value == nil {
		return nil
	}
	text, _ := json.Marshal(value)
	return text
}

// Snapshot is a [wire.Snapshot] that shares the log's objects.
type Snapshot struct {
	Objects []*wire.Object `json:"objects"`
	Health  wire.Health    `json:"health"`
	Gap     bool           `json:"gap,omitempty"`
}

// Log is the latest entries, and the state that all entries so far add up to.
// Readers never hold up the writer.
type Log struct {
	limit int

	mu      sync.Mutex
	entries []Entry
	// first is the position of entries[0] since the log began.
	first   int
	size    int
	seq     uint64
	objects map[string]*wire.Object
	health  wire.Health
	grown   chan struct{}
}

func newLog(limit int) *Log {
	return &Log{limit: limit, objects: map[string]*wire.Object{}, grown: make(chan struct{})}
}

// append numbers the entry's event.
func (l *Log) append(e wire.Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Event != nil {
		l.seq++
		e.Event.Seq = l.seq
	}
	switch {
	case e.Change != nil:
		e.Undo = &wire.Entry{Change: &wire.Change{Key: e.Change.Key, Object: l.objects[e.Change.Key]}}
		if l.objects[e.Change.Key] = e.Change.Object; e.Change.Object == nil {
			delete(l.objects, e.Change.Key)
		}
	case e.Health != nil:
		if reflect.DeepEqual(l.health, *e.Health) {
			return
		}
		e.Undo, l.health = &wire.Entry{Health: new(l.health)}, *e.Health
	}
	entry := Entry{encode(e.Event), encode(e.Change), encode(e.Health), encode(e.Answer), encode(e.Undo), e.Event != nil && e.Event.Background}
	l.entries = append(l.entries, entry)
	for l.size += entry.size(); l.size > l.limit; l.first++ {
		l.size -= l.entries[0].size()
		l.entries[0], l.entries = Entry{}, l.entries[1:]
	}
}

// differences returns the changes that turn the log's objects into these.
func (l *Log) differences(objects []wire.Object) []*wire.Change {
	l.mu.Lock()
	defer l.mu.Unlock()
	gone := maps.Clone(l.objects)
	var changes []*wire.Change
	for _, object := range objects {
		if delete(gone, object.Key); !reflect.DeepEqual(l.objects[object.Key], &object) {
			changes = append(changes, &wire.Change{Key: object.Key, Object: &object})
		}
	}
	for key := range gone {
		changes = append(changes, &wire.Change{Key: key})
	}
	return changes
}

// wake tells readers that there is more.
func (l *Log) wake() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.grown)
	l.grown = make(chan struct{})
}

// Object returns the drawn object under an etcd key, or nil. It must not be changed.
func (l *Log) Object(key string) *wire.Object {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.objects[key]
}

// Objects returns the drawn objects in order of key. They must not be changed.
func (l *Log) Objects() []*wire.Object {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sortedObjects()
}

func (l *Log) sortedObjects() []*wire.Object {
	objects := make([]*wire.Object, 0, len(l.objects))
	for _, key := range slices.Sorted(maps.Keys(l.objects)) {
		objects = append(objects, l.objects[key])
	}
	return objects
}

// Cursor is a reader's place in a log. The zero value is before everything.
type Cursor struct {
	// The reader has been given the entries from oldest up to position.
	oldest, position int
	synced           bool
}

// End returns a cursor that reads only what is still to come.
func (l *Log) End() Cursor {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Cursor{position: l.first + len(l.entries)}
}

// Grown returns a channel that closes when there are more entries.
func (l *Log) Grown() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.grown
}

// Read returns the next entries that are still kept, and a channel that closes
// when there may be more. No entries means that the reader is at the end.
func (l *Log) Read(c *Cursor) ([]Entry, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.read(c), l.grown
}

func (l *Log) read(c *Cursor) []Entry {
	var batch []Entry
	c.position = max(c.position, l.first)
	for size := 0; c.position < l.first+len(l.entries) && size < maxBatch; c.position++ {
		entry := l.entries[c.position-l.first]
		entry.Undo = nil
		batch, size = append(batch, entry), size+entry.size()
	}
	return batch
}

// Follow is Read for a reader that keeps the state: one that is new or has missed
// an entry gets a snapshot in place of entries.
func (l *Log) Follow(c *Cursor) (*Snapshot, []Entry, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.synced && c.position >= l.first {
		return nil, l.read(c), l.grown
	}
	end := l.first + len(l.entries)
	snapshot := &Snapshot{Objects: l.sortedObjects(), Health: l.health, Gap: c.synced}
	*c = Cursor{oldest: end, position: end, synced: true}
	return snapshot, nil, l.grown
}

// Past returns the entries before those that the reader has, newest first and
// without background events. No entries means that there are no more.
func (l *Log) Past(c *Cursor) []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	var batch []Entry
	for size := 0; c.oldest > l.first && size < maxBatch; c.oldest-- {
		entry := l.entries[c.oldest-1-l.first]
		if entry.background {
			entry.Event = nil
		}
		if entry.size() > 0 {
			batch, size = append(batch, entry), size+entry.size()
		}
	}
	return batch
}
