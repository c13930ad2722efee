package source

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/flotilla-dev/flotilla/metrics"
)

type collector struct {
	renders  *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newMetrics(r prometheus.Registerer) collector {
	return collector{renders: metrics.Renders.Counter(r), duration: metrics.RenderDuration.Histogram(r)}
}

func (m collector) record(o *output) {
	result := "success"
	if o.err != nil {
		result = "error"
	}
	m.renders.WithLabelValues(string(o.tool), result).Inc()
	m.duration.WithLabelValues(string(o.tool)).Observe(time.Since(o.begun).Seconds())
}
