package analysisrun

import (
	"slices"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// Worse reports whether a is worse than b.
func Worse(a, b v1alpha1.AnalysisPhase) bool {
	bestFirst := []v1alpha1.AnalysisPhase{
		v1alpha1.AnalysisPhaseSuccessful, v1alpha1.AnalysisPhaseRunning, v1alpha1.AnalysisPhasePending,
		v1alpha1.AnalysisPhaseInconclusive, v1alpha1.AnalysisPhaseError, v1alpha1.AnalysisPhaseFailed,
	}
	return slices.Index(bestFirst, a) > slices.Index(bestFirst, b)
}

// Bad reports a verdict other than success.
func Bad(phase v1alpha1.AnalysisPhase) bool {
	return phase.Completed() && phase != v1alpha1.AnalysisPhaseSuccessful
}

// Event says that a subject, such as "Metric", has reached a phase.
func Event(subject string, phase v1alpha1.AnalysisPhase, message string) plan.Event {
	return plan.Event{Warning: Bad(phase), Reason: subject + string(phase), Message: message}
}
