package vitals

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"controlplane.example/playground/backend/tap"
)

// want says how a family is summed: split by a label, and for only some of its values.
type want struct {
	label string
	only  []string
}

// reader reads some families of a registry without gathering the rest.
type reader struct {
	gatherer   prometheus.Gatherer
	registerer prometheus.Registerer
	wanted     map[string]want

	collectors map[string]prometheus.Collector
	// A family cannot be found before it has a series, and each search gathers
	// everything, so they grow rarer.
	nextSearch time.Time
	pause      time.Duration
}

func (r *reader) read(now time.Time) map[string]tap.Family {
	families := map[string]tap.Family{}
	for name := range r.wanted {
		if family, ok := r.family(name, now); ok {
			families[name] = family
		}
	}
	return families
}

func (r *reader) family(name string, now time.Time) (sum tap.Family, found bool) {
	if r.collectors[name] == nil && !now.Before(r.nextSearch) {
		r.search()
		r.pause = min(r.pause*3/2+time.Second/2, time.Minute)
		r.nextSearch = now.Add(r.pause)
	}
	collector := r.collectors[name]
	if collector == nil {
		return sum, false
	}
	all := make(chan prometheus.Metric, 64)
	go func() {
		defer close(all)
		collector.Collect(all)
	}()
	for metric := range all {
		var series dto.Metric
		if metric.Write(&series) == nil {
			r.wanted[name].add(&sum, &series)
		}
	}
	return sum, true
}

// search finds the collectors, which upstream keeps private. A registry hands one
// out to whoever tries to register its twin.
func (r *reader) search() {
	r.collectors = map[string]prometheus.Collector{}
	// An error comes with all that could be gathered.
	families, _ := r.gatherer.Gather()
	for _, family := range families {
		if _, ok := r.wanted[family.GetName()]; !ok {
			continue
		}
		var labels []string
		for _, pair := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, pair.GetName())
		}
		twin := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: family.GetName(), Help: family.GetHelp()}, labels)
		if taken, ok := errors.AsType[prometheus.AlreadyRegisteredError](r.registerer.Register(twin)); ok {
			r.collectors[family.GetName()] = taken.ExistingCollector
		}
	}
}

func (w want) add(sum *tap.Family, series *dto.Metric) {
	var part string
	for _, pair := range series.GetLabel() {
		if pair.GetName() == w.label {
			part = pair.GetValue()
		}
	}
	if w.only != nil && !slices.Contains(w.only, part) {
		return
	}
	if histogram := series.GetHistogram(); histogram != nil {
		// With an exemplar, a series also lists the bucket that has no bound.
		buckets := slices.DeleteFunc(histogram.GetBucket(), func(b *dto.Bucket) bool { return math.IsInf(b.GetUpperBound(), 1) })
		if sum.Counts == nil {
			sum.Bounds, sum.Counts = make([]float64, len(buckets)), make([]uint64, len(buckets)+1)
		}
		for i, bucket := range buckets {
			sum.Bounds[i] = bucket.GetUpperBound()
			sum.Counts[i] += bucket.GetCumulativeCount()
		}
		sum.Counts[len(sum.Bounds)] += histogram.GetSampleCount()
		return
	}
	value := series.GetGauge().GetValue() + series.GetCounter().GetValue()
	sum.Value += value
	if w.label != "" && value != 0 {
		if sum.By == nil {
			sum.By = map[string]float64{}
		}
		sum.By[part] += value
	}
}
