package vitals

import (
	"reflect"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"controlplane.example/playground/backend/tap"
)

func TestReaderSumsFamiliesAndStopsGathering(t *testing.T) {
	registry := prometheus.NewRegistry()
	took := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "took", Help: "t", Buckets: []float64{1, 2}}, []string{"verb", "kind"})
	depth := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "depth", Help: "d"}, []string{"name"})
	registry.MustRegister(took, depth)
	gathers := 0
	r := &reader{
		gatherer: prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
			gathers++
			return registry.Gather()
		}),
		registerer: registry,
		wanted:     map[string]want{"took": {label: "verb", only: []string{"PUT"}}, "depth": {label: "name"}},
	}
	took.WithLabelValues("PUT", "a").Observe(0.5)
	now := time.Unix(0, 0)
	if got := r.read(now); len(got) != 1 {
		t.Fatalf("before depth has a series: %v", got)
	}
	took.WithLabelValues("PUT", "b").(prometheus.ExemplarObserver).ObserveWithExemplar(9, prometheus.Labels{"trace": "1"})
	took.WithLabelValues("GET", "a").Observe(1.5)
	depth.WithLabelValues("jobs").Set(3)
	depth.WithLabelValues("pods").Set(0)
	want := map[string]tap.Family{"took": {Bounds: []float64{1, 2}, Counts: []uint64{1, 1, 2}}, "depth": {Value: 3, By: map[string]float64{"jobs": 3}}}
	for range 5 {
		if now = now.Add(time.Minute); !reflect.DeepEqual(r.read(now), want) {
			t.Fatalf("got %v, want %v", r.read(now), want)
		}
	}
	if gathers != 2 {
		t.Errorf("everything was gathered %d times", gathers)
	}
}
