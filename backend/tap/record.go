// Package tap carries raw observations from inside the components to the
// supervisor, where package trace orders and explains them.
//
// Sending never blocks: when the supervisor does not keep up, records are
// dropped and counted. All records are stamped by one host's clock.
package tap

import (
	"time"

	"controlplane.example/playground/backend/wire"
)

// Record holds exactly one observation.
type Record struct {
	Request  *Request     `json:"request,omitempty"`
	Delivery *Delivery    `json:"delivery,omitempty"`
	Action   *Action      `json:"action,omitempty"`
	Answer   *wire.Answer `json:"answer,omitempty"`
	// Hold and Queues tell of the sender's present state, and end with it.
	Hold   *Hold        `json:"hold,omitempty"`
	Queues *wire.Queues `json:"queues,omitempty"`
	Vitals *Vitals      `json:"vitals,omitempty"`
	// Dropped is how many records the sender let go before this one.
	Dropped uint64 `json:"dropped,omitempty"`
}

// Request is the stages that a write passed since its last record. A record
// ends at a storage call or at the end of the request.
type Request struct {
	ID          string         `json:"id"`
	Received    time.Time      `json:"received"`
	User        string         `json:"user"`
	Client      string         `json:"client"`
	Command     string         `json:"command,omitempty"`
	Verb        string         `json:"verb"`
	Subresource string         `json:"subresource,omitempty"`
	Object      wire.ObjectRef `json:"object"`
	// Owners holds the UIDs in the object's owner references.
	Owners []string `json:"owners,omitempty"`
	// About is the UID of the object that an Event object reports on, or of a
	// volume's claim.
	About string `json:"about,omitempty"`
	// Stages have their Time, Stage, Outcome, Micros and details set.
	Stages []wire.Event `json:"stages"`
}

// Hold is a write that starts to wait at a breakpoint, or with Over that has gone on
// or been given up.
type Hold struct {
	ID          string         `json:"id"`
	Over        bool           `json:"over,omitempty"`
	Since       time.Time      `json:"since"`
	User        string         `json:"user"`
	Verb        string         `json:"verb"`
	Subresource string         `json:"subresource,omitempty"`
	Object      wire.ObjectRef `json:"object"`
	ContentType string         `json:"contentType,omitempty"`
	// Body is left out where it could hold a credential or is very large.
	Body []byte `json:"body,omitempty"`
}

// Delivery is the API server handing one commit to one watcher.
type Delivery struct {
	Time     time.Time `json:"time"`
	Revision int64     `json:"revision"`
	User     string    `json:"user"`
}

// Action is work that is no API request: a scheduler's or a node agent's on a pod,
// or the network's on a Service.
type Action struct {
	// Revision is the resourceVersion of the pod as the actor knew it, or zero
	// for a static pod.
	Revision int64 `json:"revision"`
	// About is the UID of the object that Revision belongs to, if not Event's own.
	About string `json:"about,omitempty"`
	// Event has its Time (the start), Stage, Actor, Component, Outcome, Micros,
	// Object, Message and details set.
	Event wire.Event `json:"event"`
}
