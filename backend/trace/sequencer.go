package trace

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

const (
	// settle is how long a record waits for earlier ones from other processes.
	settle = 15 * time.Millisecond
	// patience is how long one half of a commit waits for the other.
	patience = time.Second
)

// item is a unit that the sequencer releases: a request with or without its
// commit, a commit alone, an action, or the deliveries of one revision.
type item struct {
	// at lies after the item's causes and before its effects.
	at         time.Time
	arrived    time.Time
	request    *tap.Request
	commits    []commit
	action     *tap.Action
	deliveries []tap.Delivery
	// revision is the one that the item made, or else the one that it follows.
	revision int64
}

// commit is one key of a revision. A transaction or an expiry can have several.
type commit struct {
	store  wire.Store
	change *wire.Change
}

// sequencer orders observations. Revisions are a causal order of writes, so they
// are its spine. Anything else that began before a write reached etcd goes
// before that write.
type sequencer struct {
	spine []*item // by revision
	loose []*item // by at
	// delivering finds the loose item that gathers a revision's deliveries.
	delivering map[int64]*item
	// released is the highest revision that has left.
	released int64
}

func (s *sequencer) observe(r tap.Record, now time.Time) {
	switch {
	case r.Request != nil && len(r.Request.Stages) > 0:
		last := r.Request.Stages[len(r.Request.Stages)-1]
		if last.Store == nil || last.Store.Revision == 0 {
			s.addLoose(&item{at: last.Time, arrived: now, request: r.Request})
			return
		}
		it := s.at(last.Store.Revision, now)
		it.at, it.request = last.Time, r.Request
	case r.Action != nil:
		s.addLoose(&item{at: r.Action.Event.Time, arrived: now, action: r.Action, revision: r.Action.Revision})
	case r.Delivery != nil:
		it := s.delivering[r.Delivery.Revision]
		if it == nil {
			it = &item{at: r.Delivery.Time, arrived: now, revision: r.Delivery.Revision}
			if s.delivering == nil {
				s.delivering = map[int64]*item{}
			}
			s.delivering[it.revision] = it
			s.addLoose(it)
		}
		it.deliveries = append(it.deliveries, *r.Delivery)
	}
}

func (s *sequencer) commit(c commit, now time.Time) {
	it := s.at(c.store.Revision, now)
	it.commits = append(it.commits, c)
}

// at returns the spine's item for a revision.
func (s *sequencer) at(revision int64, now time.Time) *item {
	i, found := slices.BinarySearchFunc(s.spine, revision, func(it *item, r int64) int { return cmp.Compare(it.revision, r) })
	if !found {
		s.spine = slices.Insert(s.spine, i, &item{at: now, arrived: now, revision: revision})
	}
	return s.spine[i]
}

func (s *sequencer) addLoose(it *item) {
	i := len(s.loose)
	for i > 0 && s.loose[i-1].at.After(it.at) {
		i--
	}
	s.loose = slices.Insert(s.loose, i, it)
}

func (s *sequencer) empty() bool { return len(s.spine)+len(s.loose) == 0 }

// holdsAnyFrom reports whether anything that arrived before cutoff still waits.
func (s *sequencer) holdsAnyFrom(cutoff time.Time) bool {
	early := func(it *item) bool { return it.arrived.Before(cutoff) }
	return slices.ContainsFunc(s.spine, early) || slices.ContainsFunc(s.loose, early)
}

// next returns the next item, or nil if it may yet be overtaken.
func (s *sequencer) next(now time.Time) *item {
	var write, loose *item
	if len(s.spine) > 0 {
		write = s.spine[0]
		if !s.whole(write) && now.Sub(write.arrived) < patience {
			// Its place in time is not known yet.
			return nil
		}
	}
	if len(s.loose) > 0 {
		loose = s.loose[0]
	}
	if write != nil && (loose == nil || !loose.at.Before(write.at) || loose.revision >= write.revision) {
		if now.Sub(write.arrived) < settle {
			return nil
		}
		s.spine[0], s.spine = nil, s.spine[1:]
		if write.request == nil && write.revision <= s.released {
			// Its request left without it, so only its changes are news.
			write.revision = 0
		}
		s.released = max(s.released, write.revision)
		return write
	}
	if loose == nil {
		return nil
	}
	if waited := now.Sub(loose.arrived); waited < settle || loose.revision > s.released && waited < patience {
		return nil
	}
	s.loose[0], s.loose = nil, s.loose[1:]
	if loose.deliveries != nil {
		delete(s.delivering, loose.revision)
	}
	return loose
}

// whole reports whether nothing more is expected for a revision.
func (s *sequencer) whole(it *item) bool {
	if it.revision <= s.released {
		return true
	}
	return len(it.commits) > 0 && (it.request != nil || isServersOwn(it.commits[0].store))
}

// isServersOwn reports whether the API server makes a commit outside any request:
// its allocators, its leases and compaction.
func isServersOwn(store wire.Store) bool {
	return store.Key == "compact_rev_key" || strings.HasPrefix(store.Key, "/registry/ranges/") || isServerLease(store.Key)
}

func isServerLease(key string) bool {
	return strings.HasPrefix(key, "/registry/peerserverleases/") || strings.HasPrefix(key, "/registry/masterleases/")
}
