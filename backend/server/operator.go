package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

const healthPattern = "GET /healthz"

// serveHealth is open to all, so it leaves the cause to the log.
func (s *shared) serveHealth(w http.ResponseWriter, _ *http.Request) {
	if _, problem := s.Hall.Load(); problem != nil {
		stream.Fail(w, http.StatusServiceUnavailable, "no sandbox can start")
		return
	}
	stream.Reply(w, http.StatusOK, "ok")
}

type metrics struct{ registry *prometheus.Registry }

func (s *shared) newMetrics() metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	gauge := func(name, help string, labels prometheus.Labels, read func(wire.Load) int) {
		promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: labels}, func() float64 {
			load, _ := s.Hall.Load()
			return float64(read(load))
		})
	}
	gauge("playground_capacity", "How many sandboxes may be awake.", nil, func(l wire.Load) int { return l.Capacity })
	for state, read := range map[string]func(wire.Load) int{
		"awake":  func(l wire.Load) int { return l.Awake },
		"spare":  func(l wire.Load) int { return l.Spare },
		"queued": func(l wire.Load) int { return l.Queued },
		"asleep": func(l wire.Load) int { return l.Asleep },
	} {
		gauge("playground_sandboxes", "Sandboxes by state.", prometheus.Labels{"state": state}, read)
	}
	return metrics{registry}
}

func (m metrics) count(next http.Handler) http.Handler {
	answers := promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{Name: "playground_http_requests_total", Help: "Requests that have been answered."}, []string{"code"})
	return promhttp.InstrumentHandlerCounter(answers, next)
}
