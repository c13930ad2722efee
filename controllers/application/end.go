package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/act"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/shard"
)

// end closes the attempt. results may be nil, to keep those that are stored.
func (v *visit) end(ctx context.Context, phase v1alpha1.OperationPhase, message string, results []v1alpha1.ResourceResult) error {
	was := v.stored.Status.OperationState.Phase
	err := v.record(ctx, func(app *v1alpha1.Application) {
		state := app.Status.OperationState
		if results != nil {
			state.SyncResult.Resources = slices.Clone(results)
		}
		// A termination that has arrived meanwhile stands, and is the next step.
		if state.Phase == was {
			operation.End(app, phase, message, time.Now())
			repeatAfterMove(app)
			v.assessAfter(ctx)
		}
	})
	if err != nil || argocd.Running(v.app) {
		return err
	}
	state := v.app.Status.OperationState
	v.memory.counts.synced(state)
	v.events.Record(ctx, v.app, completion(v.app))
	return nil
}

// assessAfter puts the comparison that follows every operation into the write that ends it, if it can be had at
// once. Otherwise the refresh queue makes it.
func (v *visit) assessAfter(ctx context.Context) {
	state := v.app.Status.OperationState
	if state.Phase != v1alpha1.OperationSucceeded || !report.Current(v.app) || v.app.Status.Sync.Status == v1alpha1.SyncUnknown {
		return
	}
	v.memory.mu.Lock()
	d := demand{since: v.memory.freshness.since}
	v.memory.mu.Unlock()
	rendered, err := v.renderLatest(ctx, d)
	if err != nil {
		return
	}
	if c, err := v.compare(ctx, operation.Latest(v.app), rendered); err == nil && len(c.Unreadable.Kinds) == 0 {
		report.Compared(v.app, c, time.Now())
		report.Condition(v.app, v1alpha1.ConditionSyncError, "", time.Now())
		v.app.Status.ReconciledAt = state.FinishedAt
	}
}

func completion(app *v1alpha1.Application) events.Event {
	state, what := app.Status.OperationState, "Sync operation"
	if request := state.Operation.Sync; request != nil && len(request.Resources) > 0 {
		what = "Partial sync operation"
	}
	if state.SyncResult != nil {
		what += " to " + strings.Join(operation.TargetOf(app).Revisions, ", ")
	}
	if state.Phase == v1alpha1.OperationSucceeded {
		return events.Event{Reason: "OperationCompleted", Message: what + " succeeded"}
	}
	return events.Event{Warning: true, Reason: "OperationCompleted", Message: what + " failed: " + state.Message}
}

// abandon ends the attempt early, and stops its hooks. It needs no manifests, so a dead repository cannot hinder it.
func (v *visit) abandon(ctx context.Context, phase v1alpha1.OperationPhase, message string) error {
	result := v.app.Status.OperationState.SyncResult
	if result == nil || !slices.Contains(v.app.Finalizers, operation.FinalizerHooks) && !slices.ContainsFunc(result.Resources, isHook) {
		return v.end(ctx, phase, message, nil)
	}
	results, err := v.stopHooks(ctx, result.Resources)
	if pending(err) || shard.Interrupted(ctx, err) || apierrors.IsConflict(err) {
		return err
	}
	if err != nil {
		phase, message = v1alpha1.OperationError, fmt.Sprintf("%s; its hooks could not be stopped: %v", message, err)
	}
	return v.end(ctx, phase, message, results)
}

func isHook(r v1alpha1.ResourceResult) bool { return r.HookType != "" }

func (v *visit) stopHooks(ctx context.Context, results []v1alpha1.ResourceResult) ([]v1alpha1.ResourceResult, error) {
	if v.invalid != nil {
		return nil, v.invalid
	}
	if v.session == nil {
		subject, err := v.locateOperation()
		if subject == nil {
			return nil, err
		}
		if err := v.open(subject, live.Operations); err != nil {
			return nil, err
		}
	}
	owned, err := v.owned(ctx)
	if err != nil {
		return nil, err
	}
	actor, err := act.New(v.subject, v.session)
	if err != nil {
		return nil, err
	}
	results, todo := decide.Abandon(results, owned.Items, v.health.Assess)
	for _, action := range todo {
		err = errors.Join(err, actor.Do(ctx, []decide.Action{action}))
	}
	return results, err
}
