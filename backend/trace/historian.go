package trace

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// historian turns the sequencer's items into the log's entries.
type historian struct {
	log     *Log
	causes  *causes
	census  census
	witness func(*wire.Event)
	// quietUntil ends start-up, before which whatever no learner set off is
	// background. It is zero until the cluster is ready.
	quietUntil time.Time
	// isInLab has a client's request end that time.
	isInLab    bool
	heartbeats uint64
}

func newHistorian(log *Log, witness func(*wire.Event)) historian {
	return historian{log: log, causes: newCauses(), census: census{desired: map[string]int{}, active: map[string]int{}}, witness: witness}
}

func (h *historian) record(it *item) {
	switch {
	case it.action != nil:
		e := it.action.Event
		if e.Component != wire.ComponentClient {
			h.attribute(&e, h.causes.ofAction(it.action))
		}
		h.append(e, nil)
	case it.deliveries != nil:
		h.recordDeliveries(it.revision, it.deliveries)
	case it.request != nil:
		var change *wire.Change
		if len(it.commits) > 0 {
			change = it.commits[0].change
		}
		h.recordRequest(it.request, it.revision, change)
	default:
		for _, c := range it.commits {
			h.recordUnclaimed(it, c)
		}
	}
}

func (h *historian) recordRequest(r *tap.Request, revision int64, change *wire.Change) {
	shared := wire.Event{Time: r.Received, Request: r.ID, Root: r.ID, Verb: r.Verb, Subresource: r.Subresource, Client: r.Client, Command: r.Command}
	object := r.Object
	shared.Object = &object
	shared.Actor, shared.Component = ActorOf(r.User)
	last := r.Stages[len(r.Stages)-1]
	if shared.Component != wire.ComponentClient {
		if r.Object.Kind == "Lease" && r.Verb == "update" && last.Code == 0 {
			h.heartbeats++
			return
		}
		h.attribute(&shared, h.causes.ofRequest(r, shared.Actor, shared.Component, h.endpointsOf(r, change)))
		shared.Background = shared.Background || isBookkeeping(r, shared.Component)
	} else if began := r.Stages[0].Time; h.isInLab && began.Before(h.quietUntil) {
		h.quietUntil = began
	}
	for i, stage := range r.Stages {
		e := shared
		e.Time, e.Stage, e.Outcome, e.Micros, e.Message, e.Code = stage.Time, stage.Stage, stage.Outcome, stage.Micros, stage.Message, stage.Code
		e.User, e.Flow, e.Rule, e.Plugins, e.Store = stage.User, stage.Flow, stage.Rule, stage.Plugins, stage.Store
		if i < len(r.Stages)-1 {
			h.append(e, nil)
		} else {
			h.append(e, change)
		}
	}
	if revision != 0 {
		h.causes.remember(&write{event: shared, revision: revision, began: last.Time, removed: last.Store.Deleted}, r.Owners)
	}
}

// isBookkeeping reports whether a write by a part of the cluster only keeps records.
func isBookkeeping(r *tap.Request, component string) bool {
	switch r.Object.Kind {
	case "Event", "Lease", "TokenReview", "SubjectAccessReview", "Endpoints":
		return true
	}
	if r.Verb == "deletecollection" && r.Object.Name == "" {
		return true
	}
	return component == wire.ComponentAPIServer || component == wire.ComponentSupervisor || r.Subresource == "token" ||
		r.Object.Kind == "Node" && r.Object.Name == component && r.Subresource == "status"
}

// endpointsOf returns the UIDs behind a write to a Service's endpoints: the pods
// whose entries differ, or for the older Endpoints kind the Service and its pods.
func (h *historian) endpointsOf(r *tap.Request, change *wire.Change) []string {
	var uids []string
	if r.Object.Kind == "Endpoints" {
		if service := h.log.Object("/registry/services/specs/" + r.Object.Namespace + "/" + r.Object.Name); service != nil {
			uids = append(uids, service.UID)
		}
	}
	if change == nil || change.Object == nil || change.Object.Slice == nil {
		return uids
	}
	// An endpoint that is the same on both sides cancels out.
	balance := map[wire.Endpoint]int{}
	for _, e := range change.Object.Slice.Endpoints {
		balance[e]++
	}
	if before := h.log.Object(change.Key); before != nil && before.Slice != nil {
		for _, e := range before.Slice.Endpoints {
			balance[e]--
		}
	}
	for e, count := range balance {
		if count != 0 {
			uids = append(uids, e.PodUID)
		}
	}
	return uids
}

// attribute links an event by a part of the cluster to its cause, which may be nil.
func (h *historian) attribute(e *wire.Event, cause *write) {
	// A commit that was no request cannot be named.
	if cause != nil && cause.event.Request != "" {
		e.Cause, e.Root = cause.event.Request, cause.event.Root
	}
	starting := h.quietUntil.IsZero() || e.Time.Before(h.quietUntil)
	e.Background = starting && (cause == nil || cause.event.Background)
}

// recordUnclaimed records a commit that no observed request made.
func (h *historian) recordUnclaimed(it *item, c commit) {
	switch {
	case isServerLease(c.store.Key), strings.HasPrefix(c.store.Key, "/registry/leases/") && !c.store.Deleted:
		// A renewal can commit after its request has timed out.
		h.heartbeats++
		return
	case it.revision == 0:
		if c.change != nil {
			h.write(nil, c.change)
		}
		return
	}
	// On a busy machine, some of start-up's requests are reported too late to claim their commits.
	isLate := h.quietUntil.IsZero() && !c.store.Deleted && strings.HasPrefix(c.store.Key, "/registry/")
	e := wire.Event{
		Time: it.at, Stage: wire.StageStore, Outcome: wire.OutcomeOK, Actor: wire.ComponentEtcd, Component: wire.ComponentEtcd,
		Background: isLate || isServersOwn(c.store) || strings.HasPrefix(c.store.Key, "/registry/events/"),
	}
	if c.change != nil {
		if o := cmp.Or(c.change.Object, h.log.Object(c.change.Key)); o != nil {
			e.Object = &wire.ObjectRef{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, UID: o.UID}
		}
	}
	h.causes.remember(&write{event: e, revision: it.revision, began: it.at, removed: c.store.Deleted}, nil)
	e.Store = &c.store
	h.append(e, c.change)
}

func (h *historian) recordDeliveries(revision int64, deliveries []tap.Delivery) {
	w := h.causes.atRevision(revision)
	if w == nil {
		return
	}
	if w.delivered == nil {
		w.delivered = map[string]time.Time{}
	}
	e := w.event
	e.Stage, e.Outcome, e.Watch = wire.StageWatch, wire.OutcomeOK, &wire.Watch{Revision: revision}
	e.Actor, e.Component, e.Time = wire.ComponentAPIServer, wire.ComponentAPIServer, deliveries[0].Time
	for _, d := range deliveries {
		_, receiver := ActorOf(d.User)
		if _, again := w.delivered[receiver]; !again {
			w.delivered[receiver] = d.Time
			e.Watch.Receivers = append(e.Watch.Receivers, receiver)
			e.Micros = max(e.Micros, d.Time.Sub(w.began).Microseconds())
		}
	}
	if len(e.Watch.Receivers) > 0 {
		slices.Sort(e.Watch.Receivers)
		h.append(e, nil)
	}
}

func (h *historian) append(e wire.Event, change *wire.Change) {
	if change != nil && e.Request != "" {
		e.Summary = h.census.motive(&e, h.log.Object(change.Key), change.Object)
	}
	if e.Summary == "" {
		e.Summary = summarize(&e)
	}
	h.write(&e, change)
	h.witness(&e)
}

// write logs an entry. Either argument may be nil.
func (h *historian) write(e *wire.Event, change *wire.Change) {
	if change != nil {
		h.census.count(h.log.Object(change.Key), change.Object)
	}
	h.log.append(wire.Entry{Event: e, Change: change})
}
