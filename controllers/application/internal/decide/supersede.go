package decide

import (
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// supersedeAfter is how long an automated sync may wait, for health or for a retry, before it gives way to a newer commit.
const supersedeAfter = time.Minute

// Superseded reports whether the running sync is automated, has had its time, and is of something older than
// what the Application has been found OutOfSync with since. The policy will then start another.
func Superseded(app *v1alpha1.Application, now time.Time) bool {
	state := app.Status.OperationState
	if state.Operation.InitiatedBy != (v1alpha1.OperationInitiator{Automated: true}) || app.Spec.AutoSync() == nil || state.SyncResult == nil {
		return false
	}
	return untilSupersedable(state, now) <= 0 && app.Status.Sync.Status == v1alpha1.OutOfSync && Current(app) && !TargetOf(app).same(LastCompared(app))
}

// untilSupersedable returns how much longer a sync keeps a newer commit waiting.
func untilSupersedable(state *v1alpha1.OperationState, now time.Time) time.Duration {
	return state.StartedAt.Add(supersedeAfter).Sub(now)
}

// giveWay terminates a sync that only waits, and keeps out a newer commit that may be the one to mend it. So it is not retried.
func (d *operation) giveWay() {
	if d.Sync != nil {
		d.edit().Status.OperationState.SyncResult.Resources = d.Sync.results()
	}
	d.terminate("a newer revision is waiting, and this sync was stuck: " + d.App.Status.OperationState.Message)
}
