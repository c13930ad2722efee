package decide

import (
	"strings"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// CompareAfter has App, whose operation has ended, compared before it is stored.
type CompareAfter struct{ App *v1alpha1.Application }

func (CompareAfter) String() string { return "compare with the sources" }

// end closes the attempt. results may be nil, to keep those that are stored.
func (d *operation) end(phase v1alpha1.OperationPhase, message string, results []v1alpha1.ResourceResult) {
	app := d.edit()
	state := app.Status.OperationState
	if results != nil {
		state.SyncResult.Resources = results
	}
	endAttempt(app, phase, message, d.now)
	repeatAfterMove(app)
	// The comparison that follows every operation goes into the write that ends it, if it can be had at once. Otherwise
	// the refresh queue makes it.
	switch {
	case state.Phase != v1alpha1.OperationSucceeded || !statusKnown(app):
	case !d.ComparedAfter:
		d.Status = nil
		d.try(CompareAfter{app}, "the sync has succeeded", false)
		return
	case d.Comparison != nil:
		setCompared(app, d.Comparison, d.now)
		setCondition(app, v1alpha1.ConditionSyncError, "", d.now)
		app.Status.ReconciledAt = state.FinishedAt
	}
	if argocd.Running(app) {
		d.After(Stored("end the attempt, to be retried"), plan.Shorten(message, longMessage))
		d.WaitFor(waitForRetry())
	} else {
		d.Add(plan.Action{Change: EndOperation{state.Phase}, Reason: plan.Shorten(state.Message, longMessage), Event: completion(app)})
	}
	d.removeHooksFinalizer()
}

func completion(app *v1alpha1.Application) plan.Event {
	state, what := app.Status.OperationState, "Sync operation"
	if request := state.Operation.Sync; request != nil && len(request.Resources) > 0 {
		what = "Partial sync operation"
	}
	if state.SyncResult != nil {
		what += " to " + strings.Join(TargetOf(app).Revisions, ", ")
	}
	if state.Phase == v1alpha1.OperationSucceeded {
		return plan.Event{Reason: "OperationCompleted", Message: what + " succeeded"}
	}
	return plan.Event{Warning: true, Reason: "OperationCompleted", Message: what + " failed: " + state.Message}
}
