package operation

import (
	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// ByApplicationSet reports whether op is a step of an ApplicationSet's progressive sync.
func ByApplicationSet(op *v1alpha1.Operation) bool {
	return op.InitiatedBy.Username == "applicationset-controller"
}

// LimitRepeat keeps the hooks from running twice. An ApplicationSet asks for a sync once more when it sees it end.
// That request is not dropped, since the ApplicationSet may be waiting for a later start, but applies only what differs.
// compared are the revisions in app's status, which that controller goes by.
func LimitRepeat(app *v1alpha1.Application, compared []string) {
	last, request := app.Status.OperationState, app.Operation.Sync
	if last == nil || request == nil || last.Phase != v1alpha1.OperationSucceeded || !ByApplicationSet(app.Operation) || !ByApplicationSet(&last.Operation) {
		return
	}
	current := Latest(app)
	current.Revisions = compared
	from, _ := Destination(last)
	to, _ := Destination(&v1alpha1.OperationState{Operation: *app.Operation})
	if from != to || !TargetOf(app).same(current) {
		return
	}
	// Without hooks it must never be the one to bring in a new revision.
	current.ask(request)
	app.Operation.Retry.Refresh = false
	request.SyncStrategy = &v1alpha1.SyncStrategy{Apply: &v1alpha1.SyncStrategyOptions{}}
	request.SyncOptions = append([]string{"ApplyOutOfSyncOnly=true"}, request.SyncOptions...)
}

// repeats reports whether LimitRepeat has changed op. An ApplicationSet names no strategy itself.
func repeats(op *v1alpha1.Operation) bool { return ByApplicationSet(op) && op.Sync.SyncStrategy != nil }
