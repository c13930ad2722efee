package composition

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/metrics"
)

type collector struct{ started, ended, halts *prometheus.CounterVec }

func newMetrics(registry prometheus.Registerer, each func(func(*enov1.Composition)), waiting func() int) (*collector, error) {
	counters := &metrics.Set{}
	m := &collector{
		started: metrics.SynthesesStarted.Counter(counters),
		ended:   metrics.SynthesesEnded.Counter(counters),
		halts:   metrics.SynthesizerHalts.Counter(counters),
	}
	// A counter that first shows as 1 has no increase.
	for cause := decide.First; cause <= decide.SynthesizerChanged; cause++ {
		m.started.WithLabelValues(cause.String())
	}
	for _, result := range []string{"succeeded", "failed", "superseded"} {
		m.ended.WithLabelValues(result)
	}
	queued := metrics.NewCollector(func(out metrics.Samples) { out.Add(metrics.SynthesesWaiting, float64(waiting())) })
	byStatus := metrics.CountByStatus(metrics.Compositions, func(count func(string)) {
		each(func(comp *enov1.Composition) {
			if summary := comp.Status.Simplified; summary != nil {
				count(summary.Status)
			}
		})
	})
	return m, errors.Join(registry.Register(counters), registry.Register(queued), registry.Register(byStatus))
}
