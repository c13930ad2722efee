package analysis

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/metrics"
)

func newReconciles(enabled bool) *metrics.Reconciles {
	return metrics.NewReconciles(metrics.RunReconcile, metrics.RunReconcileErrors, enabled)
}

// newCollector exports the runs that this replica holds.
func newCollector(each func(func(*v1alpha1.AnalysisRun)), reconciles *metrics.Reconciles) prometheus.Collector {
	return metrics.NewCollector(func(out metrics.Samples) {
		each(func(run *v1alpha1.AnalysisRun) {
			reconciles.Collect(out, run)
			of := out.Of(run.Namespace, run.Name)
			of.Add(metrics.RunInfo, 1, string(run.Status.Phase))
			of.AddPhase(metrics.RunPhase, string(cmp.Or(run.Status.Phase, v1alpha1.AnalysisPhasePending)))
			for name, provider := range providers(run.Spec.Metrics) {
				result := resultOf(run, name)
				of.Add(metrics.RunMetricType, 1, name, provider)
				of.AddPhase(metrics.RunMetricPhase, string(cmp.Or(result.Phase, v1alpha1.AnalysisPhasePending)), name, provider, strconv.FormatBool(result.DryRun))
			}
		})
	})
}

// providers yields each name once, as a repeated series would fail the whole scrape.
func providers(all []v1alpha1.Metric) iter.Seq2[string, string] {
	return func(yield func(name, provider string) bool) {
		seen := map[string]bool{}
		for _, metric := range all {
			if !seen[metric.Name] && !yield(metric.Name, analysisrun.ProviderType(metric.Provider)) {
				return
			}
			seen[metric.Name] = true
		}
	}
}

func resultOf(run *v1alpha1.AnalysisRun, metric string) v1alpha1.MetricResult {
	if i := slices.IndexFunc(run.Status.MetricResults, func(r v1alpha1.MetricResult) bool { return r.Name == metric }); i >= 0 {
		return run.Status.MetricResults[i]
	}
	return v1alpha1.MetricResult{DryRun: slices.ContainsFunc(run.Spec.DryRun, func(rule v1alpha1.DryRun) bool {
		matched, _ := regexp.MatchString(rule.MetricName, metric)
		return matched
	})}
}
