package rollout

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/events"
)

// metrics exports the series of Argo Rollouts, under its names. Those of one Rollout are made at each scrape, and only
// by the replica that holds it.
type metrics struct {
	perObject bool
	each      func(func(*v1alpha1.Rollout))
	phases    []*dto.LabelPair

	info, phase, available, unavailable, desired, updated *prometheus.Desc
	eventCount, reconcileTime, reconcileErrors            *prometheus.Desc
	total, progressing, paused                            *prometheus.HistogramVec

	mu      sync.Mutex
	tallies map[client.ObjectKey]*tally
}

// tally is what has happened to one Rollout on this replica.
type tally struct {
	reconciles, errors uint64
	seconds            float64
	within             [5]uint64
	events             map[eventKind]uint64
}

type eventKind struct {
	reason  string
	warning bool
}

func reconcileBuckets() [5]float64 { return [5]float64{0.01, 0.15, 0.25, 0.5, 1} }

func newMetrics(perObject bool) *metrics {
	object := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, append([]string{"namespace", "name"}, labels...), nil)
	}
	release := func(name, help string, buckets ...float64) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"status"})
	}
	var phases []*dto.LabelPair
	for _, phase := range []string{"Abort", "Completed", "Error", "Paused", "Progressing", "Timeout"} {
		phases = append(phases, label("phase", phase))
	}
	return &metrics{
		perObject: perObject, phases: phases, tallies: map[client.ObjectKey]*tally{},
		info:            object("rollout_info", "A Rollout's strategy, router and phase.", "strategy", "traffic_router", "phase"),
		phase:           object("rollout_phase", "1 for the phase that a Rollout is in.", "strategy", "phase"),
		available:       object("rollout_info_replicas_available", "Pods that are available."),
		unavailable:     object("rollout_info_replicas_unavailable", "Pods that are not available."),
		desired:         object("rollout_info_replicas_desired", "Pods that the spec asks for."),
		updated:         object("rollout_info_replicas_updated", "Pods of the current revision."),
		eventCount:      object("rollout_events_total", "Events recorded for a Rollout.", "type", "reason"),
		reconcileTime:   object("rollout_reconcile", "Seconds that a Rollout's reconciles took."),
		reconcileErrors: object("rollout_reconcile_error", "Reconciles of a Rollout that failed."),
		total: release("rollout_duration_seconds", "Length of releases, by how they ended.",
			30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400, 28800),
		progressing: release("rollout_progression_duration_seconds", "Length of releases without their waits for a person.",
			30, 60, 120, 300, 600, 900, 1800, 3600),
		paused: release("rollout_manual_pause_duration_seconds", "Time for which releases waited for a person.",
			0, 60, 300, 600, 1800, 3600, 7200, 14400, 28800),
	}
}

func (m *metrics) finished(releases []v1alpha1.RolloutDurationStatus) {
	for _, d := range releases {
		how, total := string(*d.CompletionStatus), d.FinishedAt.Sub(d.RolloutStartedAt.Time).Seconds()
		paused := float64(ptr.Deref(d.TotalManualPauseDurationSeconds, 0))
		m.total.WithLabelValues(how).Observe(total)
		m.progressing.WithLabelValues(how).Observe(total - paused)
		m.paused.WithLabelValues(how).Observe(paused)
	}
}

func (m *metrics) reconciled(key client.ObjectKey, took time.Duration, failed bool) {
	m.count(key, func(t *tally) {
		t.reconciles++
		t.seconds += took.Seconds()
		for i, bound := range reconcileBuckets() {
			if took.Seconds() <= bound {
				t.within[i]++
			}
		}
		if failed {
			t.errors++
		}
	})
}

func (m *metrics) told(key client.ObjectKey, told []events.Event) {
	m.count(key, func(t *tally) {
		for _, event := range told {
			if t.events == nil {
				t.events = map[eventKind]uint64{}
			}
			t.events[eventKind{event.Reason, event.Warning}]++
		}
	})
}

func (m *metrics) count(key client.ObjectKey, update func(*tally)) {
	if !m.perObject {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tallies[key] == nil {
		m.tallies[key] = &tally{}
	}
	update(m.tallies[key])
}

func (m *metrics) forget(key client.ObjectKey) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.tallies, key)
}

func (m *metrics) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		m.info, m.phase, m.available, m.unavailable, m.desired, m.updated, m.eventCount, m.reconcileTime, m.reconcileErrors,
	} {
		descs <- desc
	}
	m.total.Describe(descs)
	m.progressing.Describe(descs)
	m.paused.Describe(descs)
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	m.total.Collect(out)
	m.progressing.Collect(out)
	m.paused.Collect(out)
	if !m.perObject {
		return
	}
	var all []*v1alpha1.Rollout
	m.each(func(ro *v1alpha1.Rollout) { all = append(all, ro) })
	// The registry sorts every series by its labels, which is quick if they come in that order.
	slices.SortFunc(all, func(a, b *v1alpha1.Rollout) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	})
	for _, ro := range all {
		m.collectState(out, ro)
		m.collectTally(out, client.ObjectKeyFromObject(ro))
	}
}

func (m *metrics) collectState(out chan<- prometheus.Metric, ro *v1alpha1.Rollout) {
	kind, router := strategyLabels(ro.Spec.Strategy)
	name, namespace, strategy := label("name", ro.Name), label("namespace", ro.Namespace), label("strategy", kind)
	phase := phaseLabel(&ro.Status)
	out <- newSample(m.info, 1, name, namespace, label("phase", phase), strategy, label("traffic_router", router))
	out <- newSample(m.available, ro.Status.AvailableReplicas, name, namespace)
	out <- newSample(m.unavailable, ro.Status.Replicas-ro.Status.AvailableReplicas, name, namespace)
	out <- newSample(m.desired, ptr.Deref(ro.Spec.Replicas, 1), name, namespace)
	out <- newSample(m.updated, ro.Status.UpdatedReplicas, name, namespace)
	for _, candidate := range m.phases {
		var value int32
		if candidate.GetValue() == phase {
			value = 1
		}
		out <- newSample(m.phase, value, name, namespace, candidate, strategy)
	}
}

func (m *metrics) collectTally(out chan<- prometheus.Metric, key client.ObjectKey) {
	m.mu.Lock()
	t := ptr.Deref(m.tallies[key], tally{})
	t.events = maps.Clone(t.events)
	m.mu.Unlock()

	buckets := map[float64]uint64{}
	for i, bound := range reconcileBuckets() {
		buckets[bound] = t.within[i]
	}
	out <- prometheus.MustNewConstHistogram(m.reconcileTime, t.reconciles, t.seconds, buckets, key.Namespace, key.Name)
	out <- prometheus.MustNewConstMetric(m.reconcileErrors, prometheus.CounterValue, float64(t.errors), key.Namespace, key.Name)
	for kind, n := range t.events {
		eventType := corev1.EventTypeNormal
		if kind.warning {
			eventType = corev1.EventTypeWarning
		}
		out <- prometheus.MustNewConstMetric(m.eventCount, prometheus.CounterValue, float64(n), key.Namespace, key.Name, eventType, kind.reason)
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
