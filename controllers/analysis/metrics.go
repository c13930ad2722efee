package analysis

import (
	"cmp"
	"context"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/metrics"
	"github.com/flotilla-dev/flotilla/shard"
)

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
	if result := analysisrun.Result(&run.Status, metric); result != nil {
		return *result
	}
	return v1alpha1.MetricResult{DryRun: slices.ContainsFunc(run.Spec.DryRun, func(rule v1alpha1.DryRun) bool {
		matched, _ := regexp.MatchString(rule.MetricName, metric)
		return matched
	})}
}

// templateMetrics exports Argo Rollouts' series for templates. Every replica caches them all, and exports its slots' share.
type templateMetrics struct {
	prometheus.Collector
	namespaced *shard.Shared[*v1alpha1.AnalysisTemplate]
	// cluster is nil in a fleet that is confined to namespaces, and so may lack the right to list them.
	cluster *shard.Shared[*v1alpha1.ClusterAnalysisTemplate]
	enabled atomic.Bool
}

func newTemplateMetrics(fleet *shard.Fleet) *templateMetrics {
	m := &templateMetrics{namespaced: shard.Share[*v1alpha1.AnalysisTemplate](fleet, shard.CacheOptions{})}
	m.Collector = metrics.NewCollector(m.collect)
	if len(fleet.WatchNamespaces()) == 0 {
		m.cluster = shard.Share[*v1alpha1.ClusterAnalysisTemplate](fleet, shard.CacheOptions{})
	}
	return m
}

// enable is for when the controller starts. Until then, each scrape would ask the API server for kinds that it lacks.
func (m *templateMetrics) enable(context.Context) error {
	m.enabled.Store(true)
	return nil
}

// collect leaves out a kind that cannot be listed, which its cache logs. An error here would fail the whole scrape.
func (m *templateMetrics) collect(out metrics.Samples) {
	if !m.enabled.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	collect := func(template client.Object, spec []v1alpha1.Metric) {
		of := out.Of(template.GetNamespace(), template.GetName())
		of.Add(metrics.TemplateInfo, 1)
		for name, provider := range providers(spec) {
			of.Add(metrics.TemplateMetricInfo, 1, provider, name)
		}
	}
	_ = m.namespaced.Each(ctx, func(t *v1alpha1.AnalysisTemplate) { collect(t, t.Spec.Metrics) })
	if m.cluster != nil {
		_ = m.cluster.Each(ctx, func(t *v1alpha1.ClusterAnalysisTemplate) { collect(t, t.Spec.Metrics) })
	}
}
