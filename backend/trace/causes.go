package trace

import (
	"slices"
	"time"

	"k8s.io/utils/lru"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

const (
	// laneDepth is how many writes are remembered in one lane of one object.
	laneDepth = 8
	// remembered bounds the lanes and the revisions that are kept.
	remembered = 50000
)

// write is a commit that later events can name as their cause.
type write struct {
	// event holds the fields that all events of the request share.
	event    wire.Event
	revision int64
	// began is when it was sent to etcd.
	began time.Time
	// delivered is when each component was first sent it.
	delivered map[string]time.Time
}

// A lane is one sort of news about an object.
type lane int

const (
	laneSpec lane = iota // any write but to its status
	laneStatus
	laneChildSpec // a write to what it owns, but not a binding or a status
	laneChildStatus
	laneChildRollup // the status of an owned object that is not a pod
)

type laneKey struct {
	// id is a UID, or "namespace/NAME".
	id   string
	lane lane
}

// causes infers which write an actor was reacting to: the latest by someone else,
// to a related object, that the actor had been sent by then.
type causes struct {
	lanes     *lru.Cache // laneKey to []*write, oldest first
	revisions *lru.Cache // int64 to *write
}

func newCauses() *causes {
	return &causes{lanes: lru.New(remembered), revisions: lru.New(remembered)}
}

func (c *causes) atRevision(revision int64) *write {
	value, _ := c.revisions.Get(revision)
	w, _ := value.(*write)
	return w
}

func (c *causes) remember(w *write, r *tap.Request) {
	c.revisions.Add(w.revision, w)
	if r == nil || r.Object.Kind == "Event" {
		return
	}
	own, children := laneSpec, []lane{laneChildSpec}
	switch {
	case r.Subresource == "binding":
		children = nil
	case r.Subresource == "status" && r.Object.Kind == "Pod":
		own, children = laneStatus, []lane{laneChildStatus}
	case r.Subresource == "status":
		own, children = laneStatus, []lane{laneChildStatus, laneChildRollup}
	}
	keys := []laneKey{{r.Object.UID, own}}
	if r.Object.Kind == "Namespace" {
		keys = append(keys, laneKey{"namespace/" + r.Object.Name, own})
	}
	for _, owner := range r.Owners {
		for _, lane := range children {
			keys = append(keys, laneKey{owner, lane})
		}
	}
	for _, key := range keys {
		writes := append(c.lane(key), w)
		c.lanes.Add(key, slices.Clone(writes[max(0, len(writes)-laneDepth):]))
	}
}

func (c *causes) lane(key laneKey) []*write {
	value, _ := c.lanes.Get(key)
	writes, _ := value.([]*write)
	return writes
}

// ofRequest returns the cause of a request by a part of the cluster, or nil.
// Endpoints holds the UIDs of the Service and pods that it concerns.
func (c *causes) ofRequest(r *tap.Request, actor, component string, endpoints []string) *write {
	keys := both(append([]string{r.Object.UID, r.About}, endpoints...)...)
	switch {
	case component != wire.ComponentControllerManager:
		// The others look at the object alone.
	case r.Subresource == "status":
		keys = append(keys, laneKey{r.Object.UID, laneChildSpec}, laneKey{r.Object.UID, laneChildStatus})
	default:
		for _, owner := range r.Owners {
			keys = append(keys, laneKey{owner, laneSpec}, laneKey{owner, laneChildSpec}, laneKey{owner, laneChildRollup})
			if actor == "statefulset-controller" || actor == "job-controller" {
				// These wait for one pod before they make the next.
				keys = append(keys, laneKey{owner, laneChildStatus})
			}
		}
	}
	if actor == "namespace-controller" || actor == "service-account-controller" || actor == "root-ca-cert-publisher" {
		keys = append(keys, laneKey{"namespace/" + r.Object.Namespace, laneSpec})
	}
	return c.latest(keys, actor, func(w *write) bool {
		sent, ok := w.delivered[component]
		return ok && sent.Before(r.Received)
	})
}

// ofAction returns the latest write by someone else that the actor's copy of the
// pod includes, or nil.
func (c *causes) ofAction(a *tap.Action) *write {
	return c.latest(both(a.Event.Object.UID, a.About), a.Event.Actor, func(w *write) bool { return w.revision <= a.Revision })
}

func both(uids ...string) []laneKey {
	var keys []laneKey
	for _, uid := range uids {
		if uid != "" {
			keys = append(keys, laneKey{uid, laneSpec}, laneKey{uid, laneStatus})
		}
	}
	return keys
}

func (c *causes) latest(keys []laneKey, actor string, known func(*write) bool) *write {
	var found *write
	for _, key := range keys {
		for _, w := range c.lane(key) {
			if w.event.Actor != actor && known(w) && (found == nil || w.revision > found.revision) {
				found = w
			}
		}
	}
	return found
}
