package experiment

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/metrics"
)

// newCollector exports the Experiments that this replica holds.
func newCollector(each func(func(*v1alpha1.Experiment)), reconciles *metrics.Reconciles) prometheus.Collector {
	return metrics.NewCollector(func(out metrics.Samples) {
		each(func(e *v1alpha1.Experiment) {
			reconciles.Collect(out, e)
			of := out.Of(e.Namespace, e.Name)
			of.Add(metrics.ExperimentInfo, 1, string(e.Status.Phase))
			of.AddPhase(metrics.ExperimentPhase, string(cmp.Or(e.Status.Phase, v1alpha1.AnalysisPhasePending)))
		})
	})
}
