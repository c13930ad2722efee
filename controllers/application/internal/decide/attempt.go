package decide

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// stamp is now as the API server will store it.
func stamp(now time.Time) *metav1.Time { return new(metav1.NewTime(now.Truncate(time.Second))) }

// beginOperation starts the operation that app requests.
func beginOperation(app *v1alpha1.Application, now time.Time) {
	app.Status.OperationState = &v1alpha1.OperationState{
		Operation: *app.Operation.DeepCopy(), Phase: v1alpha1.OperationRunning, StartedAt: *stamp(now),
	}
}

// pin fixes what the current attempt syncs, with its revisions resolved.
func pin(app *v1alpha1.Application, t Target) {
	result := &v1alpha1.SyncOperationResult{ManagedNamespaceMetadata: namespaceMetadata(app)}
	if t.Multi {
		result.Sources, result.Revisions = t.Sources, t.Revisions
	} else {
		result.Source, result.Revision = t.Sources[0], t.Revisions[0]
	}
	app.Status.OperationState.SyncResult = result
}

func namespaceMetadata(app *v1alpha1.Application) *v1alpha1.ManagedNamespaceMetadata {
	if app.Spec.SyncPolicy == nil {
		return nil
	}
	return app.Spec.SyncPolicy.ManagedNamespaceMetadata
}

// namespaceOutdated reports whether managedNamespaceMetadata has changed since the last operation.
func namespaceOutdated(app *v1alpha1.Application) bool {
	state, wanted := app.Status.OperationState, namespaceMetadata(app)
	return wanted != nil && state != nil && state.SyncResult != nil && !equality.Semantic.DeepEqual(wanted, state.SyncResult.ManagedNamespaceMetadata)
}

// endAttempt closes the current attempt. Unless a retry is to follow, that ends the operation.
func endAttempt(app *v1alpha1.Application, phase v1alpha1.OperationPhase, message string, now time.Time) {
	state := app.Status.OperationState
	state.FinishedAt = stamp(now)
	limit := state.Operation.Retry.Limit
	if phase != v1alpha1.OperationSucceeded && state.Phase == v1alpha1.OperationRunning && (limit < 0 || state.RetryCount < limit) {
		state.RetryCount++
		at, err := retryAt(state)
		if err == nil {
			state.Message = fmt.Sprintf("%s. Retrying attempt #%d at %s.", message, state.RetryCount, at.UTC().Format(time.RFC3339))
			return
		}
		state.RetryCount--
		message = fmt.Sprintf("%s (cannot retry: %v)", message, err)
	}
	if state.RetryCount > 0 && phase != v1alpha1.OperationSucceeded {
		message = fmt.Sprintf("%s (retried %d times).", message, state.RetryCount)
	}
	state.Phase, state.Message = phase, message
	// A request that was written over the running one is a new one.
	if app.Operation != nil && equality.Semantic.DeepEqual(*app.Operation, state.Operation) {
		app.Operation = nil
	}
	if request := state.Operation.Sync; phase == v1alpha1.OperationSucceeded && !request.DryRun && len(request.Resources) == 0 && !repeats(&state.Operation) {
		addHistory(app)
	}
}

func addHistory(app *v1alpha1.Application) {
	state, history := app.Status.OperationState, app.Status.History
	entry := v1alpha1.RevisionHistory{
		Revision: state.SyncResult.Revision, Revisions: state.SyncResult.Revisions,
		Source: state.SyncResult.Source, Sources: state.SyncResult.Sources,
		DeployStartedAt: new(state.StartedAt), DeployedAt: *state.FinishedAt, InitiatedBy: state.Operation.InitiatedBy,
	}
	if len(history) > 0 {
		entry.ID = history[len(history)-1].ID + 1
	}
	history = append(history, entry)
	keep := min(max(ptr.Deref(app.Spec.RevisionHistoryLimit, 10), 0), int64(len(history)))
	app.Status.History = history[int64(len(history))-keep:]
}

// retryAt returns when an operation that is waiting for a retry goes on.
func retryAt(state *v1alpha1.OperationState) (time.Time, error) {
	backoff := ptr.Deref(state.Operation.Retry.Backoff, v1alpha1.Backoff{})
	first, err := parseDuration(cmp.Or(backoff.Duration, "5s"))
	if err != nil {
		return time.Time{}, err
	}
	longest, err := parseDuration(cmp.Or(backoff.MaxDuration, "3m"))
	if err != nil {
		return time.Time{}, err
	}
	delay := grow(first, max(ptr.Deref(backoff.Factor, 2), 1), state.RetryCount, longest)
	// Stored times are whole seconds. Without a floor, endless retries could spin.
	return state.FinishedAt.Add(max(delay, time.Second)), nil
}

func grow(first time.Duration, factor, steps int64, limit time.Duration) time.Duration {
	if grown := float64(first) * math.Pow(float64(factor), float64(steps)); grown < float64(limit) {
		return time.Duration(grown)
	}
	return limit
}

func parseDuration(text string) (time.Duration, error) {
	if seconds, err := strconv.ParseInt(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, nil
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("retry.backoff: %q is not a duration", text)
	}
	return d, nil
}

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
