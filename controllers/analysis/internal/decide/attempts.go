package decide

import (
	"fmt"
	"time"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
)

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
