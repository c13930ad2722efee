package composition

import (
	"github.com/prometheus/client_golang/prometheus"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
)

type metrics struct {
	started, ended *prometheus.CounterVec
	halts          *prometheus.CounterVec
	waiting        prometheus.GaugeFunc
	compositions   *prometheus.Desc
	each           func(func(*enov1.Composition))
}

func newMetrics(each func(func(*enov1.Composition)), waiting func() int) *metrics {
	counter := func(name, help, label string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	return &metrics{
		started: counter("flotilla_syntheses_started_total", "Syntheses that this replica started.", "cause"),
		ended:   counter("flotilla_syntheses_ended_total", "Syntheses that this replica saw succeed, fail or be superseded.", "result"),
		halts:   counter("flotilla_synthesizer_halts_total", "Rollouts that a failure on this replica halted.", "synthesizer"),
		waiting: prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "flotilla_syntheses_waiting", Help: "This replica's Compositions that wait for a ticket.",
		}, func() float64 { return float64(waiting()) }),
		compositions: prometheus.NewDesc("flotilla_compositions", "This replica's Compositions, by simplified status.", []string{"status"}, nil),
		each:         each,
	}
}

// Describe implements prometheus.Collector.
func (m *metrics) Describe(descriptions chan<- *prometheus.Desc) {
	for _, c := range m.plain() {
		c.Describe(descriptions)
	}
	descriptions <- m.compositions
}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(samples chan<- prometheus.Metric) {
	for _, c := range m.plain() {
		c.Collect(samples)
	}
	counts := map[string]float64{}
	m.each(func(comp *enov1.Composition) {
		if summary := comp.Status.Simplified; summary != nil {
			counts[summary.Status]++
		}
	})
	for status, n := range counts {
		samples <- prometheus.MustNewConstMetric(m.compositions, prometheus.GaugeValue, n, status)
	}
}

func (m *metrics) plain() []prometheus.Collector {
	return []prometheus.Collector{m.started, m.ended, m.halts, m.waiting}
}
