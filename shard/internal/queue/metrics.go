package queue

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/util/workqueue"

	"github.com/flotilla-dev/flotilla/metrics"
)

// Metrics holds the workqueue series.
type Metrics struct {
	depth, unfinished, longest *prometheus.GaugeVec
	adds, retries              *prometheus.CounterVec
	wait, work                 *prometheus.HistogramVec
}

// NewMetrics adds the series to set.
func NewMetrics(set *metrics.Set) *Metrics {
	return &Metrics{
		depth:      metrics.QueueDepth.Gauge(set),
		unfinished: metrics.QueueUnfinished.Gauge(set),
		longest:    metrics.QueueLongest.Gauge(set),
		adds:       metrics.QueueAdds.Counter(set),
		retries:    metrics.QueueRetries.Counter(set),
		wait:       metrics.QueueWait.Histogram(set),
		work:       metrics.QueueWork.Histogram(set),
	}
}

// provider keeps the workqueue's long method names out of this package's API.
type provider struct{ *Metrics }

func (p provider) NewDepthMetric(name string) workqueue.GaugeMetric {
	return p.depth.WithLabelValues(name)
}

func (p provider) NewAddsMetric(name string) workqueue.CounterMetric {
	return p.adds.WithLabelValues(name)
}

func (p provider) NewLatencyMetric(name string) workqueue.HistogramMetric {
	return p.wait.WithLabelValues(name)
}

func (p provider) NewWorkDurationMetric(name string) workqueue.HistogramMetric {
	return p.work.WithLabelValues(name)
}

func (p provider) NewUnfinishedWorkSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return p.unfinished.WithLabelValues(name)
}

func (p provider) NewLongestRunningProcessorSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return p.longest.WithLabelValues(name)
}

func (p provider) NewRetriesMetric(name string) workqueue.CounterMetric {
	return p.retries.WithLabelValues(name)
}
