package decide

import (
	"slices"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

// routing moves a canary's traffic. Weight goes only to pods that can carry it.
type routing struct {
	*release
	services    *services
	routes      *routes
	experiments *experiments
}

// sync points the Services and sets the weights, in an order that never sends traffic where there are no pods.
func (t routing) sync() {
	canary := t.spec.Strategy.Canary
	stableRole, canaryRole := pingPong(t.release)
	t.services.pointIfServing(canary.StableService, t.stable)
	t.services.pointIfServing(stableRole, t.stable)
	if t.weights.router() == nil {
		t.status.Canary.Weights = nil
	} else if !t.withdraw() {
		return
	}

	if t.status.Abort && t.weights.canary() == 0 {
		t.pointCanarySide(t.stable)
	} else if !t.status.Abort {
		t.services.pointIfServing(canary.CanaryService, t.current)
		if left := t.sets.find(t.selected[canary.CanaryService]); left != nil && left != t.current && (left.aborted() || t.weights.surgeIsBounded()) {
			t.services.point(canary.CanaryService, t.stable) // or its pods would stay until new ones serve, which may need their room
		}
		if !t.promoted() {
			t.services.point(canaryRole, t.current)
		}
	}
	if t.weights.router() != nil {
		t.route(t.current, t.nextWeight())
	}
}

// withdraw takes traffic off a canary that is aborted, superseded or just promoted. It reports whether the canary
// Service may be pointed elsewhere.
func (t routing) withdraw() bool {
	canary, carrier := t.spec.Strategy.Canary, t.weights.onCanarySide()
	switch {
	case t.weights.canary() == 0 || carrier == nil:
		// Routing comes first, as a plan that was cut short may have left a weight that the status lacks.
		if carrier == nil || !t.selected.selects(canary.CanaryService, t.current) && !t.superseding() {
			t.route(t.current, 0)
		}
	case carrier == t.stable: // both sides lead to the same pods
		t.services.point(canary.StableService, t.stable)
		t.route(carrier, 0)
	case carrier == t.current && !t.status.Abort:
		return true
	case t.status.PromoteFull && !t.held() && t.current.has(t.replicas):
		// The stable pods may never be able to take the weight back, so it passes straight to the new ones.
		t.pointCanarySide(t.current)
		t.route(t.current, t.weights.canary())
		return false
	default:
		t.route(carrier, t.lowered(0))
		if t.weights.canary() > 0 && carrier != t.current {
			t.pointCanarySide(carrier) // undoes a full promotion that was cut short
		}
	}
	return t.weights.canary() == 0 && !t.superseding()
}

func (t routing) canaryServiceMissing() bool {
	_, canaryRole := pingPong(t.release)
	return t.services.missing(t.spec.Strategy.Canary.CanaryService) || t.services.missing(canaryRole)
}

func (t routing) pointCanarySide(to *replicaSet) {
	_, canaryRole := pingPong(t.release)
	t.services.point(t.spec.Strategy.Canary.CanaryService, to)
	t.services.point(canaryRole, to)
}

// superseding reports whether the stored status still gives weight to an earlier canary. Until it says otherwise,
// a crash could bring that weight back, so the canary side stays where it is.
func (t routing) superseding() bool {
	stored := t.stored.Canary.Weights
	return stored != nil && stored.Canary.Weight > 0 &&
		stored.Canary.PodTemplateHash != t.current.hash && stored.Canary.PodTemplateHash != t.stable.hash
}

// lowered returns the weight nearest to want, and no higher than the present one, whose rest the stable pods can carry.
// Too few stable pods are still better than a canary that has none, or that is aborted.
func (t routing) lowered(want int32) int32 {
	switch carrier := t.weights.onCanarySide(); {
	case carrier.serving() == 0 && t.stable.serving() > 0, t.losesTraffic(carrier) && t.stableTakesAll(), t.canaryServiceMissing():
		return 0
	case !t.stable.fresh():
		return t.weights.canary()
	case t.stable.serving() >= t.weights.podsFor(t.weights.full()-want):
		return want
	}
	return min(t.weights.canary(), max(want, t.weights.full()-t.weights.capacity(t.stable)))
}

func (t routing) nextWeight() int32 {
	want, now := t.weights.wanted(), t.weights.canary()
	switch {
	case t.promoted() || t.canaryServiceMissing():
		return 0
	case t.current.serving() == 0 && t.replicas > 0:
		return t.lowered(0)
	case t.held() || !t.selected.selects(t.spec.Strategy.Canary.CanaryService, t.current):
		return now
	case want <= now:
		return t.lowered(want)
	case t.weights.enough(t.current, t.weights.canaryPods()):
		return want
	case t.weights.surgeIsBounded() && t.current.fresh():
		// Rounding up frees a stable pod for each new one.
		full, replicas := int64(t.weights.full()), int64(max(t.replicas, 1))
		return max(now, int32(min((full*int64(t.current.serving())+replicas-1)/replicas, int64(want))))
	case t.status.PromoteFull && t.spec.Strategy.Canary.DynamicStableScale:
		return max(now, t.weights.capacity(t.current))
	}
	return now
}

// route gives a weight to a revision on the canary side.
func (t routing) route(carrier *replicaSet, weight int32) {
	canary := t.spec.Strategy.Canary
	split := traffic.Split{Weight: weight, CanaryHash: carrier.hash, StableHash: t.services.stableHash(), StablePingPong: t.status.Canary.StablePingPong}
	if carrier == t.current && !t.promoted() && !t.status.Abort && !t.status.PromoteFull {
		split.Experiments = t.experiments.destinations(t.weights.full() - weight)
		if carrier.serving() > 0 && t.selected.selects(canary.CanaryService, carrier) {
			split.Steps = canary.Steps[:min(t.steps.index()+1, len(canary.Steps))]
		}
	}
	t.routes.apply(split)

	after := &v1alpha1.TrafficWeights{
		Canary:     v1alpha1.WeightDestination{Weight: weight, ServiceName: canary.CanaryService, PodTemplateHash: split.CanaryHash},
		Stable:     v1alpha1.WeightDestination{Weight: t.weights.full() - weight, ServiceName: canary.StableService, PodTemplateHash: split.StableHash},
		Additional: split.Experiments,
	}
	for _, side := range after.Additional {
		after.Stable.Weight -= side.Weight
	}
	after.Verified = t.routes.verified(after)
	switch before := t.status.Canary.Weights; {
	case before == nil:
		t.plan.record(v1alpha1.ReasonTrafficWeightUpdated, "Traffic weight updated to %d", weight)
	case before.Canary.Weight != weight:
		t.plan.record(v1alpha1.ReasonTrafficWeightUpdated, "Traffic weight updated from %d to %d", before.Canary.Weight, weight)
	case !slices.Equal(before.Additional, after.Additional):
		t.plan.record(v1alpha1.ReasonTrafficWeightUpdated, "Traffic weight updated additional: %v", after.Additional)
	}
	t.status.Canary.Weights = after
}

func (t routing) atStep() bool {
	pods := t.weights.canaryPods()
	return t.weights.onCanarySide() == t.current && t.current.size() == pods && t.weights.enough(t.current, pods) && t.weights.accepted() &&
		(t.weights.canary() == t.weights.wanted() || t.replicas == 0)
}
