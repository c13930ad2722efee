package decide

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// healthy reports whether the current revision is promoted and whole, and a canary's old pods are gone.
func healthy(r *release) bool {
	status := r.status
	if !r.promoted() || status.UpdatedReplicas != r.replicas || status.AvailableReplicas != r.replicas {
		return false
	}
	if r.spec.Strategy.Canary != nil {
		return status.Replicas == r.replicas
	}
	return status.BlueGreen.ActiveSelector == r.current.hash
}

func setConditions(r *release) {
	if r.fault == nil {
		dropCondition(r, v1alpha1.RolloutInvalidSpec)
	}
	set := func(t v1alpha1.RolloutConditionType, holds bool, reason, yes, no string) {
		condition := v1alpha1.RolloutCondition{Type: t, Status: corev1.ConditionFalse, Reason: reason, Message: no}
		if holds {
			condition.Status, condition.Message = corev1.ConditionTrue, yes
		}
		setCondition(r, condition)
	}
	available := r.status.AvailableReplicas >= r.replicas && (r.spec.Strategy.Canary != nil || r.status.BlueGreen.ActiveSelector != "")
	set(v1alpha1.RolloutAvailable, available, v1alpha1.ReasonAvailable, "Rollout has minimum availability", "Rollout does not have minimum availability")
	set(v1alpha1.RolloutCompleted, r.promoted(), v1alpha1.ReasonRolloutCompleted, v1alpha1.ReasonRolloutCompleted, v1alpha1.ReasonRolloutCompleted)
	// These two appear when they first hold.
	if healthy := healthy(r) && !r.paused() && r.fault == nil; healthy || r.stored.Condition(v1alpha1.RolloutHealthy) != nil {
		set(v1alpha1.RolloutHealthy, healthy, v1alpha1.ReasonRolloutHealthy, "Rollout is healthy", "Rollout is not healthy")
	}
	if r.paused() || r.stored.Condition(v1alpha1.RolloutPaused) != nil {
		set(v1alpha1.RolloutPaused, r.paused(), v1alpha1.ReasonRolloutPaused, "Rollout is paused", "Rollout is paused")
	}
	reportReplicaFailure(r)
}

func reportReplicaFailure(r *release) {
	for _, s := range append(replicaSets{r.current}, r.sets...) {
		for _, c := range s.Status.Conditions {
			if c.Type == appsv1.ReplicaSetReplicaFailure {
				setCondition(r, v1alpha1.RolloutCondition{Type: v1alpha1.RolloutReplicaFailure, Status: c.Status, Reason: c.Reason, Message: c.Message})
				return
			}
		}
	}
	dropCondition(r, v1alpha1.RolloutReplicaFailure)
}

// setCondition keeps the times of a condition that says the same as before.
func setCondition(r *release, want v1alpha1.RolloutCondition) {
	plan.SetCondition(&r.status.Conditions, func(c *v1alpha1.RolloutCondition) plan.ConditionFields {
		return plan.ConditionFields{
			Type: (*string)(&c.Type), Status: &c.Status, Reason: &c.Reason, Message: &c.Message, Updated: &c.LastUpdateTime, Transitioned: &c.LastTransitionTime,
		}
	}, plan.Condition{Type: string(want.Type), Status: want.Status, Reason: want.Reason, Message: want.Message}, r.plan.stamp())
}

func dropCondition(r *release, t v1alpha1.RolloutConditionType) {
	r.status.Conditions = slices.DeleteFunc(r.status.Conditions, func(c v1alpha1.RolloutCondition) bool { return c.Type == t })
}
