package wire

// Phase is a sandbox's health in one word.
type Phase string

const (
	// PhaseStarting lasts until the cluster first takes pods.
	PhaseStarting Phase = "starting"
	// PhaseReady means every component and node is healthy.
	PhaseReady Phase = "ready"
	// PhaseDegraded means the supervisor runs and some part does not.
	PhaseDegraded Phase = "degraded"
	// PhaseDown means the supervisor does not run. Reset still works.
	PhaseDown Phase = "down"
	// PhaseAsleep means that a shared server has stopped an idle sandbox, and keeps its files.
	PhaseAsleep Phase = "asleep"
	// PhaseQueued means that it waits for room to start.
	PhaseQueued Phase = "queued"
)

// Status is the state of a sandbox. It needs neither the API server nor etcd.
type Status struct {
	Phase Phase `json:"phase"`
	// Problem says what keeps the phase from being ready.
	Problem string `json:"problem,omitempty"`
	// Runtime is "docker", or "sim" when containers are simulated.
	Runtime           string `json:"runtime,omitempty"`
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	EtcdVersion       string `json:"etcdVersion,omitempty"`
	// Topology is absent while the supervisor does not run.
	Topology *Topology `json:"topology,omitempty"`
	// Balancer is set when there are two API servers.
	Balancer   []Backend    `json:"balancer,omitempty"`
	Components []Component  `json:"components,omitempty"`
	Nodes      []NodeStatus `json:"nodes,omitempty"`
	Trace      TraceStatus  `json:"trace"`
	// Traffic is set while user traffic runs, and counts from its start.
	Traffic *Traffic `json:"traffic,omitempty"`
	// Faults are those in force, oldest first.
	Faults []Fault `json:"faults,omitempty"`
}

// Component is one process of the control plane.
type Component struct {
	Name string `json:"name"`
	// Program is "etcd", "kube-apiserver" and so on. Copies of it differ in Name.
	Program string `json:"program"`
	Node    string `json:"node"`
	// Standby is true of a scheduler or controller manager whose Lease another copy holds.
	Standby bool `json:"standby,omitempty"`
	// State is "Running", or a reason such as "CrashLoopBackOff".
	State    string `json:"state"`
	Ready    bool   `json:"ready"`
	PID      int    `json:"pid,omitempty"`
	Restarts int    `json:"restarts"`
	Message  string `json:"message,omitempty"`
	// Member is set for an etcd member that answers.
	Member *Member `json:"member,omitempty"`
}

// NodeStatus is a node as etcd last held it.
type NodeStatus struct {
	Name  string `json:"name"`
	Ready bool   `json:"ready"`
	Zone  string `json:"zone,omitempty"`
	Pods  int    `json:"pods"`
}

// TraceStatus counts what the trace has seen since the sandbox started.
type TraceStatus struct {
	Events uint64 `json:"events"`
	// Heartbeats counts lease renewals, which are not kept one by one.
	Heartbeats uint64 `json:"heartbeats"`
	// Dropped counts observations that a tap let go to avoid blocking.
	Dropped uint64 `json:"dropped"`
}
