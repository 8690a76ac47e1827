package tap

import (
	"maps"
	"time"

	"controlplane.example/playground/backend/latest"
)

// VitalsPeriod is how often a component reports its metrics. It does so when the
// clock reads a multiple of it, so that all reports are of one moment.
const VitalsPeriod = 2 * time.Second

// Vitals is a component's account of itself. It holds Metrics or Raft.
type Vitals struct {
	Time time.Time `json:"time"`
	// Started tells a process from its predecessor, whose counters it does not continue.
	Started time.Time `json:"started"`
	// Metrics is by the family's name in /metrics.
	Metrics map[string]Family `json:"metrics,omitempty"`
	// Raft is sent by an etcd member whenever it changes.
	Raft *RaftState `json:"raft,omitempty"`
}

// Family is the sum of a metric's series.
type Family struct {
	Value float64 `json:"value,omitempty"`
	// By splits Value by one label. Parts that are zero are left out.
	By map[string]float64 `json:"by,omitempty"`
	// Bounds are a histogram's upper bounds. Counts holds the observations up to
	// each, and then all of them.
	Bounds []float64 `json:"bounds,omitempty"`
	Counts []uint64  `json:"counts,omitempty"`
}

// RaftState is the part of etcd's expvar "raft.status" that elections change. IDs
// are in hexadecimal, and "0" is nobody.
type RaftState struct {
	ID    string `json:"id"`
	Term  uint64 `json:"term"`
	Vote  string `json:"vote"`
	Lead  string `json:"lead"`
	State string `json:"raftState"`
	// Learner is not in the expvar.
	Learner bool `json:"learner,omitempty"`
}

// The families that components report.
const (
	MetricFsync         = "etcd_disk_wal_fsync_duration_seconds"
	MetricSize          = "etcd_mvcc_db_total_size_in_bytes"
	MetricQuota         = "etcd_server_quota_backend_bytes"
	MetricLeaderChanges = "etcd_server_leader_changes_seen_total"
	MetricLearner       = "etcd_server_is_learner"
	MetricHasLeader     = "etcd_server_has_leader"
	// MetricRequests is reported for writes only.
	MetricRequests = "apiserver_request_duration_seconds"
	MetricQueued   = "apiserver_flowcontrol_current_inqueue_requests"
	MetricInFlight = "apiserver_flowcontrol_current_executing_requests"
	MetricDepth    = "workqueue_depth"
	MetricPending  = "scheduler_pending_pods"
	MetricLeading  = "leader_election_master_status"
)

// Board holds the last vitals of each component, by its name.
type Board struct {
	Metrics, Raft latest.Value[map[string]Vitals]
}

// intercept keeps the vitals among a component's records, and passes the rest on.
func (b *Board) intercept(name string, deliver func(Record)) func(Record) {
	return func(r Record) {
		if r.Vitals != nil {
			kind := &b.Metrics
			if r.Vitals.Raft != nil {
				kind = &b.Raft
			}
			kind.Update(func(all *map[string]Vitals) {
				next := map[string]Vitals{}
				maps.Copy(next, *all)
				next[name], *all = *r.Vitals, next
			})
			if r.Vitals = nil; r.Dropped == 0 {
				return
			}
		}
		deliver(r)
	}
}
