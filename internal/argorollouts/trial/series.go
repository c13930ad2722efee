package trial

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
)

// Series are the metrics that Argo Rollouts has for each object of both kinds, under its names.
type Series[T client.Object] struct {
	// Each visits the objects that this replica holds. Without it nothing is counted.
	Each func(visit func(T))

	phaseOf     func(T) v1alpha1.AnalysisPhase
	info, phase *prometheus.Desc
	seconds     *prometheus.HistogramVec
	errors      *prometheus.CounterVec
}

// NewSeries returns the series whose names start with prefix.
func NewSeries[T client.Object](prefix string, phaseOf func(T) v1alpha1.AnalysisPhase) *Series[T] {
	labels := []string{"namespace", "name"}
	return &Series[T]{
		phaseOf: phaseOf,
		info:    Desc(prefix+"_info", "1 for each object, with its phase.", "phase"),
		phase:   Desc(prefix+"_phase", "1 for the phase that an object is in.", "phase"),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + "_reconcile", Help: "Seconds that an object's reconciles took.", Buckets: []float64{0.01, 0.15, 0.25, 0.5, 1},
		}, labels),
		errors: prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + "_reconcile_error", Help: "Reconciles of an object that failed."}, labels),
	}
}

// Desc describes a series whose labels start with an object's namespace and name.
func Desc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"namespace", "name"}, labels...), nil)
}

// Gauge is a sample of a series that Desc described.
func Gauge(desc *prometheus.Desc, object client.Object, value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{object.GetNamespace(), object.GetName()}, labels...)...)
}

// EachPhase visits every phase, with 1 for the current one and 0 for the others.
func EachPhase(current v1alpha1.AnalysisPhase, visit func(phase string, value float64)) {
	for _, phase := range analysisrun.Phases() {
		if phase == cmp.Or(current, v1alpha1.AnalysisPhasePending) {
			visit(string(phase), 1)
		} else {
			visit(string(phase), 0)
		}
	}
}

// Time counts the calls of a reconciler.
func (s *Series[T]) Time(reconcile func(context.Context, T) (time.Duration, error)) func(context.Context, T) (time.Duration, error) {
	return func(ctx context.Context, object T) (time.Duration, error) {
		start, namespace, name := time.Now(), object.GetNamespace(), object.GetName()
		again, err := reconcile(ctx, object)
		if s.Each != nil {
			s.seconds.WithLabelValues(namespace, name).Observe(time.Since(start).Seconds())
			if errors := s.errors.WithLabelValues(namespace, name); err != nil && !apierrors.IsConflict(err) {
				errors.Inc()
			}
		}
		return again, err
	}
}

// Forget drops an object's series.
func (s *Series[T]) Forget(key client.ObjectKey) {
	s.seconds.DeleteLabelValues(key.Namespace, key.Name)
	s.errors.DeleteLabelValues(key.Namespace, key.Name)
}

// Describe implements prometheus.Collector.
func (s *Series[T]) Describe(descs chan<- *prometheus.Desc) {
	descs <- s.info
	descs <- s.phase
	s.seconds.Describe(descs)
	s.errors.Describe(descs)
}

// Collect implements prometheus.Collector.
func (s *Series[T]) Collect(out chan<- prometheus.Metric) {
	s.Each(func(object T) {
		out <- Gauge(s.info, object, 1, string(s.phaseOf(object)))
		EachPhase(s.phaseOf(object), func(phase string, value float64) { out <- Gauge(s.phase, object, value, phase) })
	})
	s.seconds.Collect(out)
	s.errors.Collect(out)
}
