package decide

// A ReplicaSet that cannot be created has the Rollout decided anew. A refusal is then a Fault, and the rest is judged here.

import (
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// FailedCreate returns the API server's answer to a new ReplicaSet, if that has ended the last plan.
func FailedCreate(tried plan.Outcomes) error {
	if len(tried) == 0 {
		return nil
	}
	last := tried[len(tried)-1]
	create, _ := last.Change.(plan.Create)
	if _, ok := create.Object.(*appsv1.ReplicaSet); !ok {
		return nil
	}
	return last.Err
}

// unlessCreateFailed replaces a plan that would create the ReplicaSet which the last one could not.
func unlessCreateFailed(p Plan, o Observed) Plan {
	err := FailedCreate(o.Tried)
	if err == nil || !slices.ContainsFunc(p.Actions, func(a plan.Action) bool { _, ok := a.Change.(plan.Create); return ok && a.BeforeStatus }) {
		return p
	}
	if taken, ok := errors.AsType[plan.NameTaken](err); ok {
		name := taken.Existing.GetName()
		if !metav1.IsControlledBy(taken.Existing, o.Rollout) && taken.Existing.GetDeletionTimestamp() == nil {
			status := &Status{RolloutStatus: o.Rollout.Status}
			status.CollisionCount = new(ptr.Deref(status.CollisionCount, 0) + 1)
			return Plan{Status: status, Waiting: plan.Wait{Reason: "HashCollision", Message: "another hash, as the name " + name + " is taken"}}
		}
		err = fmt.Errorf("waiting for ReplicaSet %s to appear or to go: %w", name, err)
	}
	return Plan{
		Actions: slices.DeleteFunc(p.Actions, func(a plan.Action) bool { return !a.Always }),
		Waiting: plan.Wait{Reason: v1alpha1.ReasonReplicaSetCreateError, Message: "the ReplicaSet of the template to be created"},
		Err:     err,
	}
}
