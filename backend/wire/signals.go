package wire

import "time"

// SignalID names one chart of the signals.
type SignalID string

// The signals, in the order in which they are shown.
const (
	SignalFsync         SignalID = "etcd-fsync"
	SignalSize          SignalID = "etcd-size"
	SignalLeaderChanges SignalID = "etcd-leader-changes"
	SignalWrites        SignalID = "api-writes"
	SignalFlowControl   SignalID = "flow-control"
	SignalWorkQueues    SignalID = "work-queues"
	SignalScheduler     SignalID = "scheduler-queues"
	SignalRelist        SignalID = "pleg-relist"
	SignalProxySync     SignalID = "proxy-sync"
	SignalTraffic       SignalID = "user-traffic"
)

// SignalLevel is a verdict in one word.
type SignalLevel string

const (
	// LevelOK means that no rule is broken.
	LevelOK SignalLevel = "ok"
	// LevelWarning means that the signal's rule is broken.
	LevelWarning SignalLevel = "warning"
	// LevelTrouble means that it is broken by far, or that users notice.
	LevelTrouble SignalLevel = "trouble"
	// LevelSilent means that a component does not report, and the others are well.
	LevelSilent SignalLevel = "silent"
	// LevelIdle means that there is nothing to measure.
	LevelIdle SignalLevel = "idle"
)

// SignalUnit is what a signal's values count.
type SignalUnit string

// The units.
const (
	UnitSeconds   SignalUnit = "seconds"
	UnitPercent   SignalUnit = "percent"
	UnitCount     SignalUnit = "count"
	UnitPerSecond SignalUnit = "per-second"
)

// Signals is a window of every signal's history.
type Signals struct {
	// From, To and Times are in seconds since 1970. Times ascend.
	From    float64   `json:"from"`
	To      float64   `json:"to"`
	Times   []float64 `json:"times,omitempty"`
	Signals []Signal  `json:"signals,omitempty"`
	// Faults are those that touch the window, oldest first.
	Faults []FaultSpan `json:"faults,omitempty"`
}

// Signal is one chart.
type Signal struct {
	ID    SignalID `json:"id"`
	Title string   `json:"title"`
	// Help explains it in a line, Rule says when to worry, and Source where it is read.
	Help       string            `json:"help"`
	Rule       string            `json:"rule"`
	Source     string            `json:"source"`
	Unit       SignalUnit        `json:"unit"`
	Thresholds []SignalThreshold `json:"thresholds,omitempty"`
	Series     []SignalSeries    `json:"series,omitempty"`
	Now        SignalReading     `json:"now"`
}

// SignalThreshold is a value above which a signal has a level.
type SignalThreshold struct {
	Value float64     `json:"value"`
	Level SignalLevel `json:"level"`
}

// SignalSeries is one line of a chart.
type SignalSeries struct {
	Name string `json:"name"`
	// Values has an entry for each time. It is null where nothing was measured.
	Values []*float64 `json:"values,omitempty"`
	// Bad marks a series that should stay at zero.
	Bad bool `json:"bad,omitempty"`
}

// SignalReading is a signal at one moment.
type SignalReading struct {
	// Value is the one that is judged, such as the slowest member's. It is absent
	// when nothing was measured.
	Value   *float64    `json:"value,omitempty"`
	Level   SignalLevel `json:"level"`
	Verdict string      `json:"verdict"`
}

// FaultSpan is the life of a fault.
type FaultSpan struct {
	Name   string    `json:"name"`
	Target string    `json:"target"`
	Start  time.Time `json:"start"`
	// End is absent while it is in force, and equals Start if it happened once.
	End time.Time `json:"end,omitzero"`
}
