package operation

import (
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// patience is how long an automated sync may wait, for health or for a retry, before it gives way to a newer commit.
const patience = time.Minute

// Superseded reports whether the running sync is automated, has had its time, and is of something older than
// compared, with which the Application has been found OutOfSync since. The policy will then start another.
func Superseded(app *v1alpha1.Application, compared Target, now time.Time) bool {
	state := app.Status.OperationState
	if state.Operation.InitiatedBy != (v1alpha1.OperationInitiator{Automated: true}) || app.Spec.AutoSync() == nil || state.SyncResult == nil {
		return false
	}
	return app.Status.Sync.Status == v1alpha1.OutOfSync && !TargetOf(app).same(compared) && UntilSupersedable(state, now) <= 0
}

// UntilSupersedable returns how much longer a sync keeps a newer commit waiting.
func UntilSupersedable(state *v1alpha1.OperationState, now time.Time) time.Duration {
	return state.StartedAt.Add(patience).Sub(now)
}
