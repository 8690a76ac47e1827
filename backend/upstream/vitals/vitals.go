// Package vitals reports, from inside a component, the few metrics that the
// signals need, and an etcd member's changes of Raft state.
//
// The numbers are those of /metrics and /debug/vars. Asking there would gather,
// encode and parse thousands of series to read a handful.
package vitals

import (
	"encoding/json"
	"expvar"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/component-base/metrics/legacyregistry"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// raftPeriod is a fifth of etcd's election timeout. A state that is shorter, as a
// successful candidacy is, can go unseen; its term and its votes remain.
const raftPeriod = 200 * time.Millisecond

var writeVerbs = []string{"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"}

// Report runs for the life of the process. It returns if no supervisor listens.
func Report(line *tap.Line) {
	started := time.Now()
	<-line.Briefed
	orders, _ := line.Orders.Get()
	metrics := &reader{gatherer: legacyregistry.DefaultGatherer, registerer: legacyregistry.Registerer()}
	period, isMember := tap.VitalsPeriod, strings.HasPrefix(orders.Name, wire.ComponentEtcd)
	switch {
	case isMember:
		period = raftPeriod
		metrics = &reader{gatherer: prometheus.DefaultGatherer, registerer: prometheus.DefaultRegisterer, wanted: map[string]want{
			tap.MetricFsync: {}, tap.MetricSize: {}, tap.MetricQuota: {}, tap.MetricLeaderChanges: {}, tap.MetricLearner: {}, tap.MetricHasLeader: {},
		}}
	case strings.HasPrefix(orders.Name, wire.ComponentAPIServer):
		level := want{label: "priority_level"}
		metrics.wanted = map[string]want{tap.MetricRequests: {label: "verb", only: writeVerbs}, tap.MetricQueued: level, tap.MetricInFlight: {}}
	case strings.HasPrefix(orders.Name, wire.ComponentScheduler):
		metrics.wanted = map[string]want{tap.MetricPending: {label: "queue"}, tap.MetricLeading: {}}
	case strings.HasPrefix(orders.Name, wire.ComponentControllerManager):
		metrics.wanted = map[string]want{tap.MetricDepth: {label: "name"}, tap.MetricLeading: {}}
	default:
		return
	}

	var told tap.RaftState
	for reported := started.Truncate(tap.VitalsPeriod); ; {
		time.Sleep(time.Until(time.Now().Truncate(period).Add(period)))
		now := time.Now()
		if moment := now.Truncate(tap.VitalsPeriod); !moment.Equal(reported) {
			reported = moment
			line.Send(tap.Record{Vitals: &tap.Vitals{Time: now, Started: started, Metrics: metrics.read(now)}})
			// Said again, in case the line dropped it.
			told = tap.RaftState{}
		}
		if !isMember {
			continue
		}
		var state tap.RaftState
		if json.Unmarshal([]byte(expvar.Get("raft.status").String()), &state) != nil || state.Term == 0 {
			continue
		}
		learner, _ := metrics.family(tap.MetricLearner, now)
		if state.Learner = learner.Value == 1; state != told {
			told = state
			line.Send(tap.Record{Vitals: &tap.Vitals{Time: now, Started: started, Raft: &state}})
		}
	}
}
