package decide

// With a traffic router, weight goes only to pods that can carry it, and pods go only after their weight has.

import (
	"k8s.io/utils/ptr"
)

const reasonSurgeExceeded = "MaxSurgeExceeded"

// podsFor returns how many pods it takes to carry a weight.
func (p *pass) podsFor(weight int32) int32 {
	full := int64(p.fullWeight())
	return int32((int64(p.replicas)*int64(weight) + full - 1) / full)
}

// capacity returns the weight that a ReplicaSet's available pods can carry.
func (p *pass) capacity(s *set) int32 {
	if s.serving() >= p.replicas {
		return p.fullWeight()
	}
	return int32(int64(p.fullWeight()) * int64(s.serving()) / int64(p.replicas))
}

func (p *pass) sizeFor(weight int32) int32 {
	if weight <= 0 {
		return 0
	}
	return max(p.podsFor(weight), min(ptr.Deref(p.spec.Strategy.Canary.MinPodsPerReplicaSet, 0), p.replicas))
}

// pinnedPods returns the size that a setCanaryScale step has fixed, if one is in force.
func (p *pass) pinnedPods() (int32, bool) {
	if p.step() == nil || p.Status.Abort {
		return 0, false
	}
	for i := p.index(); i >= 0; i-- {
		switch scale := p.steps()[i].SetCanaryScale; {
		case scale == nil:
		case scale.MatchTrafficWeight:
			return 0, false
		case scale.Replicas != nil:
			return *scale.Replicas, true
		case scale.Weight != nil:
			return p.sizeFor(*scale.Weight), true
		}
	}
	return 0, false
}

func (p *pass) canaryPods() int32 {
	pods, pinned := p.pinnedPods()
	if !pinned {
		pods = p.sizeFor(p.stepWeight())
	}
	if p.carrier() == p.current && (!pinned || pods == 0) {
		return max(pods, p.sizeFor(p.weight()))
	}
	return pods
}

// heldCanaryPods is for the weight that the canary has, since it will be given no more.
func (p *pass) heldCanaryPods() int32 {
	switch _, pinned := p.pinnedPods(); {
	case pinned:
		return p.canaryPods()
	case p.weight() == 0 || p.carrier() != p.current:
		return min(p.canaryPods(), p.current.size())
	}
	return p.sizeFor(p.weight())
}

func (p *pass) stablePods() int32 {
	if !p.spec.Strategy.Canary.DynamicStableScale || p.promoted() || p.Status.Abort || p.carrier() != p.current || p.current.serving() == 0 {
		return p.replicas
	}
	pods := p.sizeFor(p.fullWeight() - min(p.wantedWeight(), p.weight()))
	if !p.accepted() { // the router may still send them all that it did
		return max(pods, min(p.stable.size(), p.replicas))
	}
	return pods
}

// surgeIsBounded reports whether maxSurge applies. It can only if the stable side shrinks as the canary grows.
func (p *pass) surgeIsBounded() bool {
	canary := p.spec.Strategy.Canary
	_, pinned := p.pinnedPods()
	return canary.DynamicStableScale && canary.MaxSurge != nil && !pinned
}

// routedSurge is at least what it takes to move any traffic, which goes only to pods that are already there.
func (p *pass) routedSurge() int32 {
	surge, _ := p.limits()
	return max(surge, p.sizeFor(1))
}

// withinSurge returns how far the canary may grow toward a size.
func (p *pass) withinSurge(pods int32) int32 {
	if !p.surgeIsBounded() || p.Status.PromoteFull && p.carrier() != p.current {
		return pods
	}
	room := p.replicas + p.routedSurge() - sum(p.sets, func(s *set) int32 { return max(s.size(), s.sizeBefore()) })
	return min(pods, p.current.size()+max(room, 0))
}

// warnOfSurge tells, as a release begins, of a maxSurge that the router does not let it keep.
func (p *pass) warnOfSurge() {
	if !p.began || p.promoted() || p.Status.Abort || p.spec.Strategy.Canary.MaxSurge == nil {
		return
	}
	if surge, _ := p.limits(); !p.spec.Strategy.Canary.DynamicStableScale && surge < p.replicas {
		p.warn(reasonSurgeExceeded, "maxSurge cannot bound a routed canary, as all stable pods stay; set dynamicStableScale")
	} else if p.routedSurge() > surge && p.replicas > 0 {
		p.warn(reasonSurgeExceeded, "maxSurge is %d, and it takes %d more pods to move traffic", surge, p.routedSurge())
	}
}

func (p *pass) sizeByTraffic() {
	canary := p.spec.Strategy.Canary
	p.warnOfSurge()
	p.stable.keep(p.stablePods())
	if carrier := p.carrier(); p.weight() > 0 && carrier != nil && p.givenUp(carrier) {
		p.makeRoom(carrier)
	}
	switch {
	case p.promoted():
	case p.held():
		if p.rescaled() && p.current.size() > 0 {
			p.current.resize(p.withinSurge(p.heldCanaryPods()))
		}
		return
	case !p.Status.Abort:
		p.current.keep(p.withinSurge(p.canaryPods()))
	case canary.DynamicStableScale && canary.AbortScaleDownDelaySeconds == nil:
		p.current.keep(min(p.current.size(), p.canaryPods()))
	case p.weight() == 0 || p.carrier() != p.current:
		p.retireAborted(canary.AbortScaleDownDelaySeconds)
	}

	stableRole, _ := p.pingPong()
	var delayed []*set
	for _, s := range p.unused(canary.StableService, canary.CanaryService, stableRole) {
		// A canary that was superseded is not worth keeping for a quick return.
		if _, waiting := s.deadline(); !canary.DynamicStableScale && (waiting || p.promoted()) {
			delayed = append(delayed, s)
		} else {
			s.keep(0)
		}
	}
	p.retireOld(delayed, seconds(canary.ScaleDownDelaySeconds, defaultScaleDownDelay), canary.ScaleDownDelayRevisionLimit)
}
