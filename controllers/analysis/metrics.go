package analysis

import (
	"iter"
	"regexp"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/trial"
)

// metrics exports Argo Rollouts' series for the metrics of the runs that this replica holds.
type metrics struct {
	runs        func(func(*v1alpha1.AnalysisRun))
	kind, phase *prometheus.Desc
}

func newMetrics(runs func(func(*v1alpha1.AnalysisRun))) *metrics {
	return &metrics{
		runs:  runs,
		kind:  trial.Desc("analysis_run_metric_type", "1 for each metric of a run, with its provider.", "metric", "type"),
		phase: trial.Desc("analysis_run_metric_phase", "1 for the phase that a run's metric is in.", "metric", "type", "dry_run", "phase"),
	}
}

func (m *metrics) Describe(descs chan<- *prometheus.Desc) {
	descs <- m.kind
	descs <- m.phase
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.runs(func(run *v1alpha1.AnalysisRun) {
		for name, provider := range providers(run.Spec.Metrics) {
			result := resultOf(run, name)
			out <- trial.Gauge(m.kind, run, 1, name, provider)
			trial.EachPhase(result.Phase, func(phase string, value float64) {
				out <- trial.Gauge(m.phase, run, value, name, provider, strconv.FormatBool(result.DryRun), phase)
			})
		}
	})
}

// providers yields each name once, as a repeated series would fail the whole scrape.
func providers(metrics []v1alpha1.Metric) iter.Seq2[string, string] {
	return func(yield func(name, provider string) bool) {
		seen := map[string]bool{}
		for _, metric := range metrics {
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
