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

func newMetrics(set *metrics.Set) collector {
	return collector{renders: metrics.Renders.Counter(set), duration: metrics.RenderDuration.Histogram(set)}
}

func (m collector) record(o *output) {
	result := "success"
	if o.err != nil {
		result = "error"
	}
	m.renders.WithLabelValues(string(o.tool), result).Inc()
	m.duration.WithLabelValues(string(o.tool)).Observe(time.Since(o.begun).Seconds())
}
