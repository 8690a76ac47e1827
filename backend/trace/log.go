package trace

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"controlplane.example/playground/backend/wire"
)

const (
	// Retained is how many bytes of entries, as JSON, a log keeps.
	Retained = 32 << 20
	// maxBatch bounds one read, and a snapshot's recent events, in bytes.
	maxBatch = 512 << 10
)

// Entry is a [wire.Entry], encoded once for all readers.
type Entry struct {
	Event  json.RawMessage `json:"event,omitempty"`
	Change json.RawMessage `json:"change,omitempty"`

	foreground bool
}

func (e Entry) size() int { return len(e.Event) + len(e.Change) }

// Snapshot is a [wire.Snapshot] whose events are already encoded.
type Snapshot struct {
	Objects []*wire.Object    `json:"objects"`
	Recent  []json.RawMessage `json:"recent"`
	Gap     bool              `json:"gap,omitempty"`
}

// Log is the latest entries, and the objects that all entries so far add up to.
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
	// epoch counts the times that objects were replaced as a whole.
	epoch int
	grown chan struct{}
}

func newLog(limit int) *Log {
	return &Log{limit: limit, objects: map[string]*wire.Object{}, grown: make(chan struct{})}
}

// append numbers the event. Either argument may be nil.
func (l *Log) append(event *wire.Event, change *wire.Change) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var entry Entry
	if event != nil {
		l.seq++
		event.Seq = l.seq
		entry.Event, _ = json.Marshal(event)
		entry.foreground = !event.Background
	}
	if change != nil {
		entry.Change, _ = json.Marshal(change)
		if change.Object == nil {
			delete(l.objects, change.Key)
		} else {
			l.objects[change.Key] = change.Object
		}
	}
	l.entries = append(l.entries, entry)
	for l.size += entry.size(); l.size > l.limit; l.first++ {
		l.size -= l.entries[0].size()
		l.entries[0], l.entries = Entry{}, l.entries[1:]
	}
}

func (l *Log) replace(objects []wire.Object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.objects)
	for _, object := range objects {
		l.objects[object.Key] = &object
	}
	l.epoch++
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
	position int
	epoch    int
	synced   bool
}

// Read returns the next entries that are still kept, and a channel that closes
// when there may be more. No entries means that the reader is at the end.
func (l *Log) Read(c *Cursor) ([]Entry, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.read(c), l.grown
}

func (l *Log) read(c *Cursor) []Entry {
	start := max(0, c.position-l.first)
	end := start
	for size := 0; end < len(l.entries) && size < maxBatch; end++ {
		size += l.entries[end].size()
	}
	c.position = l.first + end
	return slices.Clone(l.entries[start:end])
}

// Follow is Read for a reader that keeps the objects: one that is new or has
// missed a change gets a snapshot in place of entries.
func (l *Log) Follow(c *Cursor) (*Snapshot, []Entry, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.synced && c.epoch == l.epoch && c.position >= l.first {
		return nil, l.read(c), l.grown
	}
	end := l.first + len(l.entries)
	snapshot := &Snapshot{Objects: l.sortedObjects(), Recent: []json.RawMessage{}, Gap: c.synced && c.position < end}
	for i, size := len(l.entries)-1, 0; i >= 0 && size < maxBatch; i-- {
		if entry := l.entries[i]; entry.foreground {
			snapshot.Recent = append(snapshot.Recent, entry.Event)
			size += len(entry.Event)
		}
	}
	slices.Reverse(snapshot.Recent)
	*c = Cursor{position: end, epoch: l.epoch, synced: true}
	return snapshot, nil, l.grown
}
