package signals

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

type metrics = map[string]tap.Family

// rig feeds a history one moment after another.
type rig struct {
	*History
	t            *testing.T
	now, started time.Time
}

func newRig(t *testing.T) *rig {
	start := time.Unix(1_000_000, 0)
	return &rig{History: New(Limits{Relist: 20 * time.Second, ProxySync: 30 * time.Second}), t: t, now: start, started: start.Add(time.Second)}
}

func (r *rig) add(m Moment) {
	r.now = r.now.Add(Period)
	m.Time = r.now
	r.Add(m)
}

// report adds moments of one component, which is silent if it has no metrics.
func (r *rig) report(times int, program string, m metrics) {
	c := Component{Name: program, Program: program}
	if m != nil {
		c.Vitals = &tap.Vitals{Started: r.started, Metrics: m}
	}
	for range times {
		r.add(Moment{Components: []Component{c}})
	}
}

func (r *rig) expect(id wire.SignalID, level wire.SignalLevel, verdict string) {
	r.t.Helper()
	if got := r.Reading(id); got.Level != level || got.Verdict != verdict {
		r.t.Errorf("%s is %s, %q; want %s, %q", id, got.Level, got.Verdict, level, verdict)
	}
}

func (r *rig) series(id wire.SignalID, span time.Duration) ([]float64, []wire.SignalSeries) {
	window := r.Window(r.now, span, nil)
	return window.Times, window.Signals[slices.IndexFunc(window.Signals, func(s wire.Signal) bool { return s.ID == id })].Series
}

func TestFsyncThroughASlowSpellASilenceAndARestart(t *testing.T) {
	r := newRig(t)
	fsync := func(times int, observed ...float64) {
		r.report(times, "etcd", metrics{tap.MetricFsync: histogram(observed...)})
	}
	fsync(1, 0.001)
	r.expect(wire.SignalFsync, wire.LevelOK, "The disks keep up")
	fsync(1, 0.001, 0.02)
	r.expect(wire.SignalFsync, wire.LevelWarning, "etcd has a slow disk")
	fsync(tenSeconds, 0.001, 0.02, 0.2)
	r.expect(wire.SignalFsync, wire.LevelTrouble, "etcd has a very slow disk")
	fsync(1, 0.001, 0.02, 0.2)
	r.expect(wire.SignalFsync, wire.LevelIdle, "No write has ended in 10 s")
	r.report(2, "etcd", nil)
	r.expect(wire.SignalFsync, wire.LevelSilent, "No report from etcd")
	if got := r.Latest(wire.SignalFsync); len(got) > 0 || r.Reading(wire.SignalFsync).Value != nil {
		t.Errorf("a silent member has the values %v", got)
	}
	// The new process has by chance the counts of the old one.
	r.started = r.now
	fsync(1, 0.001, 0.02, 0.2)
	r.expect(wire.SignalFsync, wire.LevelTrouble, "etcd has a very slow disk")
	_, series := r.series(wire.SignalFsync, time.Minute)
	var shape string
	for _, value := range series[0].Values {
		shape += map[bool]string{true: " ", false: "-"}[value == nil]
	}
	if shape != "-------   -" {
		t.Errorf("the line is %q", shape)
	}
}

func TestEachLeaderChangeIsCountedOnceThroughRestartsAndSilences(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		r := newRig(t)
		seen, changes, counted := 1.0, 0.0, 0.0
		for range 100 {
			switch random.IntN(10) {
			case 0:
				r.started, seen = r.now, 1
			case 1:
				r.report(1+random.IntN(20), "etcd", nil)
			}
			if random.IntN(4) == 0 {
				seen, changes = seen+1, changes+1
			}
			r.report(1, "etcd", metrics{tap.MetricLeaderChanges: {Value: seen}, tap.MetricHasLeader: {Value: 1}})
			if counted += r.Latest(wire.SignalLeaderChanges)["etcd"]; counted != changes {
				t.Fatalf("counted %v of %v changes", counted, changes)
			}
		}
		r.report(oneMinute, "etcd", metrics{tap.MetricLeaderChanges: {Value: seen + 1}, tap.MetricHasLeader: {Value: 1}})
		r.expect(wire.SignalLeaderChanges, wire.LevelWarning, "Changed in the last minute")
		r.report(1, "etcd", metrics{tap.MetricLeaderChanges: {Value: seen + 1}, tap.MetricHasLeader: {Value: 1}})
		r.expect(wire.SignalLeaderChanges, wire.LevelOK, "None in the last minute")
	}
}

func TestOnlyAQueueThatKeepsGrowingWarns(t *testing.T) {
	r := newRig(t)
	pending := func(n int) {
		r.report(1, wire.ComponentScheduler, metrics{tap.MetricPending: {By: values{"unschedulable": float64(n)}}})
	}
	for i := range 60 {
		if pending(50 * min(i/20, 1)); r.Reading(wire.SignalScheduler).Level != wire.LevelOK {
			t.Fatal("one jump counts as growth")
		}
	}
	r.expect(wire.SignalScheduler, wire.LevelOK, "50 unschedulable")
	for i := range 3 * tenSeconds {
		pending(50 + i/2)
	}
	r.expect(wire.SignalScheduler, wire.LevelWarning, "Unschedulable keeps growing")
	for i := range 3 * tenSeconds {
		r.report(1, wire.ComponentControllerManager, metrics{tap.MetricDepth: {Value: float64(i), By: values{"job": float64(i)}}})
	}
	r.expect(wire.SignalWorkQueues, wire.LevelWarning, "Growing, most in job")
	r.report(1, wire.ComponentScheduler, metrics{tap.MetricPending: {By: values{"active": 9}}, tap.MetricLeading: {Value: 0}})
	r.expect(wire.SignalScheduler, wire.LevelSilent, "It waits for its Lease")
}

func TestThresholds(t *testing.T) {
	r := newRig(t)
	r.report(1, wire.ComponentAPIServer, metrics{tap.MetricInFlight: {Value: 4}, tap.MetricQueued: {Value: 9, By: values{"global-default": 9}}})
	r.expect(wire.SignalFlowControl, wire.LevelOK, "Held back at global-default")
	r.report(1, wire.ComponentAPIServer, metrics{tap.MetricInFlight: {}, tap.MetricQueued: {Value: 10, By: values{"global-default": 9, "leader-election": 1}}})
	r.expect(wire.SignalFlowControl, wire.LevelWarning, "Queued at leader-election")
	r.report(1, "etcd", metrics{tap.MetricSize: {Value: 3 << 20}, tap.MetricQuota: {Value: 4 << 20}})
	r.expect(wire.SignalSize, wire.LevelOK, "3.0 MiB of 4.0 MiB")
	r.report(1, "etcd", metrics{tap.MetricSize: {Value: 3<<20 + 1}, tap.MetricQuota: {Value: 4 << 20}})
	r.expect(wire.SignalSize, wire.LevelWarning, "etcd is near or at its quota")
	r.add(Moment{Nodes: []Node{{"node-1", new(11 * time.Second), new(31 * time.Second)}, {Name: "node-2"}}})
	r.expect(wire.SignalRelist, wire.LevelWarning, "node-1 has a slow runtime")
	r.expect(wire.SignalProxySync, wire.LevelWarning, "node-1 lags behind")
	r.add(Moment{Nodes: []Node{{"node-1", new(21 * time.Second), new(time.Second)}, {Name: "node-2"}}})
	r.expect(wire.SignalRelist, wire.LevelTrouble, "node-1 is unhealthy")
	r.expect(wire.SignalProxySync, wire.LevelSilent, "No report from node-2")
	r.add(Moment{Traffic: &wire.Traffic{}})
	for i := range tenSeconds {
		r.add(Moment{Traffic: &wire.Traffic{Succeeded: 20 * i, Failed: 1}})
		r.expect(wire.SignalTraffic, wire.LevelTrouble, "1 failed in the last 10 s")
	}
	r.add(Moment{Traffic: &wire.Traffic{Succeeded: 20 * tenSeconds, Failed: 1}})
	r.expect(wire.SignalTraffic, wire.LevelOK, "Every request succeeds")
}

func TestHistoryIsBoundedAndALongWindowKeepsItsPeaks(t *testing.T) {
	r := newRig(t)
	for i := range 2 * kept {
		took := time.Millisecond
		if i == 2*kept-333 {
			took = 7 * time.Second
		}
		r.add(Moment{Nodes: []Node{{Name: fmt.Sprint("node-", i/(kept/2)), Relist: &took}}})
	}
	times, series := r.series(wire.SignalRelist, Retained)
	if len(r.times) != kept || len(r.track(wire.SignalRelist).series) != 2 || len(times) > maxPoints+1 {
		t.Errorf("%d times and %d series are kept, and %d points sent", len(r.times), len(r.track(wire.SignalRelist).series), len(times))
	}
	if !slices.ContainsFunc(series[1].Values, func(v *float64) bool { return v != nil && *v == 7 }) {
		t.Error("the peak is lost")
	}
}

func TestAClockThatJumpsLeavesAGapOrStartsOver(t *testing.T) {
	r := newRig(t)
	m := Moment{Nodes: []Node{{Name: "node-1", Relist: new(time.Second)}}}
	r.add(m)
	r.now = r.now.Add(time.Minute)
	r.add(m)
	if times, series := r.series(wire.SignalRelist, 5*time.Minute); len(times) != 3 || series[0].Values[1] != nil {
		t.Errorf("no gap among %v", times)
	}
	r.now = r.now.Add(-30 * time.Second)
	r.add(m)
	if times, _ := r.series(wire.SignalRelist, 5*time.Minute); len(times) != 1 {
		t.Errorf("the times are %v", times)
	}
}

func TestFaultsLastFromBreakToHeal(t *testing.T) {
	r := newRig(t)
	at := func(seconds time.Duration) time.Time { return r.now.Add(seconds * time.Second) }
	old, healed, once, standing := wire.Fault{Name: "old", Since: at(-900)}, wire.Fault{Name: "stop", Since: at(-400)}, wire.Fault{Name: "crash", Since: at(-9)}, wire.Fault{Name: "stop", Since: at(-20)}
	r.Mark(old, at(-800))
	r.Mark(healed, at(-30))
	r.Mark(healed, healed.Since)
	r.Mark(once, once.Since)
	r.Mark(standing, at(-2))
	want := []wire.FaultSpan{{Name: "stop", Start: at(-400), End: at(-30)}, {Name: "stop", Start: at(-20)}, {Name: "crash", Start: at(-9), End: at(-9)}}
	if got := r.Window(r.now, time.Minute, []wire.Fault{standing}).Faults; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func (h *History) track(id wire.SignalID) *track {
	if at := slices.IndexFunc(h.tracks, func(t *track) bool { return t.ID == id }); at >= 0 {
		return h.tracks[at]
	}
	return &track{reading: idle("There is no such signal")}
}

// Reading returns a signal's present value and verdict.
func (h *History) Reading(id wire.SignalID) wire.SignalReading {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.track(id).reading
}

// Latest returns the present value of each of a signal's series that has one.
func (h *History) Latest(id wire.SignalID) map[string]float64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	values := map[string]float64{}
	for name, series := range h.track(id).series {
		if last := series[len(series)-1]; !gap(last) {
			values[name] = float64(last)
		}
	}
	return values
}
