package wire

// Member is an etcd member's own account of its Raft state.
type Member struct {
	Leader   bool   `json:"leader"`
	Learner  bool   `json:"learner,omitempty"`
	Term     uint64 `json:"term"`
	Revision int64  `json:"revision"`
}

// Raft is the state that the event's member has entered.
type Raft struct {
	// Role is "leader", "follower", "pre-candidate", "candidate" or "learner".
	Role string `json:"role"`
	Term uint64 `json:"term"`
	// Leader is the member that it follows, if any.
	Leader string `json:"leader,omitempty"`
}
