package composition

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/census"
)

type metrics struct{ started, ended, halts *prometheus.CounterVec }

func newMetrics(registry prometheus.Registerer, each func(func(*enov1.Composition)), waiting func() int) (*metrics, error) {
	var errs []error
	register := func(c prometheus.Collector) { errs = append(errs, registry.Register(c)) }
	counter := func(name, help, label string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		register(c)
		return c
	}
	m := &metrics{
		started: counter("flotilla_syntheses_started_total", "Syntheses that this replica started.", "cause"),
		ended:   counter("flotilla_syntheses_ended_total", "Syntheses that this replica saw succeed, fail or be superseded.", "result"),
		halts:   counter("flotilla_synthesizer_halts_total", "Rollouts that a failure on this replica halted.", "synthesizer"),
	}
	// A counter that first shows as 1 has no increase.
	for cause := decide.First; cause <= decide.SynthesizerChanged; cause++ {
		m.started.WithLabelValues(cause.String())
	}
	for _, result := range []string{"succeeded", "failed", "superseded"} {
		m.ended.WithLabelValues(result)
	}
	register(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "flotilla_syntheses_waiting", Help: "This replica's Compositions that wait for a ticket.",
	}, func() float64 { return float64(waiting()) }))
	register(census.New("flotilla_compositions", "This replica's Compositions, by simplified status.", func(count func(string)) {
		each(func(comp *enov1.Composition) {
			if summary := comp.Status.Simplified; summary != nil {
				count(summary.Status)
			}
		})
	}))
	return m, errors.Join(errs...)
}
