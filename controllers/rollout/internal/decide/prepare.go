package decide

// These plans come before any other, and are followed by another at once.

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

func defaultReplicas(ro *v1alpha1.Rollout) Plan {
	defaulted := ro.DeepCopy()
	defaulted.Spec.Replicas = new(int32(1))
	p := Plan{Repeat: true}
	p.Before(plan.Patch{From: ro, To: defaulted}, "spec.replicas is not set, and the scale subresource needs it")
	return p
}

func adopt(orphans []*appsv1.ReplicaSet) Plan {
	p := Plan{Repeat: true}
	for _, rs := range orphans {
		p.Before(plan.Adopt{Object: rs}, "it is a revision that the Rollout selects and does not control")
	}
	return p
}
