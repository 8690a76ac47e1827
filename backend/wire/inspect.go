package wire

import "time"

// Inspected is one object as the sandbox last saw it in etcd, or at an earlier revision.
type Inspected struct {
	Link     Link  `json:"link"`
	Revision int64 `json:"revision"`
	// Past is true when a later revision exists, and Deleted when the object no longer does.
	Past    bool `json:"past,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
	// Metadata, Spec and Status are YAML. Spec also holds the other top-level fields.
	Metadata string `json:"metadata"`
	Spec     string `json:"spec"`
	Status   string `json:"status"`
	// Owners runs from the direct owner upward.
	Owners   []Link `json:"owners,omitempty"`
	Children []Link `json:"children,omitempty"`
	// MoreChildren counts those that are not listed.
	MoreChildren int      `json:"moreChildren,omitempty"`
	Events       []Remark `json:"events,omitempty"`
	// Revisions is newest first. Forgotten counts the earlier ones that are not kept.
	Revisions []Revision  `json:"revisions"`
	Forgotten int64       `json:"forgotten,omitempty"`
	Pod       *PodDetails `json:"pod,omitempty"`
}

// Link names an object and its etcd key. The key is empty if it does not exist.
type Link struct {
	Key    string    `json:"key,omitempty"`
	Object ObjectRef `json:"object"`
}

// Remark is an Event object.
type Remark struct {
	Time    time.Time `json:"time"`
	Warning bool      `json:"warning,omitempty"`
	Reason  string    `json:"reason"`
	From    string    `json:"from"`
	Message string    `json:"message"`
	Count   int       `json:"count"`
}

// Revision is one commit to an object.
type Revision struct {
	Revision int64 `json:"revision"`
	// Time and Author are empty for a commit that was not seen being made.
	Time    time.Time `json:"time,omitzero"`
	Author  string    `json:"author,omitempty"`
	Action  string    `json:"action,omitempty"`
	Request string    `json:"request,omitempty"`
}

// Difference is an object's YAML before and after a write.
type Difference struct {
	Before string `json:"before"`
	After  string `json:"after"`
	// Note says why a side is missing or is not the whole object.
	Note string `json:"note,omitempty"`
}

// PodDetails is what only a pod has.
type PodDetails struct {
	Containers []string `json:"containers"`
	// Why is absent for a pod that is ready.
	Why *Why `json:"why,omitempty"`
	// Attempt is the scheduler's latest for this pod.
	Attempt *Event `json:"attempt,omitempty"`
	// Victims were preempted to make room for it.
	Victims []Link `json:"victims,omitempty"`
}

// PodLog is the end of a container's log, or why it has none.
type PodLog struct {
	Text    string `json:"text"`
	Missing string `json:"missing,omitempty"`
}

// Why explains a pod that is not ready.
type Why struct {
	Answer string `json:"answer"`
	Facts  []Fact `json:"facts"`
	// Try is a command that shows the same from the terminal.
	Try string `json:"try"`
}

// Fact is an observation, and where it was made.
type Fact struct {
	Source string `json:"source"`
	Text   string `json:"text"`
}

// Queues are the pods that wait inside the scheduler.
type Queues struct {
	// Running is false while no scheduler is at work, and the queues are unknown.
	Running       bool  `json:"running"`
	Active        Queue `json:"active"`
	Backoff       Queue `json:"backoff"`
	Unschedulable Queue `json:"unschedulable"`
}

// Queue lists its first pods by name.
type Queue struct {
	Count int         `json:"count"`
	Pods  []ObjectRef `json:"pods,omitempty"`
}

// Profile describes a component or a node's kubelet.
type Profile struct {
	// About is what it does, in paragraphs.
	About []string `json:"about"`
	// Manifest is the file that holds its Flags, under $CLUSTER.
	Manifest string   `json:"manifest,omitempty"`
	Flags    []string `json:"flags,omitempty"`
	Leases   []Lease  `json:"leases,omitempty"`
}

// Lease is a Lease object.
type Lease struct {
	Link        Link      `json:"link"`
	Holder      string    `json:"holder"`
	Renewed     time.Time `json:"renewed,omitzero"`
	Seconds     int       `json:"seconds"`
	Transitions int       `json:"transitions"`
}
