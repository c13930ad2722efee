package decide

import (
	"errors"
	"strings"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
)

const keptPrefix = "kept: "

// Deletion says whether the task's live object may be deleted: pruned, cascaded or cleaned up, as the task is.
func (t *Task) Deletion() deletion.Verdict { return t.decide(t.Order) }

// Recreation says whether the task's live object may be deleted in order to be created anew.
func (t *Task) Recreation() deletion.Verdict {
	order := t.Order
	order.Cause = deletion.Recreate
	return t.decide(order)
}

func (t *Task) decide(order deletion.Order) deletion.Verdict {
	return t.Guards.Decide(deletion.Request{Order: order, Live: t.Live, Desired: t.Desired, Modified: t.Modified})
}

// order returns what the running sync asks for, should it come to deleting item.
func (b builder) order(item compare.Item) deletion.Order {
	order := deletion.Order{
		Cause: deletion.Recreate, Prune: b.request.Prune, Options: b.request.SyncOptions,
		Approved: approved(b.app, b.app.Status.OperationState.StartedAt.Time),
	}
	if strategy := b.request.SyncStrategy; strategy != nil {
		order.Force = (strategy.Apply != nil && strategy.Apply.Force) || (strategy.Hook != nil && strategy.Hook.Force)
	}
	if item.Hook {
		order.Cause = deletion.Hook
	} else if item.Surplus() {
		order.Cause = deletion.Prune
	}
	return order
}

// managesNamespace reports whether item has left the sources, and one of the NamespaceTasks stands in its place.
func (b builder) managesNamespace(item compare.Item) bool {
	if !item.Surplus() || b.app.Status.OperationState.SyncResult.ManagedNamespaceMetadata == nil {
		return false
	}
	ref, wanted := NamespaceRef(b.app, nil)
	return wanted && item.Key == ref.Key
}

// leftHook returns the task of clearing away a live hook that no sync is running.
func leftHook(item compare.Item) *Task {
	return &Task{Ref: item.Ref, Live: item.Live, Guards: item.Guards, Order: deletion.Order{Cause: deletion.Hook}}
}

// settle records the result of a prune or a hook that the guards rule out, and reports whether they do.
func (t *Task) settle() bool {
	if !t.isPrune() && !t.isHook() {
		return false
	}
	verdict := t.Deletion()
	switch t.Refusal = refusalIn(verdict); {
	case t.Refusal != nil:
		t.Record(v1alpha1.ResultSyncFailed, v1alpha1.OperationFailed, verdict.Reason)
	case t.isHook() || !verdict.Spared():
		return false
	case verdict.Outcome == deletion.Keep:
		t.Record(v1alpha1.ResultPruneSkipped, v1alpha1.OperationSucceeded, keptPrefix+verdict.Reason)
	default:
		t.Record(v1alpha1.ResultPruneSkipped, v1alpha1.OperationSucceeded, "ignored ("+verdict.Reason+")")
	}
	return true
}

func refusalIn(verdict deletion.Verdict) error {
	if verdict.Outcome != deletion.Refuse {
		return nil
	}
	return errors.New(verdict.Reason)
}

// wasKept reports whether a result is that of a prune which a guard has put off.
func wasKept(result v1alpha1.ResourceResult) bool {
	return result.Status == v1alpha1.ResultPruneSkipped && strings.HasPrefix(result.Message, keptPrefix)
}

func withOutcome(tasks []*Task, outcome deletion.Outcome) []*Task {
	return filter(tasks, func(t *Task) bool { return t.Deletion().Outcome == outcome })
}

// prune deletes a stage's surplus objects. Those that others may need come last, since the rest may be those others.
func (s *Sync) prune(prunes []*Task) syncStep {
	due := withOutcome(prunes, deletion.Allow)
	if unconfirmed := withOutcome(prunes, deletion.Wait); len(unconfirmed) > 0 {
		if !s.request.DryRun {
			return wait("pruning confirmation of", unconfirmed)
		}
		due = append(due, unconfirmed...)
	}
	if len(due) == 0 {
		return syncStep{Inspect: prunes[:min(len(prunes), batchSize)]}
	}
	return syncStep{Writes: writes(Prune, due[:min(len(due), batchSize)], "it has left the sources, and shows no sign of being wanted")}
}

// noteKept adds to the results of hooks why a guard keeps them from their delete policy.
func noteKept(tasks []*Task) {
	for _, task := range filter(tasks, func(t *Task) bool { return t.isHook() && t.Result != nil }) {
		if verdict := task.Deletion(); verdict.Outcome == deletion.Keep && !strings.Contains(task.Result.Message, keptPrefix) {
			task.Result.Message = strings.TrimPrefix(task.Result.Message+"; "+keptPrefix+verdict.Reason, "; ")
		}
	}
}
