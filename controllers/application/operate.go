package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/act"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/alarm"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/shard"
)

// soon has a reconcile go on behind whatever else is in the queue.
const soon = time.Millisecond

// errSuperseded means that someone has replaced the operation that a visit was working on.
var errSuperseded = errors.New("the operation has changed")

func (r *reconciler) operate(ctx context.Context, app *v1alpha1.Application) (again time.Duration, err error) {
	idle := !argocd.Busy(app)
	if !r.opts.serves(app) || (idle && !slices.Contains(app.Finalizers, operation.FinalizerHooks)) {
		// Someone else may have ended the operation between two of its steps.
		if m := r.memories.find(client.ObjectKeyFromObject(app)); m != nil {
			m.step.end()
		}
		return 0, nil
	}
	m := r.memories.of(app, r.clusters)
	if wait := m.operation.pace.wait(); wait > 0 {
		return wait, nil
	}
	m.step.begin()
	inLine := false
	defer func() {
		// One that is in line for its destination has changed nothing.
		if again != soon && !inLine {
			m.step.end()
			r.refreshes.Enqueue(client.ObjectKeyFromObject(app))
		}
	}()
	v, err := r.visit(ctx, app, m)
	if err != nil {
		return 0, err
	}
	defer v.close()
	if v.pausedBy() != "" {
		return 0, nil
	}
	ctx = m.counts.requests.Count(ctx)
	switch {
	case argocd.Running(app) || (app.Operation != nil && app.DeletionTimestamp == nil):
		again, err = v.operate(ctx)
	case idle || slices.Contains(app.Finalizers, operation.FinalizerHooks):
		v.app.Finalizers = without(app.Finalizers, func(name string) bool { return name == operation.FinalizerHooks })
		err = client.IgnoreNotFound(v.save(ctx))
	default:
		again, err = v.remove(ctx)
	}
	if inLine = errors.Is(err, live.ErrBusy); pending(err) || errors.Is(err, errSuperseded) {
		return patience(err), nil
	}
	return again, err
}

// operate takes the operation as far as it can go without waiting.
func (v *visit) operate(ctx context.Context) (time.Duration, error) {
	now := time.Now()
	if !argocd.Running(v.app) {
		if awaitsComparison(v.app) {
			return recheck, nil
		}
		if wait := v.untilNextSecond(now); wait > 0 {
			return wait, nil
		}
		return soon, v.begin(ctx, now)
	}
	state := v.app.Status.OperationState
	if reason := v.reasonToStop(now); reason != "" && state.Phase != v1alpha1.OperationTerminating {
		state.Phase, state.Message = v1alpha1.OperationTerminating, terminating+reason
		return soon, v.save(ctx)
	}
	if state.Phase == v1alpha1.OperationTerminating {
		message := "Operation terminated"
		if reason, ours := strings.CutPrefix(state.Message, terminating); ours {
			message += ": " + reason
		}
		return 0, v.abandon(ctx, v1alpha1.OperationFailed, message)
	}
	again, err := v.attempt(ctx, now)
	if timeout := v.opts.SyncTimeout; timeout > 0 && argocd.Running(v.app) {
		alarm.Within(&again, max(time.Until(state.StartedAt.Add(timeout)), soon))
	}
	return again, err
}

const terminating = "terminating: "

func (v *visit) reasonToStop(now time.Time) string {
	switch timeout := v.opts.SyncTimeout; {
	case v.app.DeletionTimestamp != nil:
		return "the Application is being deleted"
	case v.app.Operation == nil:
		return "the request was removed"
	case operation.Withdrawn(v.app):
		return "automated sync was turned off"
	case v.moved() != "":
		return v.moved()
	case timeout > 0 && !now.Before(v.app.Status.OperationState.StartedAt.Add(timeout)):
		return fmt.Sprintf("it has reached the sync timeout of %s", timeout)
	}
	return ""
}

// untilNextSecond holds back the syncs of an ApplicationSet's progressive rollout. Its controller compares whole
// seconds, and asks again unless a sync has started later than it was asked for.
func (v *visit) untilNextSecond(now time.Time) time.Duration {
	m := &v.memory.operation
	if !operation.ByApplicationSet(v.app.Operation) {
		return 0
	}
	if m.askedAt.IsZero() {
		m.askedAt = now
	}
	return m.askedAt.Truncate(time.Second).Add(time.Second).Sub(now)
}

func (v *visit) begin(ctx context.Context, now time.Time) error {
	v.noteDestination()
	operation.LimitRepeat(v.app, report.Revisions(v.app))
	operation.Begin(v.app, now)
	if err := v.save(ctx); err != nil {
		return err
	}
	v.memory.operation = operationMemory{}
	v.memory.view.Expire()
	message := "Initiated sync"
	if user := v.app.Status.OperationState.Operation.InitiatedBy.Username; user != "" {
		message = user + " initiated sync"
	}
	v.events.Normal(ctx, v.app, "OperationStarted", message)
	return nil
}

// attempt sorts the outcomes of a sync's step: wait, try the step again, or end the attempt with an error.
func (v *visit) attempt(ctx context.Context, now time.Time) (time.Duration, error) {
	if state := v.app.Status.OperationState; state.FinishedAt != nil {
		if at, err := operation.RetryAt(state); err == nil && at.After(now) {
			if v.superseded(ctx, now) {
				return v.giveWay(ctx)
			}
			again := at.Sub(now)
			if left := operation.UntilSupersedable(state, now); left > 0 {
				alarm.Within(&again, left)
			}
			return again, nil
		}
		state.FinishedAt, state.SyncResult = nil, nil
		v.memory.view.Expire()
		return soon, v.save(ctx)
	}
	if v.memory.operation.attempt != decide.Attempt(v.app) {
		v.memory.operation = firstSight(v.app, now)
	}
	again, err := v.sync(ctx)
	if err == nil || pending(err) || shard.Interrupted(ctx, err) || apierrors.IsConflict(err) || errors.Is(err, errSuperseded) {
		return again, err
	}
	if errors.Is(err, errTooLarge) {
		v.adopt(v.stored)
	}
	// Once a sync may have run a hook, a retry would run it again: so it sits out whatever may pass.
	if final(err) || v.app.Status.OperationState.SyncResult == nil && !act.Passing(err) {
		return 0, v.abandon(ctx, v1alpha1.OperationError, describeError(err))
	}
	return recheck, v.record(ctx, func(app *v1alpha1.Application) { setMessage(app, "waiting: "+err.Error()) })
}

// firstSight takes what an earlier owner has written for just written, since its timers are lost.
func firstSight(app *v1alpha1.Application, now time.Time) operationMemory {
	m := operationMemory{attempt: decide.Attempt(app), seenAt: now}
	if result := app.Status.OperationState.SyncResult; result != nil && len(result.Resources) > 0 {
		m.appliedAt, m.redefinedAt = now, now
	}
	return m
}

func describeError(err error) string {
	switch {
	case errors.As(err, &invalidError{}):
		return fmt.Sprintf("%s: %v", v1alpha1.ConditionInvalidSpecError, err)
	case errors.As(err, &renderError{}), errors.Is(err, live.ErrUnreachable):
		return fmt.Sprintf("%s: %v", v1alpha1.ConditionComparisonError, err)
	}
	return err.Error()
}

func setMessage(app *v1alpha1.Application, message string) {
	if state := app.Status.OperationState; state.Phase == v1alpha1.OperationRunning {
		state.Message = message
	}
}

// record stores a change to the running attempt. The refresh queue and users write the Application too, and
// results must not be lost to that: after a conflict, change is made again to a live read.
func (v *visit) record(ctx context.Context, change func(*v1alpha1.Application)) error {
	const tries = 5
	attempt := decide.Attempt(v.app)
	for try := 1; ; try++ {
		change(v.app)
		err := v.save(ctx)
		if !apierrors.IsConflict(err) || try == tries {
			return err
		}
		fresh := &v1alpha1.Application{}
		if err := v.client.Get(ctx, client.ObjectKeyFromObject(v.app), fresh); err != nil {
			return err
		}
		pinned := v.stored.Status.OperationState.SyncResult != nil
		if !v.opts.serves(fresh) || !argocd.Running(fresh) || decide.Attempt(fresh) != attempt || (fresh.Status.OperationState.SyncResult != nil) != pinned {
			return errSuperseded
		}
		v.adopt(fresh)
	}
}
