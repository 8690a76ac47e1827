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
	// Vote is the member that it voted for in this term, if any.
	Vote string `json:"vote,omitempty"`
}

// RaftCluster is what each etcd member says of itself.
type RaftCluster struct {
	Members []RaftMember `json:"members,omitempty"`
	// Leader is the member that a majority of the voters follow. Without one there
	// is no quorum.
	Leader string `json:"leader,omitempty"`
	// Voters is the size of the cluster without its learners, and Following counts
	// those that answer and agree on the best-supported leader.
	Voters    int `json:"voters"`
	Following int `json:"following"`
	// Changes are the latest events of stage raft, oldest first.
	Changes []Event `json:"changes,omitempty"`
}

// RaftMember is one member. If it does not answer, Raft and all below it are absent.
type RaftMember struct {
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
	// Absence is "down" if it refuses connections, "silent" if it takes them and
	// does not answer, and "not started" if it was added and has never run.
	Absence string `json:"absence,omitempty"`
	// Learner and Outsider come from the list of members. An outsider is not on it.
	Learner  bool `json:"learner,omitempty"`
	Outsider bool `json:"outsider,omitempty"`
	// Progress is the leader's record of this member.
	Progress *RaftProgress `json:"progress,omitempty"`

	Raft     *Raft  `json:"raft,omitempty"`
	Commit   uint64 `json:"commit,omitempty"`
	Applied  uint64 `json:"applied,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	// Size, InUse and Quota are in bytes.
	Size   int64    `json:"size,omitempty"`
	InUse  int64    `json:"inUse,omitempty"`
	Quota  int64    `json:"quota,omitempty"`
	Alarms []string `json:"alarms,omitempty"`
}

// RaftProgress is how far a leader has replicated its log to a member.
type RaftProgress struct {
	// From is the leader.
	From string `json:"from"`
	// Match is the last entry that the member has acknowledged, and Behind counts
	// the committed entries after it.
	Match  uint64 `json:"match"`
	Behind uint64 `json:"behind"`
	// State is "replicate", "probe" or "snapshot".
	State string `json:"state"`
}
