package signals

import (
	"time"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// Period is the time between two moments.
const Period = tap.VitalsPeriod

// Moment is all that was measured at one time.
type Moment struct {
	Time time.Time
	// Components and Nodes list all that should report, whether or not they did.
	Components []Component
	Nodes      []Node
	// Traffic counts every user request so far. It is nil while none are sent.
	Traffic *wire.Traffic
}

// Component is one process of the control plane. Vitals is nil if it did not report.
type Component struct {
	Name, Program string
	Vitals        *tap.Vitals
}

// Node is one machine. A duration is that of the last run, or of the one under way
// if that is longer. It is nil if that part does not run.
type Node struct {
	Name              string
	Relist, ProxySync *time.Duration
}

// past is the recent moments, the present last.
type past []Moment

// Spans, in periods, over which the rules look back.
const (
	tenSeconds = int(10 * time.Second / Period)
	oneMinute  = int(time.Minute / Period)
)

// ago returns an earlier moment, which is empty if it is before the first.
func (p past) ago(periods int) Moment {
	if periods >= len(p) {
		return Moment{}
	}
	return p[len(p)-1-periods]
}

// reporting returns the copies of a program that reported a family now, and the
// names of those that did not. A standby is neither, since it does no work.
func (p past) reporting(program, family string) (heard []Component, silent []string) {
	for _, c := range p.ago(0).Components {
		if c.Program != program {
			continue
		}
		if c.Vitals == nil {
			silent = append(silent, c.Name)
			continue
		}
		leading, elected := c.Vitals.Metrics[tap.MetricLeading]
		if _, has := c.Vitals.Metrics[family]; has && (!elected || leading.Value > 0) {
			heard = append(heard, c)
		}
	}
	return heard, silent
}

// baseline returns what a family held some periods ago in the same process. If it
// was silent then, that is its last report before; if it did not run yet, nothing.
func (p past) baseline(c Component, family string, periods int) tap.Family {
	earliest := c.Vitals
	for back := 1; back < len(p); back++ {
		for _, then := range p.ago(back).Components {
			if then.Name == c.Name && then.Vitals != nil && then.Vitals.Started.Equal(c.Vitals.Started) {
				if earliest = then.Vitals; back >= periods {
					return earliest.Metrics[family]
				}
			}
		}
	}
	if !c.Vitals.Started.Before(p[0].Time.Add(-Period)) {
		return tap.Family{}
	}
	return earliest.Metrics[family]
}
