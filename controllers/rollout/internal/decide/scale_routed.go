package decide

const reasonSurgeExceeded = "MaxSurgeExceeded"

// routedScaler sizes the ReplicaSets of a canary with a traffic router. Pods go only after their weight has.
type routedScaler struct{ *release }

func (c routedScaler) scale() {
	canary := c.spec.Strategy.Canary
	c.warnOfSurge()
	c.stable.keep(c.stablePods())
	if carrier := c.weights.onCanarySide(); c.weights.canary() > 0 && carrier != nil && c.losesTraffic(carrier) {
		makeRoom(c.release, carrier)
	}
	switch {
	case c.promoted():
	case c.held():
		if c.rescaled() && c.current.size() > 0 {
			c.current.resize(c.withinSurge(c.heldCanaryPods()))
		}
		return
	case !c.status.Abort:
		c.current.keep(c.withinSurge(c.weights.canaryPods()))
	case canary.DynamicStableScale && canary.AbortScaleDownDelaySeconds == nil:
		c.current.keep(min(c.current.size(), c.weights.canaryPods()))
	case c.weights.canary() == 0 || c.weights.onCanarySide() != c.current:
		scaleDownAborted(c.release, canary.AbortScaleDownDelaySeconds)
	}

	stableRole, _ := pingPong(c.release)
	var delayed replicaSets
	for _, s := range unusedReplicaSets(c.release, canary.StableService, canary.CanaryService, stableRole) {
		// A canary that was superseded is not worth keeping for a quick return.
		if _, waiting := s.deadline(); !canary.DynamicStableScale && (waiting || c.promoted()) {
			delayed = append(delayed, s)
		} else {
			s.keep(0)
		}
	}
	scaleDownOld(c.release, delayed, seconds(canary.ScaleDownDelaySeconds, defaultScaleDownDelay), canary.ScaleDownDelayRevisionLimit)
}

// heldCanaryPods is for the weight that the canary has, since it will be given no more.
func (c routedScaler) heldCanaryPods() int32 {
	switch _, pinned := c.weights.pinnedPods(); {
	case pinned:
		return c.weights.canaryPods()
	case c.weights.canary() == 0 || c.weights.onCanarySide() != c.current:
		return min(c.weights.canaryPods(), c.current.size())
	}
	return c.weights.sizeFor(c.weights.canary())
}

func (c routedScaler) stablePods() int32 {
	if !c.spec.Strategy.Canary.DynamicStableScale || c.promoted() || c.status.Abort || c.weights.onCanarySide() != c.current || c.current.serving() == 0 {
		return c.replicas
	}
	pods := c.weights.sizeFor(c.weights.full() - min(c.weights.wanted(), c.weights.canary()))
	if !c.weights.accepted() { // the router may still send them all that it did
		return max(pods, min(c.stable.size(), c.replicas))
	}
	return pods
}

// routedSurge is at least what it takes to move any traffic, which goes only to pods that are already there.
func (c routedScaler) routedSurge() int32 {
	surge, _ := c.limits()
	return max(surge, c.weights.sizeFor(1))
}

// withinSurge returns how far the canary may grow toward a size.
func (c routedScaler) withinSurge(pods int32) int32 {
	if !c.weights.surgeIsBounded() || c.status.PromoteFull && c.weights.onCanarySide() != c.current {
		return pods
	}
	room := c.replicas + c.routedSurge() - c.sets.sum(func(s *replicaSet) int32 { return max(s.size(), s.sizeBefore()) })
	return min(pods, c.current.size()+max(room, 0))
}

// warnOfSurge tells, as a release begins, of a maxSurge that the router does not let it keep.
func (c routedScaler) warnOfSurge() {
	if !c.started || c.promoted() || c.status.Abort || c.spec.Strategy.Canary.MaxSurge == nil {
		return
	}
	if surge, _ := c.limits(); !c.spec.Strategy.Canary.DynamicStableScale && surge < c.replicas {
		c.plan.warn(reasonSurgeExceeded, "maxSurge cannot bound a routed canary, as all stable pods stay; set dynamicStableScale")
	} else if c.routedSurge() > surge && c.replicas > 0 {
		c.plan.warn(reasonSurgeExceeded, "maxSurge is %d, and it takes %d more pods to move traffic", surge, c.routedSurge())
	}
}
