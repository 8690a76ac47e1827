// Package archive keeps a copy of the API server's keys in etcd, and their recent
// revisions. It answers while etcd and the API server are down, and reaches back
// past a compaction.
package archive

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"controlplane.example/playground/backend/wire"
)

const (
	// Prefix starts every key that is kept.
	Prefix = "/registry/"
	// Retained is how many bytes of superseded revisions are kept.
	Retained = 16 << 20
	// overhead is what a revision costs beside its value.
	overhead = 256
)

// Version is one revision of a key.
type Version struct {
	wire.Revision
	// Number counts the key's revisions since it was created, as etcd does.
	Number int64
	// Value is nil for a deletion, and must not be changed.
	Value []byte
}

// Archive is safe for any goroutine.
type Archive struct {
	limit int

	mu sync.Mutex
	// keys holds each key's versions, oldest first.
	keys map[string][]Version
	// superseded names a key for each version that may be forgotten, oldest first.
	superseded []string
	size       int
	revision   int64
}

// New returns an empty archive that keeps limit bytes of superseded revisions.
func New(limit int) *Archive { return &Archive{limit: limit, keys: map[string][]Version{}} }

// Commit takes a write that was seen being made.
func (a *Archive) Commit(kv *mvccpb.KeyValue, deleted bool) {
	if !bytes.HasPrefix(kv.Key, []byte(Prefix)) {
		return
	}
	v := versionOf(kv)
	if v.Time = time.Now(); deleted {
		v.Value = nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.revision = kv.ModRevision
	a.add(string(kv.Key), v)
}

// Replace takes all that etcd holds under Prefix at a revision.
func (a *Archive) Replace(revision int64, kvs []*mvccpb.KeyValue) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if revision < a.revision {
		// etcd was restored, and will use the same revisions for other writes.
		a.keys, a.superseded, a.size = map[string][]Version{}, nil, 0
	}
	a.revision = revision
	gone := maps.Clone(a.keys)
	for _, kv := range kvs {
		key := string(kv.Key)
		if delete(gone, key); a.last(key).Revision.Revision != kv.ModRevision || !bytes.Equal(a.last(key).Value, kv.Value) {
			a.add(key, versionOf(kv))
		}
	}
	for key := range gone {
		a.add(key, Version{Revision: wire.Revision{Revision: revision}})
	}
}

func versionOf(kv *mvccpb.KeyValue) Version {
	return Version{Revision: wire.Revision{Revision: kv.ModRevision}, Number: kv.Version, Value: append([]byte{}, kv.Value...)}
}

func (a *Archive) last(key string) Version {
	if versions := a.keys[key]; len(versions) > 0 {
		return versions[len(versions)-1]
	}
	return Version{}
}

func (a *Archive) add(key string, v Version) {
	previous := a.last(key)
	if previous.Value == nil && v.Value == nil {
		return
	}
	if strings.HasPrefix(key, Prefix+"leases/") || strings.HasPrefix(key, Prefix+"events/") {
		// Heartbeats and repeats would push all else out.
		if a.keys[key] = []Version{v}; v.Value == nil {
			delete(a.keys, key)
		}
		return
	}
	a.keys[key] = append(a.keys[key], v)
	if previous.Value != nil {
		a.superseded, a.size = append(a.superseded, key), a.size+len(previous.Value)+overhead
	}
	if v.Value == nil {
		a.superseded, a.size = append(a.superseded, key), a.size+overhead
	}
	for a.size > a.limit {
		key := a.superseded[0]
		versions := a.keys[key]
		a.superseded, a.size = a.superseded[1:], a.size-len(versions[0].Value)-overhead
		if versions[0], a.keys[key] = (Version{}), versions[1:]; len(versions) == 1 {
			delete(a.keys, key)
		}
	}
}

// Sign says who made a revision. Its Time is kept.
func (a *Archive) Sign(key string, revision wire.Revision) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i, v := range slices.Backward(a.keys[key]) {
		if v.Revision.Revision == revision.Revision {
			revision.Time = v.Time
			a.keys[key][i].Revision = revision
			return
		}
	}
}

// Revision is that of the latest write that was taken.
func (a *Archive) Revision() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.revision
}

// History returns the kept versions of a key, oldest first.
func (a *Archive) History(key string) []Version {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.keys[key])
}

// Copy returns the archive as it is now, for a reader that must see one moment.
func (a *Archive) Copy() *Archive {
	a.mu.Lock()
	defer a.mu.Unlock()
	keys := make(map[string][]Version, len(a.keys))
	for key, versions := range a.keys {
		keys[key] = slices.Clone(versions)
	}
	return &Archive{limit: a.limit, keys: keys, superseded: slices.Clone(a.superseded), size: a.size, revision: a.revision}
}

// Item is a key and its latest value.
type Item struct {
	Key      string
	Value    []byte
	Revision int64
	// Deleted is true when Value is the last that the key had.
	Deleted bool
}

// Search returns the items that match, in order of key.
func (a *Archive) Search(match func(Item) bool) []Item {
	a.mu.Lock()
	all := make([]Item, 0, len(a.keys))
	for key, versions := range a.keys {
		for i, v := range slices.Backward(versions) {
			if v.Value != nil {
				all = append(all, Item{Key: key, Value: v.Value, Revision: v.Revision.Revision, Deleted: i < len(versions)-1})
				break
			}
		}
	}
	a.mu.Unlock()
	all = slices.DeleteFunc(all, func(item Item) bool { return !match(item) })
	slices.SortFunc(all, func(a, b Item) int { return strings.Compare(a.Key, b.Key) })
	return all
}
