package decide

// A background analysis vouches only for the time in which it has measured.

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/rollout/analysisrun"
)

// lateness is how long after it was due a measurement still counts as on time. Stored times are whole seconds.
const lateness = 2 * time.Second

// unproven reports whether the background analysis has a metric that has yet to pass.
func (p *pass) unproven() bool {
	record := p.Status.Canary.CurrentBackgroundAnalysisRunStatus
	if record == nil || record.Status == v1alpha1.AnalysisPhaseSuccessful {
		return false
	}
	run := named(p.Runs, record.Name)
	return run == nil || analysisrun.Unproven(run)
}

// A gap is a time in which a metric was due and was not measured. One that has not ended has no to.
type gap struct{ from, to time.Time }

// discountUnmeasured moves the start of a timed pause on by the gaps in it. The Paused condition's lastUpdateTime
// says up to when they have been counted, since a run keeps only its latest measurements.
func (p *pass) discountUnmeasured() {
	pause, step := p.pausedFor(v1alpha1.PauseReasonCanaryPauseStep), p.step()
	record, condition := p.Status.Canary.CurrentBackgroundAnalysisRunStatus, p.Status.Condition(v1alpha1.RolloutPaused)
	if pause == nil || record == nil || condition == nil || step == nil || step.Pause == nil || step.Pause.Duration == nil {
		return
	}
	run := named(p.Runs, record.Name)
	if run == nil && record.Status == v1alpha1.AnalysisPhaseSuccessful {
		return
	}
	counted := later(pause.StartTime.Time, condition.LastUpdateTime.Time)
	gaps := gapsOf(run)
	slices.SortFunc(gaps, func(a, b gap) int { return a.from.Compare(b.from) })
	for _, g := range gaps {
		from := later(g.from, counted)
		if g.to.IsZero() {
			p.measuredUntil = from
			return
		}
		if g.to.After(from) {
			pause.StartTime = metav1.NewTime(pause.StartTime.Add(g.to.Sub(from)).Truncate(time.Second))
			counted, condition.LastUpdateTime = g.to, metav1.NewTime(g.to)
		}
	}
}

func gapsOf(run *v1alpha1.AnalysisRun) (gaps []gap) {
	if run == nil || run.Status.StartedAt == nil {
		if run != nil && run.Status.Phase == v1alpha1.AnalysisPhaseSuccessful {
			return nil
		}
		return []gap{{}}
	}
	metrics, _ := analysisrun.Metrics(&run.Spec) // an invalid run ends in an error, which aborts the release
	gaps = []gap{{to: run.Status.StartedAt.Time}}
	for _, m := range metrics {
		if !m.DryRun {
			gaps = append(gaps, metricGaps(run, m)...)
		}
	}
	return gaps
}

func metricGaps(run *v1alpha1.AnalysisRun, m analysisrun.Metric) (gaps []gap) {
	var result v1alpha1.MetricResult
	if i := slices.IndexFunc(run.Status.MetricResults, func(r v1alpha1.MetricResult) bool { return r.Name == m.Name }); i >= 0 {
		result = run.Status.MetricResults[i]
	}
	due := run.Status.StartedAt.Add(m.InitialDelay + lateness)
	finished := slices.DeleteFunc(slices.Clone(result.Measurements), func(m v1alpha1.Measurement) bool { return m.FinishedAt == nil })
	trimmed := int(result.Count+result.Error) > len(finished)
	for i, measurement := range finished {
		if measurement.Phase == v1alpha1.AnalysisPhaseError {
			continue
		}
		// What came before the oldest measurement that is kept was counted while it was there.
		if began := cmp.Or(measurement.StartedAt, measurement.FinishedAt).Time; began.After(due) && (i > 0 || !trimmed) {
			gaps = append(gaps, gap{due, began})
		}
		due = measurement.FinishedAt.Add(m.Interval + lateness)
	}
	if !result.Phase.Completed() && !run.Status.Phase.Completed() {
		gaps = append(gaps, gap{from: due})
	}
	return gaps
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
