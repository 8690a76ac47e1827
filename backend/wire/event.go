package wire

import "time"

// Stage names a place where something is observed.
type Stage string

// The stages of a request, in order, and then what follows a commit.
const (
	StageAuthenticate Stage = "authenticate"
	StageFlowControl  Stage = "flowcontrol"
	StageAuthorize    Stage = "authorize"
	StageMutate       Stage = "mutate"
	StageValidate     Stage = "validate"
	StageAdmit        Stage = "admit"
	StageStore        Stage = "store"
	StageWatch        Stage = "watch"
	StageSchedule     Stage = "schedule"
	StageKubelet      Stage = "kubelet"
	// StageProxy is a change of the Service rules, or a second of user traffic.
	StageProxy Stage = "proxy"
	// StageRaft is a change in an etcd member's Raft state.
	StageRaft Stage = "raft"
	// StageFault is a fault that starts or is healed.
	StageFault Stage = "fault"
)

// Outcome says how a stage, an admission plugin or a filter ended.
type Outcome string

const (
	// OutcomeOK means it passed or was done.
	OutcomeOK Outcome = "ok"
	// OutcomePatched means mutating admission changed the object.
	OutcomePatched Outcome = "patched"
	// OutcomeSkipped means there was nothing to do: a dry run, or an update
	// equal to what is stored.
	OutcomeSkipped Outcome = "skipped"
	// OutcomeRefused is a deliberate no. The request goes no further.
	OutcomeRefused Outcome = "refused"
	// OutcomeFailed is an error or a timeout. The request goes no further.
	OutcomeFailed Outcome = "failed"
)

// Components that are not nodes or etcd members.
const (
	// ComponentClient is everyone outside the control plane and the nodes.
	ComponentClient            = "client"
	ComponentAPIServer         = "kube-apiserver"
	ComponentScheduler         = "kube-scheduler"
	ComponentControllerManager = "kube-controller-manager"
	// ComponentCloud is the cloud controller and the storage provisioner.
	ComponentCloud = "cloud-controller-manager"
	// ComponentNetwork is the nodes' Service proxies, DNS and NetworkPolicy.
	ComponentNetwork = "network"
	// ComponentSupervisor sets the cluster up, as kubeadm would.
	ComponentSupervisor = "supervisor"
	// ComponentEtcd is the actor of a commit that no observed request made.
	ComponentEtcd = "etcd"
)

// Event is one observation. Seq follows causal order, and a request's stages
// up to a commit are adjacent, so Time can step back between two requests.
type Event struct {
	Seq   uint64    `json:"seq"`
	Time  time.Time `json:"time"`
	Stage Stage     `json:"stage"`
	// Actor made the request or took the step: a user name, a controller such
	// as "replicaset-controller", "kube-scheduler", or a node's name.
	Actor string `json:"actor"`
	// Component is where Actor lives: a Component constant or a node's name.
	Component string  `json:"component"`
	Outcome   Outcome `json:"outcome"`
	// Micros is how long the stage took. For a watch event it runs from the
	// start of the commit to the last delivery.
	Micros int64 `json:"micros"`
	// Summary is one plain sentence about the event.
	Summary string `json:"summary"`
	// Message is the component's own wording: an error, or why RBAC allowed it.
	Message string `json:"message,omitempty"`
	// Code is the HTTP status of a request that ended here without success.
	Code int `json:"code,omitempty"`

	// Request is the API server's audit ID. A watch event carries the ID of
	// the write that it announces.
	Request string `json:"request,omitempty"`
	// Cause is the request that led to this one or to this step. It is
	// inferred, from owner references, the actor and watch deliveries.
	Cause string `json:"cause,omitempty"`
	// Root is the first request of the chain that Cause leads back to.
	Root string `json:"root,omitempty"`
	// Background marks bookkeeping, such as Event objects and start-up writes.
	Background bool `json:"background,omitempty"`

	Verb        string     `json:"verb,omitempty"`
	Subresource string     `json:"subresource,omitempty"`
	Object      *ObjectRef `json:"object,omitempty"`
	// Client is the first word of the User-Agent: "kubectl", "Helm", "editor".
	Client string `json:"client,omitempty"`
	// Command is the ID that one run of kubectl sends with all its requests.
	// Other clients send none.
	Command string `json:"command,omitempty"`

	User      *User      `json:"user,omitempty"`
	Flow      *Flow      `json:"flow,omitempty"`
	Rule      *Rule      `json:"rule,omitempty"`
	Plugins   []Plugin   `json:"plugins,omitempty"`
	Store     *Store     `json:"store,omitempty"`
	Watch     *Watch     `json:"watch,omitempty"`
	Placement *Placement `json:"placement,omitempty"`
	Kubelet   *Kubelet   `json:"kubelet,omitempty"`
	Traffic   *Traffic   `json:"traffic,omitempty"`
	Raft      *Raft      `json:"raft,omitempty"`
	Fault     *Fault     `json:"fault,omitempty"`
}

// ObjectRef names an API object. A create that is refused before its body is
// decoded has no Name.
type ObjectRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	UID       string `json:"uid,omitempty"`
}

// User is who the authenticator found, or whom that user impersonates.
type User struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
}

// Flow is how API Priority and Fairness classified a request.
type Flow struct {
	Schema string `json:"schema"`
	Level  string `json:"level"`
}

// Rule is the RBAC rule that allowed a request, or the least rule that a refused
// one lacked.
type Rule struct {
	Verbs     []string `json:"verbs"`
	APIGroups []string `json:"apiGroups"`
	Resources []string `json:"resources"`
	Names     []string `json:"names,omitempty"`
}

// Plugin is one admission plugin's turn.
type Plugin struct {
	Name    string    `json:"name"`
	Outcome Outcome   `json:"outcome"`
	Micros  int64     `json:"micros"`
	Patch   []PatchOp `json:"patch,omitempty"`
	Message string    `json:"message,omitempty"`
}

// PatchOp is one JSON Patch operation. Was is what it replaced or removed. Both
// values are left out where they could hold a credential or are very large.
type PatchOp struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
	Was   any    `json:"was,omitempty"`
}

// Store is a write to etcd. Revision is zero when nothing was committed.
type Store struct {
	Key      string `json:"key"`
	Revision int64  `json:"revision,omitempty"`
	Created  bool   `json:"created,omitempty"`
	// Marked is true of the write that gives an object its deletion timestamp.
	Marked  bool `json:"marked,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
}

// Watch says to whom the API server sent a commit. Receivers that are sent it
// late get a further event.
type Watch struct {
	Revision int64 `json:"revision"`
	// Receivers holds Component constants and node names.
	Receivers []string `json:"receivers"`
}

// Placement is one scheduling attempt. Node is empty when no node fits.
type Placement struct {
	Node  string        `json:"node,omitempty"`
	Nodes []NodeVerdict `json:"nodes"`
	// Filters are the plugins that each node is put to, in order. Idle are those that
	// found nothing to check for this pod.
	Filters []string `json:"filters,omitempty"`
	Idle    []string `json:"idle,omitempty"`
}

// NodeVerdict is what the scheduler made of one node. Filtering stops at the
// first plugin that refuses, and a single feasible node is not scored.
type NodeVerdict struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	// Plugin and Reason say which filter refused the node, and why.
	Plugin string `json:"plugin,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Early is true when the node was ruled out before any filter ran on it.
	Early  bool    `json:"early,omitempty"`
	Scores []Score `json:"scores,omitempty"`
	Total  int64   `json:"total,omitempty"`
}

// Score is one plugin's weighted score for a node.
type Score struct {
	Plugin string `json:"plugin"`
	Score  int64  `json:"score"`
}

// Step names something a node agent does to a pod.
type Step string

// The steps in the order of a pod's life.
const (
	StepAdmit   Step = "admit"
	StepMount   Step = "mount"
	StepSandbox Step = "sandbox"
	StepPull    Step = "pull"
	StepCreate  Step = "create"
	StepStart   Step = "start"
	StepProbe   Step = "probe"
	StepReady   Step = "ready"
	StepExit    Step = "exit"
	StepBackOff Step = "backoff"
	StepStop    Step = "stop"
	StepRemove  Step = "remove"
)

// Kubelet is one step of a node agent.
type Kubelet struct {
	Step      Step   `json:"step"`
	Container string `json:"container,omitempty"`
	// Simulated is true when no real process or container stands behind it.
	Simulated bool `json:"simulated,omitempty"`
}
