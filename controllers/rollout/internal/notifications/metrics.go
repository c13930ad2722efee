package notifications

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/notify"
	"github.com/flotilla-dev/flotilla/metrics"
)

// collector counts each Rollout's notifications. A nil one counts nothing.
type collector struct {
	seconds      *prometheus.HistogramVec
	sent, failed *prometheus.CounterVec
}

func newMetrics() *collector {
	return &collector{
		seconds: metrics.NotificationSend.Histogram(nil),
		sent:    metrics.NotificationSuccesses.Counter(nil),
		failed:  metrics.NotificationErrors.Counter(nil),
	}
}

func (m *collector) register(r prometheus.Registerer) error {
	return errors.Join(r.Register(m.seconds), r.Register(m.sent), r.Register(m.failed))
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
