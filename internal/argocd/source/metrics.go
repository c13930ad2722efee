package source

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	renders  *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newMetrics(registerer prometheus.Registerer) metrics {
	with := promauto.With(registerer)
	return metrics{
		renders: with.NewCounterVec(prometheus.CounterOpts{
			Name: "flotilla_renders_total", Help: "Sources rendered, not counting those served from the cache.",
		}, []string{"type", "result"}),
		duration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "flotilla_render_duration_seconds", Help: "Time that rendering a source took, with its waits.",
			Buckets: prometheus.ExponentialBuckets(0.004, 4, 8),
		}, []string{"type"}),
	}
}

func (m metrics) record(o *output) {
	result := "success"
	if o.err != nil {
		result = "error"
	}
	m.renders.WithLabelValues(string(o.tool), result).Inc()
	m.duration.WithLabelValues(string(o.tool)).Observe(time.Since(o.begun).Seconds())
}
