package queue

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/client-go/util/workqueue"
)

// Metrics holds the workqueue series, under the names that all Kubernetes controllers use.
type Metrics struct {
	depth, unfinished, longest *prometheus.GaugeVec
	adds, retries              *prometheus.CounterVec
	wait, work                 *prometheus.HistogramVec
}

// NewMetrics registers the series.
func NewMetrics(registerer prometheus.Registerer) *Metrics {
	factory, labels := promauto.With(registerer), []string{"name"}
	gauge := func(name, help string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	counter := func(name, help string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.001, 4, 10)}, labels)
	}
	return &Metrics{
		depth:      gauge("workqueue_depth", "Keys waiting in a controller's queue."),
		unfinished: gauge("workqueue_unfinished_work_seconds", "Total time that the reconciles under way have been running."),
		longest:    gauge("workqueue_longest_running_processor_seconds", "Time that the oldest reconcile under way has been running."),
		adds:       counter("workqueue_adds_total", "Keys added to a controller's queue."),
		retries:    counter("workqueue_retries_total", "Keys set to be tried again after a failure."),
		wait:       histogram("workqueue_queue_duration_seconds", "Time that a key waits for a worker."),
		work:       histogram("workqueue_work_duration_seconds", "Time that a worker spends on a key."),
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
