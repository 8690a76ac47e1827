package signals

import (
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"controlplane.example/playground/backend/wire"
)

const (
	// Retained is how far back a History goes.
	Retained = time.Hour
	kept     = int(Retained / Period)
	// maxPoints bounds a window's line. A longer one keeps the peak of each few samples.
	maxPoints = 450
	maxFaults = 500
)

// History is safe for concurrent use.
type History struct {
	mu     sync.Mutex
	past   past
	times  []int64
	tracks []*track
	faults []wire.FaultSpan
}

// track is one signal's history.
type track struct {
	definition
	// series has one value for each of the latest times, and NaN for a gap.
	series  map[string][]float32
	reading wire.SignalReading
}

// New returns an empty history.
func New(limits Limits) *History {
	h := new(History)
	for _, d := range definitions(limits) {
		h.tracks = append(h.tracks, &track{definition: d, series: map[string][]float32{}, reading: idle("Waiting for the first sample")})
	}
	return h
}

func gap(v float32) bool { return math.IsNaN(float64(v)) }

func appendBounded[S ~[]E, E any](s S, e E, most int) S { return append(s[max(0, len(s)+1-most):], e) }

// Add takes the next moment.
func (h *History) Add(m Moment) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.past) > 0 {
		switch step := m.Time.Sub(h.past.ago(0).Time); {
		case step < 0:
			// The clock was set back, and two histories would overlap.
			h.past, h.times = nil, nil
			for _, t := range h.tracks {
				clear(t.series)
			}
		case step == 0:
			return
		case step > 2*Period:
			// Nobody measured meanwhile, as when a laptop sleeps.
			h.add(Moment{Time: m.Time.Add(Period - step)})
		}
	}
	h.add(m)
}

func (h *History) add(m Moment) {
	h.past, h.times = appendBounded(h.past, m, oneMinute+1), appendBounded(h.times, m.Time.Unix(), kept)
	for _, t := range h.tracks {
		var values map[string]float64
		values, t.reading = t.measure(h.past, t)
		for name := range values {
			if t.series[name] == nil {
				t.series[name] = []float32{}
			}
		}
		for name, series := range t.series {
			value, measured := values[name]
			if !measured {
				value = math.NaN()
			}
			// Gaps at the start need no room, and so a series that has ended goes in time.
			series = appendBounded(series, float32(value), kept)
			if first := slices.IndexFunc(series, func(v float32) bool { return !gap(v) }); first >= 0 {
				t.series[name] = series[first:]
			} else {
				delete(t.series, name)
			}
		}
	}
}

// Mark notes that a fault lasted at least until a time.
func (h *History) Mark(f wire.Fault, until time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	at := slices.IndexFunc(h.faults, isSpanOf(f))
	if at < 0 {
		h.faults = appendBounded(h.faults, spanOf(f), maxFaults)
		at = len(h.faults) - 1
	}
	if until.After(h.faults[at].End) {
		h.faults[at].End = until
	}
}

func spanOf(f wire.Fault) wire.FaultSpan {
	return wire.FaultSpan{Name: f.Name, Target: f.Target, Start: f.Since}
}

func isSpanOf(f wire.Fault) func(wire.FaultSpan) bool {
	return func(s wire.FaultSpan) bool { return s.Name == f.Name && s.Target == f.Target && s.Start.Equal(f.Since) }
}

// Window returns every signal over the span that ends now, given the faults in force.
func (h *History) Window(now time.Time, span time.Duration, active []wire.Fault) wire.Signals {
	h.mu.Lock()
	defer h.mu.Unlock()
	from := now.Add(-span)
	window := wire.Signals{From: float64(from.Unix()), To: float64(now.Unix())}
	// Points lie on fixed times, so that a line does not change shape as it moves.
	step := int64(Period.Seconds()) * int64(math.Ceil(float64(span/Period)/maxPoints))
	first, _ := slices.BinarySearch(h.times, from.Unix())
	point := make([]int, len(h.times))
	for i := first; i < len(h.times); i++ {
		if i == first || h.times[i]/step != h.times[i-1]/step {
			window.Times = append(window.Times, float64(h.times[i]))
		}
		point[i] = len(window.Times) - 1
	}
	for _, t := range h.tracks {
		signal := t.Signal
		signal.Now = t.reading
		for _, name := range slices.Sorted(maps.Keys(t.series)) {
			series, values, seen := t.series[name], make([]*float64, len(window.Times)), false
			start := len(h.times) - len(series)
			for i := max(first, start); i < len(h.times); i++ {
				if v, peak := series[i-start], &values[point[i]]; !gap(v) && (*peak == nil || float64(v) > **peak) {
					*peak, seen = new(math.Round(float64(v)*1e6)/1e6), true
				}
			}
			if seen {
				signal.Series = append(signal.Series, wire.SignalSeries{Name: name, Values: values, Bad: name == t.bad})
			}
		}
		window.Signals = append(window.Signals, signal)
	}
	window.Faults = slices.DeleteFunc(slices.Clone(h.faults), func(s wire.FaultSpan) bool { return s.End.Before(from) })
	for _, f := range active {
		window.Faults = append(slices.DeleteFunc(window.Faults, isSpanOf(f)), spanOf(f))
	}
	slices.SortStableFunc(window.Faults, func(a, b wire.FaultSpan) int { return a.Start.Compare(b.Start) })
	return window
}
