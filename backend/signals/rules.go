package signals

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// The names of series that are not a component's or a node's.
const (
	inFlight, queuedVital, queuedOther = "in flight", "queued: system, leader-election", "queued: other levels"
	allQueues                          = "all queues"
	active, backOff, unschedulable     = "active", "back-off", "unschedulable"
	succeeded, failed                  = "succeeded", "failed"
)

type (
	values = map[string]float64
	rule   = func(past, *track) (values, wire.SignalReading)
)

func idle(verdict string) wire.SignalReading {
	return wire.SignalReading{Level: wire.LevelIdle, Verdict: verdict}
}

func reading(value float64, level wire.SignalLevel, format string, args ...any) wire.SignalReading {
	return wire.SignalReading{Value: &value, Level: level, Verdict: fmt.Sprintf(format, args...)}
}

// unlessSilent does not call a signal well while part of it is unknown.
func unlessSilent(r wire.SignalReading, silent []string) wire.SignalReading {
	if len(silent) > 0 && r.Level != wire.LevelWarning && r.Level != wire.LevelTrouble {
		r.Level, r.Verdict = wire.LevelSilent, "No report from "+some(silent)
	}
	return r
}

func some(names []string) string {
	if len(names) > 2 {
		return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
	}
	return english.WordSeries(names, "and")
}

// highest returns the first name with the highest value.
func highest(v values) (name string, value float64) {
	for _, n := range slices.Sorted(maps.Keys(v)) {
		if name == "" || v[n] > value {
			name, value = n, v[n]
		}
	}
	return name, value
}

// byThresholds judges the highest value. Above has a verdict for each threshold,
// with a place for the name.
func (t *track) byThresholds(v values, well string, above []string) wire.SignalReading {
	name, value := highest(v)
	for i, threshold := range slices.Backward(t.Thresholds) {
		if value > threshold.Value {
			return reading(value, threshold.Level, above[i], name)
		}
	}
	if name == "" {
		return idle("Nothing to measure")
	}
	return reading(value, wire.LevelOK, "%s", well)
}

// keepsGrowing reports whether a series' floor rose in each of the last three
// spans of ten seconds. One jump, or a burst that drains, does not count.
func (t *track) keepsGrowing(name string, now float64) bool {
	series := t.series[name]
	if len(series) < 3*tenSeconds-1 {
		return false
	}
	recent := append(slices.Clone(series[len(series)-3*tenSeconds+1:]), float32(now))
	floor := float32(math.Inf(-1))
	for span := range slices.Chunk(recent, tenSeconds) {
		least := slices.Min(span)
		if gap(least) || least <= floor {
			return false
		}
		floor = least
	}
	return true
}

func p99(program, family, well string, above ...string) rule {
	return func(p past, t *track) (values, wire.SignalReading) {
		heard, silent := p.reporting(program, family)
		v := values{}
		for _, c := range heard {
			if q, ok := quantile(0.99, c.Vitals.Metrics[family], p.baseline(c, family, tenSeconds)); ok {
				v[c.Name] = q
			}
		}
		if len(v) == 0 {
			return v, unlessSilent(idle("No write has ended in 10 s"), silent)
		}
		return v, unlessSilent(t.byThresholds(v, well, above), silent)
	}
}

func size(p past, t *track) (values, wire.SignalReading) {
	heard, silent := p.reporting(wire.ComponentEtcd, tap.MetricSize)
	v, words := values{}, map[string]string{}
	for _, c := range heard {
		if size, quota := c.Vitals.Metrics[tap.MetricSize].Value, c.Vitals.Metrics[tap.MetricQuota].Value; quota > 0 {
			v[c.Name], words[c.Name] = 100*size/quota, humanize.IBytes(uint64(size))+" of "+humanize.IBytes(uint64(quota))
		}
	}
	fullest, _ := highest(v)
	return v, unlessSilent(t.byThresholds(v, words[fullest], []string{"%s is near or at its quota", "%s is over its quota"}), silent)
}

func leaderChanges(p past, _ *track) (values, wire.SignalReading) {
	heard, silent := p.reporting(wire.ComponentEtcd, tap.MetricLeaderChanges)
	v, lastMinute := values{}, 0.0
	var leaderless []string
	for _, c := range heard {
		since := func(periods int) float64 {
			return max(c.Vitals.Metrics[tap.MetricLeaderChanges].Value, 1) - max(p.baseline(c, tap.MetricLeaderChanges, periods).Value, 1)
		}
		v[c.Name], lastMinute = since(1), max(lastMinute, since(oneMinute))
		if c.Vitals.Metrics[tap.MetricHasLeader].Value == 0 {
			leaderless = append(leaderless, c.Name)
		}
	}
	switch {
	case len(heard) == 0:
		return v, unlessSilent(idle("Nothing to measure"), silent)
	case len(leaderless) > 0:
		return v, reading(lastMinute, wire.LevelTrouble, "No leader on %s", some(leaderless))
	case lastMinute > 0:
		return v, reading(lastMinute, wire.LevelWarning, "Changed in the last minute")
	}
	return v, unlessSilent(reading(0, wire.LevelOK, "None in the last minute"), silent)
}

// total sums a family over components.
func total(heard []Component, family string) (sum float64, by values) {
	by = values{}
	for _, c := range heard {
		sum += c.Vitals.Metrics[family].Value
		for part, value := range c.Vitals.Metrics[family].By {
			by[part] += value
		}
	}
	return sum, by
}

func flowControl(p past, _ *track) (values, wire.SignalReading) {
	heard, silent := p.reporting(wire.ComponentAPIServer, tap.MetricInFlight)
	if len(heard) == 0 {
		return nil, unlessSilent(idle("Nothing to measure"), silent)
	}
	executing, _ := total(heard, tap.MetricInFlight)
	queued, byLevel := total(heard, tap.MetricQueued)
	vital := values{"system": byLevel["system"], "leader-election": byLevel["leader-election"]}
	v := values{inFlight: executing, queuedVital: vital["system"] + vital["leader-election"]}
	v[queuedOther] = queued - v[queuedVital]
	r := reading(0, wire.LevelOK, "None queued, %.0f in flight", executing)
	if level, waiting := highest(vital); waiting > 0 {
		r = reading(queued, wire.LevelWarning, "Queued at %s", level)
	} else if level, waiting := highest(byLevel); waiting > 0 {
		r = reading(queued, wire.LevelOK, "Held back at %s", level)
	}
	return v, unlessSilent(r, silent)
}

// unelected is the reading of a program of which no copy is at work.
var unelected = wire.SignalReading{Level: wire.LevelSilent, Verdict: "It waits for its Lease"}

func workQueues(p past, t *track) (values, wire.SignalReading) {
	heard, silent := p.reporting(wire.ComponentControllerManager, tap.MetricDepth)
	if len(heard) == 0 {
		return nil, unlessSilent(unelected, silent)
	}
	depth, byQueue := total(heard, tap.MetricDepth)
	deepest, _ := highest(byQueue)
	r := reading(depth, wire.LevelOK, "The controllers keep up")
	if t.keepsGrowing(allQueues, depth) {
		r = reading(depth, wire.LevelWarning, "Growing, most in %s", deepest)
	} else if depth > 0 {
		r = reading(depth, wire.LevelOK, "Most in %s", deepest)
	}
	return values{allQueues: depth}, unlessSilent(r, silent)
}

func schedulerQueues(p past, t *track) (values, wire.SignalReading) {
	heard, silent := p.reporting(wire.ComponentScheduler, tap.MetricPending)
	if len(heard) == 0 {
		return nil, unlessSilent(unelected, silent)
	}
	_, by := total(heard, tap.MetricPending)
	v := values{active: by["active"], backOff: by["backoff"], unschedulable: by["unschedulable"]}
	waiting := v[active] + v[backOff] + v[unschedulable]
	r := reading(waiting, wire.LevelOK, "No pod waits")
	switch {
	case t.keepsGrowing(unschedulable, v[unschedulable]):
		r = reading(waiting, wire.LevelWarning, "Unschedulable keeps growing")
	case v[unschedulable] > 0:
		r = reading(waiting, wire.LevelOK, "%.0f unschedulable", v[unschedulable])
	case waiting > 0:
		r = reading(waiting, wire.LevelOK, "Pods are being placed")
	}
	return v, unlessSilent(r, silent)
}

func perNode(took func(Node) *time.Duration, well string, above ...string) rule {
	return func(p past, t *track) (values, wire.SignalReading) {
		v := values{}
		var silent []string
		for _, n := range p.ago(0).Nodes {
			if d := took(n); d != nil {
				v[n.Name] = d.Seconds()
			} else {
				silent = append(silent, n.Name)
			}
		}
		return v, unlessSilent(t.byThresholds(v, well, above), silent)
	}
}

func userTraffic(p past, _ *track) (values, wire.SignalReading) {
	now, before := p.ago(0), p.ago(1)
	if now.Traffic == nil || before.Traffic == nil {
		return nil, idle("No traffic is being sent")
	}
	seconds := now.Time.Sub(before.Time).Seconds()
	v := values{
		succeeded: float64(now.Traffic.Succeeded-before.Traffic.Succeeded) / seconds,
		failed:    float64(now.Traffic.Failed-before.Traffic.Failed) / seconds,
	}
	for back := 2; back <= tenSeconds && p.ago(back).Traffic != nil; back++ {
		before = p.ago(back)
	}
	if failures := now.Traffic.Failed - before.Traffic.Failed; failures > 0 {
		return v, reading(v[succeeded], wire.LevelTrouble, "%d failed in the last 10 s", failures)
	}
	return v, reading(v[succeeded], wire.LevelOK, "Every request succeeds")
}
