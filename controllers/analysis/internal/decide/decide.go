// Package decide works out an AnalysisRun's next status, and what to measure, from what has been observed and the time.
package decide

import (
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// Status is what a plan stores.
type Status = v1alpha1.AnalysisRunStatus

// Observed is all that a decision reads.
type Observed struct {
	Run  *v1alpha1.AnalysisRun
	Jobs []*batchv1.Job
	// Pods holds those of the Jobs for which WaitsForPods is true.
	Pods []corev1.Pod
	// Finished and Running hold the queries of this replica.
	Finished map[Attempt]v1alpha1.Measurement
	Running  sets.Set[Attempt]
	Tried    plan.Outcomes
	// WasQuarantined says that the status's message is left from a quarantine.
	WasQuarantined bool
}

type decision struct {
	Observed
	plan.Plan[Status]
	now     time.Time
	metrics []metric
}

// Decide changes nothing that it is given.
func Decide(o Observed, now time.Time) plan.Plan[Status] {
	d := &decision{Observed: o, now: now}
	if at, ok := expiry(o.Run.Spec.TTLStrategy, &o.Run.Status); ok {
		if d.Reached(at, now) {
			d.After(plan.Delete{Object: o.Run}, "its ttlStrategy has run out")
			return d.Plan
		}
		d.WaitFor("TimeToLive", "its ttlStrategy to run out")
	}
	d.Status = o.Run.Status.DeepCopy()
	if o.WasQuarantined {
		d.Status.Message = ""
	}
	if !d.Status.Phase.Completed() {
		d.advance()
	}
	d.cleanUpJobs()
	return d.Plan
}

func (d *decision) advance() {
	metrics, err := analysisrun.Metrics(&d.Run.Spec)
	if err != nil {
		d.conclude(v1alpha1.AnalysisPhaseError, v1alpha1.ReasonInvalidSpec+": "+err.Error())
		return
	}
	for _, m := range metrics {
		d.metrics = append(d.metrics, metric{m, d.Status})
	}
	if d.Status.StartedAt == nil {
		d.Status.StartedAt = d.stamp()
	}
	d.Status.Phase = v1alpha1.AnalysisPhaseRunning
	stopping := d.Run.Spec.Terminate
	for _, m := range d.metrics {
		if !m.completed() {
			d.collect(m)
			d.assess(m)
		}
		if result := m.result(); result != nil && !m.DryRun && analysisrun.Bad(result.Phase) {
			stopping = true
		}
	}
	open := false
	for _, m := range d.metrics {
		switch {
		case m.completed():
		case stopping:
			d.stop(m)
		default:
			open = true
			d.WaitFor("Measuring", fmt.Sprintf("the verdict of metric %q", m.Name))
			d.schedule(m)
		}
		m.trim(maxHistory / len(d.metrics))
	}
	d.summarize()
	if !open {
		d.conclude(d.verdict())
	}
}

func (d *decision) conclude(phase v1alpha1.AnalysisPhase, message string) {
	d.Status.Phase, d.Status.Message, d.Status.CompletedAt = phase, message, d.stamp()
	d.Record(analysisrun.Event("AnalysisRun", phase, "Analysis Completed. Result: "+string(phase)))
}

func (d *decision) stamp() *metav1.Time { return new(metav1.NewTime(d.now).Rfc3339Copy()) }

func expiry(ttl *v1alpha1.TTLStrategy, status *v1alpha1.AnalysisRunStatus) (time.Time, bool) {
	if ttl == nil || !status.Phase.Completed() || status.CompletedAt == nil {
		return time.Time{}, false
	}
	seconds := ttl.SecondsAfterCompletion
	if status.Phase == v1alpha1.AnalysisPhaseSuccessful && ttl.SecondsAfterSuccess != nil {
		seconds = ttl.SecondsAfterSuccess
	} else if status.Phase == v1alpha1.AnalysisPhaseFailed && ttl.SecondsAfterFailure != nil {
		seconds = ttl.SecondsAfterFailure
	}
	if seconds == nil {
		return time.Time{}, false
	}
	// The stored time is rounded down, so the TTL is sure to be over only a second later.
	return status.CompletedAt.Add(time.Duration(*seconds)*time.Second + time.Second), true
}

const (
	errorRetry = 10 * time.Second
	// minInterval is the precision of the times in a status.
	minInterval = time.Second
)

// An Attempt is one measurement of one metric. Numbers start at 1 and include the attempts that ended in an error.
type Attempt struct {
	Metric string
	Number int32
}

func (a Attempt) String() string {
	return fmt.Sprintf("measurement %d of metric %q", a.Number, a.Metric)
}

// Query starts to ask a metric's provider, in the background.
type Query struct {
	Attempt Attempt
	Metric  analysisrun.Metric
}

func (q Query) String() string { return "query " + analysisrun.ProviderType(q.Metric.Spec.Provider) }

// Awaits reports whether a run has yet to record an attempt.
func Awaits(run *v1alpha1.AnalysisRun, attempt Attempt) bool {
	m := metric{analysisrun.Metric{Name: attempt.Metric}, &run.Status}
	return run.DeletionTimestamp == nil && !run.Status.Phase.Completed() && !m.completed() && m.next() == attempt
}

// collect brings what has happened to a metric's current attempt into the status.
func (d *decision) collect(m metric) {
	if !m.inProgress() {
		measurement, ok := d.Finished[m.next()]
		if m.Spec.Provider.Job != nil {
			measurement, ok = d.jobOf(m).measurement()
		}
		if !ok {
			return
		}
		result := m.ensureResult()
		result.Measurements = append(result.Measurements, measurement)
		if measurement.Phase.Completed() {
			m.finish(measurement.Phase, measurement.Message, d.stamp())
			return
		}
	}
	if phase, message := d.followJob(m.last()); phase.Completed() {
		m.finish(phase, message, d.stamp())
	}
}

// schedule reads the time of the next attempt from the status alone, so a handover does not move it.
func (d *decision) schedule(m metric) {
	due := d.Status.StartedAt.Add(m.InitialDelay)
	switch last := m.last(); {
	case last == nil:
	case last.FinishedAt == nil:
		return
	case last.Phase == v1alpha1.AnalysisPhaseError:
		due = last.FinishedAt.Add(errorRetry)
	default:
		due = last.FinishedAt.Add(max(m.Interval, minInterval))
	}
	switch attempt := m.next(); {
	case !d.Reached(due, d.now), d.Running.Has(attempt):
	case m.Spec.Provider.Job != nil:
		d.jobOf(m).start()
	default:
		d.After(Query{attempt, m.Metric}, attempt.String()+" is due")
	}
}
