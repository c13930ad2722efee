package notify

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// metrics are Argo Rollouts' series of notifications. A nil one counts nothing.
type metrics struct {
	seconds      *prometheus.HistogramVec
	sent, failed *prometheus.CounterVec
}

func newMetrics() *metrics {
	labels := []string{"namespace", "name", "type", "reason"}
	return &metrics{
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "notification_send", Help: "Seconds that a Rollout's notifications took.", Buckets: []float64{0.01, 0.15, 0.25, 0.5, 1},
		}, labels[:2]),
		sent:   prometheus.NewCounterVec(prometheus.CounterOpts{Name: "notification_send_success", Help: "Notifications sent."}, labels),
		failed: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "notification_send_error", Help: "Tries to send a notification that failed."}, labels),
	}
}

func (m *metrics) register(r prometheus.Registerer) error {
	return errors.Join(r.Register(m.seconds), r.Register(m.sent), r.Register(m.failed))
}

func (m *metrics) count(key client.ObjectKey, ended outcome) {
	if m == nil {
		return
	}
	counter, eventType := m.sent, corev1.EventTypeNormal
	if ended.err != nil {
		counter = m.failed
	}
	if ended.Warning {
		eventType = corev1.EventTypeWarning
	}
	counter.WithLabelValues(key.Namespace, key.Name, eventType, ended.Reason).Inc()
	m.seconds.WithLabelValues(key.Namespace, key.Name).Observe(ended.took.Seconds())
}

func (m *metrics) forget(key client.ObjectKey) {
	// Matching in part reads every series, so it is done only for a Rollout that has some.
	if m != nil && m.seconds.DeleteLabelValues(key.Namespace, key.Name) {
		m.sent.DeletePartialMatch(prometheus.Labels{"namespace": key.Namespace, "name": key.Name})
		m.failed.DeletePartialMatch(prometheus.Labels{"namespace": key.Namespace, "name": key.Name})
	}
}
