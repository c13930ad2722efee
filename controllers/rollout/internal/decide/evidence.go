package decide

// A background analysis vouches only for the time in which it has measured.

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
)

// unproven reports whether the background analysis has a metric that has yet to pass.
func (a *analyses) unproven() bool {
	record := a.status.Canary.CurrentBackgroundAnalysisRunStatus
	if record == nil || record.Status == v1alpha1.AnalysisPhaseSuccessful {
		return false
	}
	run := named(a.runs, record.Name)
	return run == nil || analysisrun.Unproven(run)
}

// discountUnmeasured moves the start of a timed pause on by the gaps in it. The Paused condition's lastUpdateTime
// says up to when they have been counted, since a run keeps only its latest measurements.
func (a *analyses) discountUnmeasured() {
	pause, step := a.pauses.find(v1alpha1.PauseReasonCanaryPauseStep), a.steps.current()
	record, condition := a.status.Canary.CurrentBackgroundAnalysisRunStatus, a.status.Condition(v1alpha1.RolloutPaused)
	if pause == nil || record == nil || condition == nil || step == nil || step.Pause == nil || step.Pause.Duration == nil {
		return
	}
	run := named(a.runs, record.Name)
	if run == nil && record.Status == v1alpha1.AnalysisPhaseSuccessful {
		return
	}
	gaps := analysisrun.GapsSince(slices.MaxFunc([]time.Time{pause.StartTime.Time, condition.LastUpdateTime.Time}, time.Time.Compare), run)
	if a.pauses.measuredUntil = gaps.Open; gaps.Lost > 0 {
		pause.StartTime = metav1.NewTime(pause.StartTime.Add(gaps.Lost).Truncate(time.Second))
		condition.LastUpdateTime = metav1.NewTime(gaps.Counted)
	}
}
