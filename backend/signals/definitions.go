package signals

import (
	"fmt"
	"time"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// Limits are the nodes' timers that signals are judged by.
type Limits struct {
	// Relist is how long a relist may take before its node is unhealthy.
	Relist time.Duration
	// ProxySync is the proxy's period.
	ProxySync time.Duration
}

// definition is one signal.
type definition struct {
	wire.Signal
	// measure gives each series its present value, and judges them. The track does
	// not hold the present yet.
	measure func(past, *track) (map[string]float64, wire.SignalReading)
	// bad names the series that should stay at zero.
	bad string
}

func warnAbove(value float64) wire.SignalThreshold {
	return wire.SignalThreshold{Value: value, Level: wire.LevelWarning}
}

func troubleAbove(value float64) wire.SignalThreshold {
	return wire.SignalThreshold{Value: value, Level: wire.LevelTrouble}
}

func definitions(limits Limits) []definition {
	type above = []wire.SignalThreshold
	return []definition{{
		Signal: wire.Signal{
			ID: wire.SignalFsync, Title: "etcd WAL fsync, p99", Unit: wire.UnitSeconds, Thresholds: above{warnAbove(0.01), troubleAbove(0.1)},
			Help:   "Every write waits for a majority's disks.",
			Rule:   "Over 10 ms is a warning, and over 100 ms is trouble.",
			Source: tap.MetricFsync + " of each member, over the last 10 s",
		},
		measure: p99(wire.ComponentEtcd, tap.MetricFsync, "The disks keep up", "%s has a slow disk", "%s has a very slow disk"),
	}, {
		Signal: wire.Signal{
			ID: wire.SignalSize, Title: "etcd size, of its quota", Unit: wire.UnitPercent, Thresholds: above{warnAbove(75), troubleAbove(100)},
			Help:   "At the quota, etcd refuses all writes.",
			Rule:   "Over 75% is a warning, and over 100% is trouble. Only a defragmentation shrinks the file.",
			Source: tap.MetricSize + " and " + tap.MetricQuota + " of each member",
		},
		measure: size,
	}, {
		Signal: wire.Signal{
			ID: wire.SignalLeaderChanges, Title: "etcd leader changes", Unit: wire.UnitCount,
			Help:   "Writes pause during each election.",
			Rule:   "Any change is a warning, for a minute. A member without a leader is trouble.",
			Source: tap.MetricLeaderChanges + " of each member, less the first leader that it meets",
		},
		measure: leaderChanges,
	}, {
		Signal: wire.Signal{
			ID: wire.SignalWrites, Title: "API write latency, p99", Unit: wire.UnitSeconds, Thresholds: above{warnAbove(1)},
			Help:   "Queueing, admission and etcd together.",
			Rule:   "Over 1 s is a warning. A write counts when it ends, even if it fails.",
			Source: tap.MetricRequests + " of the verbs that write, over the last 10 s",
		},
		measure: p99(wire.ComponentAPIServer, tap.MetricRequests, "Writes are answered in time", "%s writes slowly"),
	}, {
		Signal: wire.Signal{
			ID: wire.SignalFlowControl, Title: "Flow control: queued, in flight", Unit: wire.UnitCount,
			Help:   "Requests wait when their level is full.",
			Rule:   "Anything queued at the system or leader-election level is a warning.",
			Source: tap.MetricQueued + " and " + tap.MetricInFlight,
		},
		measure: flowControl, bad: queuedVital,
	}, {
		Signal: wire.Signal{
			ID: wire.SignalWorkQueues, Title: "Controller work queues", Unit: wire.UnitCount,
			Help:   "Objects that wait to be reconciled.",
			Rule:   "A depth that keeps growing for 30 s is a warning.",
			Source: tap.MetricDepth + " of the leading controller manager, all queues together",
		},
		measure: workQueues,
	}, {
		Signal: wire.Signal{
			ID: wire.SignalScheduler, Title: "Scheduler queues", Unit: wire.UnitCount,
			Help:   "Active, back-off and unschedulable pods.",
			Rule:   "An unschedulable queue that keeps growing for 30 s is a warning.",
			Source: tap.MetricPending + " of the leading scheduler",
		},
		measure: schedulerQueues, bad: unschedulable,
	}, {
		Signal: wire.Signal{
			ID: wire.SignalRelist, Title: "PLEG relist time", Unit: wire.UnitSeconds, Thresholds: above{warnAbove(10), troubleAbove(limits.Relist.Seconds())},
			Help:   "A kubelet asks its runtime what runs.",
			Rule:   fmt.Sprintf("Over 10 s is a warning. The node is unhealthy at %.0f s here, and at 3 min in production.", limits.Relist.Seconds()),
			Source: "each node agent's last relist, or the one under way",
		},
		measure: perNode(func(n Node) *time.Duration { return n.Relist }, "No relist is over 10 s", "%s has a slow runtime", "%s is unhealthy"),
	}, {
		Signal: wire.Signal{
			ID: wire.SignalProxySync, Title: "Proxy sync time", Unit: wire.UnitSeconds, Thresholds: above{warnAbove(limits.ProxySync.Seconds())},
			Help:   "Until it ends, Service rules are stale.",
			Rule:   fmt.Sprintf("Longer than its period, %s, is a warning.", limits.ProxySync),
			Source: "each node's Service proxy: its last sync, or the one under way",
		},
		measure: perNode(func(n Node) *time.Duration { return n.ProxySync }, "Within its period", "%s lags behind"),
	}, {
		Signal: wire.Signal{
			ID: wire.SignalTraffic, Title: "User traffic", Unit: wire.UnitPerSecond,
			Help:   "What users of a Service get.",
			Rule:   "Any failure in the last 10 s is trouble.",
			Source: "the built-in users, which \"playground traffic start SERVICE\" sends",
		},
		measure: userTraffic, bad: failed,
	}}
}
