package decide

import (
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// byApplicationSet reports whether op is a step of an ApplicationSet's progressive sync.
func byApplicationSet(op *v1alpha1.Operation) bool {
	return op.InitiatedBy.Username == "applicationset-controller"
}

// untilNextSecond holds back the syncs of an ApplicationSet's progressive rollout. Its controller compares whole
// seconds, and asks again unless a sync has started later than it was asked for.
func untilNextSecond(op *v1alpha1.Operation, askedAt, now time.Time) time.Duration {
	if !byApplicationSet(op) {
		return 0
	}
	return askedAt.Truncate(time.Second).Add(time.Second).Sub(now)
}

// limitRepeat keeps the hooks from running twice. An ApplicationSet asks for a sync once more when it sees it end.
// That request is not dropped, since the ApplicationSet may be waiting for a later start, but applies only what differs.
func limitRepeat(app *v1alpha1.Application) {
	last, request := app.Status.OperationState, app.Operation.Sync
	if last == nil || request == nil || last.Phase != v1alpha1.OperationSucceeded || !byApplicationSet(app.Operation) || !byApplicationSet(&last.Operation) {
		return
	}
	current := LastCompared(app) // That controller goes by the status.
	from, _ := destinationOf(last)
	to, _ := destinationOf(&v1alpha1.OperationState{Operation: *app.Operation})
	if from != to || !TargetOf(app).same(current) {
		return
	}
	// Without hooks it must never be the one to bring in a new revision.
	current.ask(request)
	app.Operation.Retry.Refresh = false
	request.SyncStrategy = &v1alpha1.SyncStrategy{Apply: &v1alpha1.SyncStrategyOptions{}}
	request.SyncOptions = append([]string{"ApplyOutOfSyncOnly=true"}, request.SyncOptions...)
}

// repeats reports whether limitRepeat has changed op. An ApplicationSet names no strategy itself.
func repeats(op *v1alpha1.Operation) bool { return byApplicationSet(op) && op.Sync.SyncStrategy != nil }
