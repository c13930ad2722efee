package decide

// With a traffic router, weight goes only to pods that can carry it, and pods go only after their weight has.

import (
	"k8s.io/utils/ptr"
)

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

func (p *pass) stablePods() int32 {
	if !p.spec.Strategy.Canary.DynamicStableScale || p.promoted() || p.carrier() != p.current {
		return p.replicas
	}
	next := p.wantedWeight()
	if p.Status.Abort {
		// Going back through the steps' weights spares the cluster a full set of new pods at once.
		for _, step := range p.steps() {
			if step.SetWeight != nil && *step.SetWeight < p.weight() {
				next = max(next, *step.SetWeight)
			}
		}
	}
	if p.current.serving() == 0 {
		next = 0
	}
	pods := p.sizeFor(p.fullWeight() - min(next, p.weight()))
	if !p.accepted() { // the router may still send them all that it did
		return max(pods, min(p.stable.size(), p.replicas))
	}
	return pods
}

func (p *pass) sizeByTraffic() {
	canary := p.spec.Strategy.Canary
	if p.held() && !p.promoted() {
		if p.rescaled() && p.current.size() > 0 {
			p.current.resize(p.canaryPods())
		}
		p.stable.resize(p.stablePods())
		return
	}
	p.stable.keep(p.stablePods())
	switch {
	case p.promoted():
	case !p.Status.Abort:
		p.current.keep(p.canaryPods())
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
