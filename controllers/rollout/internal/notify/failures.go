package notify

import (
	"slices"
	"strconv"
	"time"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/events"
)

// recent is how long a failure is news. A later subscription, or a takeover, does not bring up older ones.
const recent = 15 * time.Minute

// failures reads a release's recent failures from the objects. Their Events are told only by the replica that stores
// them, which may lose the Rollout before it has stored their messages.
func failures(ro *v1alpha1.Rollout, runs []*v1alpha1.AnalysisRun, now time.Time) (found []occasion) {
	for _, run := range runs {
		phase, at := run.Status.Phase, run.Status.CompletedAt
		if (phase == v1alpha1.AnalysisPhaseFailed || phase == v1alpha1.AnalysisPhaseError) && at != nil && now.Sub(at.Time) < recent {
			found = append(found, occasion{Event: analysisrun.Event("AnalysisRun", phase, run.Status.Message), key: string(run.UID)})
		}
	}
	if at := ro.Status.AbortedAt; ro.Status.Abort && at != nil && now.Sub(at.Time) < recent {
		found = append(found, occasion{
			Event: events.Event{Warning: true, Reason: v1alpha1.ReasonRolloutAborted, Message: ro.Status.Message},
			key:   ro.Status.CurrentPodHash + "/" + strconv.FormatInt(at.Unix(), 10),
		})
	}
	return found
}

// withFailures leaves out the Events that tell of the failures, and adds those.
func withFailures(told, failures []occasion) (all []occasion) {
	for _, event := range told {
		if !slices.ContainsFunc(failures, func(f occasion) bool { return f.Reason == event.Reason }) {
			all = append(all, event)
		}
	}
	return append(all, failures...)
}
