package decide

// With a traffic router, weight goes only to pods that can carry it, and pods go only after their weight has.

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func (p *pass) router() *v1alpha1.RolloutTrafficRouting { return p.spec.Strategy.Canary.TrafficRouting }

func (p *pass) fullWeight() int32 {
	if p.router() == nil {
		return 100
	}
	return ptr.Deref(p.router().MaxTrafficWeight, 100)
}

// weight is what the routers give the canary side.
func (p *pass) weight() int32 {
	if p.Status.Canary.Weights == nil {
		return 0
	}
	return min(p.Status.Canary.Weights.Canary.Weight, p.fullWeight())
}

// carrier is the revision on the canary side. It is an earlier one than current until its traffic has left.
func (p *pass) carrier() *set {
	if p.weight() == 0 {
		return p.current
	}
	return p.find(p.Status.Canary.Weights.Canary.PodTemplateHash)
}

// pingPong returns the Services in the stable and the canary role, if there are any.
func (p *pass) pingPong() (stable, canary string) {
	switch pair := p.spec.Strategy.Canary.PingPong; {
	case pair == nil:
		return "", ""
	case p.Status.Canary.StablePingPong == v1alpha1.PPPing:
		return pair.PingService, pair.PongService
	default:
		return pair.PongService, pair.PingService
	}
}

// steer points the Services and sets the weights, in an order that never sends traffic where there are no pods.
func (p *pass) steer() {
	canary := p.spec.Strategy.Canary
	stableRole, canaryRole := p.pingPong()
	p.pointIfServing(canary.StableService, p.stable)
	p.pointIfServing(stableRole, p.stable)
	if p.router() == nil {
		p.Status.Canary.Weights = nil
	} else if !p.withdraw() {
		return
	}

	if p.Status.Abort && p.weight() == 0 {
		p.pointCanarySide(p.stable)
	} else if !p.Status.Abort {
		p.pointIfServing(canary.CanaryService, p.current)
		if left := p.find(p.selected[canary.CanaryService]); left != nil && left != p.current && (left.aborted() || p.surgeIsBounded()) {
			p.point(canary.CanaryService, p.stable) // or its pods would stay until new ones serve, which may need their room
		}
		if !p.promoted() {
			p.point(canaryRole, p.current)
		}
	}
	if p.router() != nil {
		p.route(p.current, p.nextWeight())
	}
}

// withdraw takes traffic off a canary that is aborted, superseded or just promoted. It reports whether the canary
// Service may be pointed elsewhere.
func (p *pass) withdraw() bool {
	canary, carrier := p.spec.Strategy.Canary, p.carrier()
	switch {
	case p.weight() == 0 || carrier == nil:
		// Routing comes first, as a pass that was cut short may have left a weight that the status lacks.
		if carrier == nil || !p.selects(canary.CanaryService, p.current) && !p.superseding() {
			p.route(p.current, 0)
		}
	case carrier == p.stable: // both sides lead to the same pods
		p.point(canary.StableService, p.stable)
		p.route(carrier, 0)
	case carrier == p.current && !p.Status.Abort:
		return true
	case p.Status.PromoteFull && !p.held() && p.current.has(p.replicas):
		// The stable pods may never be able to take the weight back, so it passes straight to the new ones.
		p.pointCanarySide(p.current)
		p.route(p.current, p.weight())
		return false
	default:
		p.route(carrier, p.lowered(0))
		if p.weight() > 0 && carrier != p.current {
			p.pointCanarySide(carrier) // undoes a full promotion that was cut short
		}
	}
	return p.weight() == 0 && !p.superseding()
}

func (p *pass) canaryServiceMissing() bool {
	_, canaryRole := p.pingPong()
	return p.missing(p.spec.Strategy.Canary.CanaryService) || p.missing(canaryRole)
}

func (p *pass) pointCanarySide(to *set) {
	_, canaryRole := p.pingPong()
	p.point(p.spec.Strategy.Canary.CanaryService, to)
	p.point(canaryRole, to)
}

// superseding reports whether the stored status still gives weight to an earlier canary. Until it says otherwise,
// a crash could bring that weight back, so the canary side stays where it is.
func (p *pass) superseding() bool {
	stored := p.was.Canary.Weights
	return stored != nil && stored.Canary.Weight > 0 &&
		stored.Canary.PodTemplateHash != p.current.hash && stored.Canary.PodTemplateHash != p.stable.hash
}

// lowered returns the weight nearest to want, and no higher than the present one, whose rest the stable pods can carry.
// Too few stable pods are still better than a canary that has none, or that is aborted.
func (p *pass) lowered(want int32) int32 {
	switch carrier := p.carrier(); {
	case carrier.serving() == 0 && p.stable.serving() > 0, p.givenUp(carrier) && p.stableTakesAll(), p.canaryServiceMissing():
		return 0
	case !p.stable.fresh():
		return p.weight()
	case p.stable.serving() >= p.podsFor(p.fullWeight()-want):
		return want
	}
	return min(p.weight(), max(want, p.fullWeight()-p.capacity(p.stable)))
}

func (p *pass) nextWeight() int32 {
	want, now := p.wantedWeight(), p.weight()
	switch {
	case p.promoted() || p.canaryServiceMissing():
		return 0
	case p.current.serving() == 0 && p.replicas > 0:
		return p.lowered(0)
	case p.held() || !p.selects(p.spec.Strategy.Canary.CanaryService, p.current):
		return now
	case want <= now:
		return p.lowered(want)
	case p.enough(p.current, p.canaryPods()):
		return want
	case p.surgeIsBounded() && p.current.fresh():
		// Rounding up frees a stable pod for each new one.
		full, replicas := int64(p.fullWeight()), int64(max(p.replicas, 1))
		return max(now, int32(min((full*int64(p.current.serving())+replicas-1)/replicas, int64(want))))
	case p.Status.PromoteFull && p.spec.Strategy.Canary.DynamicStableScale:
		return max(now, p.capacity(p.current))
	}
	return now
}

// wantedWeight is the step's weight, unless setCanaryScale leaves no pod to give it to.
func (p *pass) wantedWeight() int32 {
	if pods, pinned := p.pinnedPods(); pinned && pods == 0 {
		return 0
	}
	return p.stepWeight()
}

// stableHash is the revision that the stable side selects. An Istio subset that selects none yet may be serving pods
// from elsewhere, and like a Service waits for all of the Rollout's own.
func (p *pass) stableHash() string {
	istio, weights := p.router().Istio, p.Status.Canary.Weights
	unset := istio != nil && istio.DestinationRule != nil && (weights == nil || weights.Stable.PodTemplateHash == "")
	if unset && p.replicas > 0 && !p.takesOver(p.stable) {
		return ""
	}
	return p.stable.hash
}

func (p *pass) route(carrier *set, weight int32) {
	canary := p.spec.Strategy.Canary
	route := Route{StablePingPong: p.Status.Canary.StablePingPong, Weights: v1alpha1.TrafficWeights{
		Canary: v1alpha1.WeightDestination{Weight: weight, ServiceName: canary.CanaryService, PodTemplateHash: carrier.hash},
		Stable: v1alpha1.WeightDestination{Weight: p.fullWeight() - weight, ServiceName: canary.StableService, PodTemplateHash: p.stableHash()},
	}}
	if carrier == p.current && !p.promoted() && !p.Status.Abort && !p.Status.PromoteFull {
		route.Weights.Additional = p.experimentWeights(weight)
		if carrier.serving() > 0 && p.selects(canary.CanaryService, carrier) {
			route.Reached = canary.Steps[:min(p.index()+1, len(canary.Steps))]
		}
	}
	for _, side := range route.Weights.Additional {
		route.Weights.Stable.Weight -= side.Weight
	}
	p.verify(&route)
	if p.routed != nil && len(p.routed.Reached) == len(route.Reached) && equality.Semantic.DeepEqual(p.routed.Weights, route.Weights) {
		return
	}

	p.doQuietly(route)
	before := p.Status.Canary.Weights
	switch {
	case before == nil:
		p.tell(v1alpha1.ReasonTrafficWeightUpdated, "Traffic weight updated to %d", weight)
	case before.Canary.Weight != weight:
		p.tell(v1alpha1.ReasonTrafficWeightUpdated, "Traffic weight updated from %d to %d", before.Canary.Weight, weight)
	case !slices.Equal(before.Additional, route.Weights.Additional):
		p.tell(v1alpha1.ReasonTrafficWeightUpdated, "Traffic weight updated additional: %v", route.Weights.Additional)
	}
	p.routed, p.Status.Canary.Weights = &route, route.Weights.DeepCopy()
}

func (p *pass) atTraffic() bool {
	pods := p.canaryPods()
	return p.carrier() == p.current && p.current.size() == pods && p.enough(p.current, pods) && p.accepted() &&
		(p.weight() == p.wantedWeight() || p.replicas == 0)
}
