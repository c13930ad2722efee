package rollout

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/metrics"
)

// collector exports the Rollouts that this replica holds, and the releases that it has seen end.
type collector struct {
	prometheus.Collector
	each                       func(func(*v1alpha1.Rollout))
	releases                   metrics.Set
	total, progressing, paused *prometheus.HistogramVec
	// reconciles is nil if the series of single Rollouts are turned off.
	reconciles *metrics.Reconciles

	mu     sync.Mutex
	events map[client.ObjectKey]map[eventKind]uint64
}

type eventKind struct {
	reason  string
	warning bool
}

func newMetrics(perObject bool) *collector {
	m := &collector{
		reconciles: metrics.NewReconciles(metrics.RolloutReconcile, metrics.RolloutReconcileErrors, perObject),
		events:     map[client.ObjectKey]map[eventKind]uint64{},
	}
	m.total = metrics.RolloutDuration.Histogram(&m.releases)
	m.progressing = metrics.RolloutProgression.Histogram(&m.releases)
	m.paused = metrics.RolloutManualPause.Histogram(&m.releases)
	m.Collector = metrics.NewCollector(m.collect)
	return m
}

func (m *collector) finished(releases []v1alpha1.RolloutDurationStatus) {
	for _, d := range releases {
		how, total := string(*d.CompletionStatus), d.FinishedAt.Sub(d.RolloutStartedAt.Time).Seconds()
		paused := float64(ptr.Deref(d.TotalManualPauseDurationSeconds, 0))
		m.total.WithLabelValues(how).Observe(total)
		m.progressing.WithLabelValues(how).Observe(total - paused)
		m.paused.WithLabelValues(how).Observe(paused)
	}
}

func (m *collector) told(key client.ObjectKey, told []plan.Event) {
	if m.reconciles == nil || len(told) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.events[key] == nil {
		m.events[key] = map[eventKind]uint64{}
	}
	for _, event := range told {
		m.events[key][eventKind{event.Reason, event.Warning}]++
	}
}

func (m *collector) forget(key client.ObjectKey) {
	m.reconciles.Forget(key)
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.events, key)
}

func (m *collector) collect(out metrics.Samples) {
	out.Include(&m.releases)
	if m.reconciles == nil {
		return
	}
	var all []*v1alpha1.Rollout
	m.each(func(ro *v1alpha1.Rollout) { all = append(all, ro) })
	// The registry sorts every series by its labels, which is quick if they come in that order.
	slices.SortFunc(all, func(a, b *v1alpha1.Rollout) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	})
	for _, ro := range all {
		of := out.Of(ro.Namespace, ro.Name)
		collectState(of, ro)
		m.collectEvents(of, client.ObjectKeyFromObject(ro))
		m.reconciles.Collect(out, ro)
	}
}

func collectState(of metrics.Samples, ro *v1alpha1.Rollout) {
	strategy, router := strategyLabels(ro.Spec.Strategy)
	phase := phaseLabel(&ro.Status)
	of.Add(metrics.RolloutInfo, 1, strategy, router, phase)
	of.AddPhase(metrics.RolloutPhase, phase, strategy)
	of.Add(metrics.RolloutAvailable, float64(ro.Status.AvailableReplicas))
	of.Add(metrics.RolloutUnavailable, float64(ro.Status.Replicas-ro.Status.AvailableReplicas))
	of.Add(metrics.RolloutDesired, float64(ptr.Deref(ro.Spec.Replicas, 1)))
	of.Add(metrics.RolloutUpdated, float64(ro.Status.UpdatedReplicas))
}

func (m *collector) collectEvents(of metrics.Samples, key client.ObjectKey) {
	m.mu.Lock()
	counts := maps.Clone(m.events[key])
	m.mu.Unlock()
	for kind, n := range counts {
		eventType := corev1.EventTypeNormal
		if kind.warning {
			eventType = corev1.EventTypeWarning
		}
		of.Add(metrics.RolloutEvents, float64(n), eventType, kind.reason)
	}
}

func strategyLabels(s v1alpha1.RolloutStrategy) (strategy, router string) {
	switch {
	case s.BlueGreen != nil:
		return "blueGreen", ""
	case s.Canary == nil:
		return "none", ""
	}
	switch routing := ptr.Deref(s.Canary.TrafficRouting, v1alpha1.RolloutTrafficRouting{}); {
	case routing.Nginx != nil:
		router = "Nginx"
	case routing.Istio != nil:
		router = "Istio"
	case routing.ALB != nil:
		router = "ALB"
	}
	return "canary", router
}

// phaseLabel is finer than status.phase, and is what existing alert rules match.
func phaseLabel(status *v1alpha1.RolloutStatus) string {
	if status.Condition(v1alpha1.RolloutInvalidSpec) != nil {
		return "InvalidSpec"
	}
	switch ptr.Deref(status.Condition(v1alpha1.RolloutProgressing), v1alpha1.RolloutCondition{}).Reason {
	case v1alpha1.ReasonNewReplicaSetAvailable:
		return "Completed"
	case v1alpha1.ReasonRolloutPaused:
		return "Paused"
	case v1alpha1.ReasonProgressDeadlineExceeded:
		return "Timeout"
	case v1alpha1.ReasonReplicaSetCreateError:
		return "Error"
	case v1alpha1.ReasonRolloutAborted:
		return "Abort"
	}
	return "Progressing"
}
