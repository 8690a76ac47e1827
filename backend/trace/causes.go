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
	// prompt is how soon a reaction must come, where nothing else links it to a write.
	prompt = 10 * time.Second
	// reflex is ample time for a scheduler or a controller to act on news.
	reflex = time.Second
)

// write is a commit that later events can name as their cause.
type write struct {
	// event holds the fields that all events of the request share.
	event    wire.Event
	revision int64
	// began is when it was sent to etcd.
	began   time.Time
	removed bool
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
	// id is a UID, "namespace/NAME" or that of anyNode.
	id   string
	lane lane
}

// anyNode holds the writes to Nodes, which no owner reference ties to pods.
var anyNode = laneKey{"nodes", laneSpec}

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

func (c *causes) remember(w *write, owners []string) {
	c.revisions.Add(w.revision, w)
	object, subresource := w.event.Object, w.event.Subresource
	if object == nil || object.Kind == "Event" {
		return
	}
	own, children := laneSpec, []lane{laneChildSpec}
	switch {
	case subresource == "binding":
		children = nil
	case subresource == "status" && object.Kind == "Pod":
		own, children = laneStatus, []lane{laneChildStatus}
	case subresource == "status":
		own, children = laneStatus, []lane{laneChildStatus, laneChildRollup}
	}
	keys := []laneKey{{object.UID, own}}
	switch {
	case object.Kind == "Namespace":
		keys = append(keys, laneKey{"namespace/" + object.Name, own})
	case object.Kind == "Node" && own == laneSpec:
		keys = append(keys, anyNode)
	}
	for _, owner := range owners {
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
	case actor == "node-controller" || actor == "pod-garbage-collector":
		// These act on nodes and on timers, never on what a pod's owner did.
		if r.Object.Kind == "Pod" {
			keys = nil
		}
		return c.latest(append(keys, anyNode), actor, func(w *write) bool { return w.justReached(component, r.Received) })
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
	cause := c.latest(keys, actor, func(w *write) bool {
		sent, ok := w.delivered[component]
		return ok && sent.Before(r.Received)
	})
	if r.Object.Kind == "Pod" && (actor == "daemon-set-controller" || actor == wire.ComponentScheduler) {
		return c.orNodeChange(cause, component, r.Received)
	}
	return cause
}

// ofAction returns the latest write by someone else that the actor's copy of the
// pod includes, or nil.
func (c *causes) ofAction(a *tap.Action) *write {
	cause := c.latest(both(a.Event.Object.UID, a.About), a.Event.Actor, func(w *write) bool { return w.revision <= a.Revision })
	if a.Event.Stage == wire.StageSchedule {
		return c.orNodeChange(cause, a.Event.Component, a.Event.Time)
	}
	return cause
}

// orNodeChange prefers a change to a Node that has just reached the component, if
// the other cause had reached it so long before that it would have acted already.
func (c *causes) orNodeChange(cause *write, component string, at time.Time) *write {
	node := c.latest([]laneKey{anyNode}, "", func(w *write) bool { return w.justReached(component, at) })
	if node != nil && (cause == nil || node.began.Sub(cause.began) > reflex) {
		return node
	}
	return cause
}

func (w *write) justReached(component string, at time.Time) bool {
	sent, ok := w.delivered[component]
	return ok && sent.Before(at) && at.Sub(sent) < prompt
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
			// The garbage collector goes on from its own removal of an owner.
			news := w.event.Actor != actor || w.removed && key.lane == laneSpec
			if news && known(w) && (found == nil || w.revision > found.revision) {
				found = w
			}
		}
	}
	return found
}
