package notifications

import (
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/notify"
	"github.com/flotilla-dev/flotilla/metrics"
)

// collector counts each Rollout's notifications. A nil one counts nothing.
type collector struct {
	metrics.Set
	seconds      *prometheus.HistogramVec
	sent, failed *prometheus.CounterVec
}

func newMetrics() *collector {
	m := &collector{}
	m.seconds = metrics.NotificationSend.Histogram(&m.Set)
	m.sent, m.failed = metrics.NotificationSuccesses.Counter(&m.Set), metrics.NotificationErrors.Counter(&m.Set)
	return m
}

func (m *collector) count(key client.ObjectKey, ended notify.Outcome) {
	if m == nil {
		return
	}
	counter, eventType := m.sent, corev1.EventTypeNormal
	if ended.Err != nil {
		counter = m.failed
	}
	if ended.Warning {
		eventType = corev1.EventTypeWarning
	}
	counter.WithLabelValues(key.Namespace, key.Name, eventType, ended.Reason).Inc()
	m.seconds.WithLabelValues(key.Namespace, key.Name).Observe(ended.Took.Seconds())
}

func (m *collector) forget(key client.ObjectKey) {
	// Matching in part reads every series, so it is done only for a Rollout that has some.
	if m != nil && m.seconds.DeleteLabelValues(key.Namespace, key.Name) {
		m.sent.DeletePartialMatch(prometheus.Labels{"namespace": key.Namespace, "name": key.Name})
		m.failed.DeletePartialMatch(prometheus.Labels{"namespace": key.Namespace, "name": key.Name})
	}
}
