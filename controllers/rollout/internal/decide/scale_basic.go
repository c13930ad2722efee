package decide

import "slices"

// basicScaler sizes the ReplicaSets of a canary without a traffic router, whose weight is its share of the pods.
type basicScaler struct{ *release }

type goal struct {
	*replicaSet
	pods int32
}

// scale moves toward the step's sizes as far as maxSurge and maxUnavailable allow. A held release only follows
// a change of replicas, or mends a number of pods that is out of bounds.
func (c basicScaler) scale() {
	defer removeAbortedPods(c.release)
	goals, old := c.shares(c.weights.ofStep()), c.old()
	surge, unavailable := c.limits()
	if c.held() {
		if pods := c.sets.sum((*replicaSet).size); !c.rescaled() && (pods >= c.replicas && pods <= c.replicas+surge || pods == 0 && c.promoted()) {
			return
		}
		goals, old = c.shares(min(c.weights.ofStep(), c.presentShare())), nil
	}
	room := c.replicas + surge - c.sets.sum((*replicaSet).size)
	for _, g := range goals {
		more := max(min(g.pods-g.size(), room), 0)
		g.keep(g.size() + more)
		room -= more
	}
	if c.sets.allFresh() { // otherwise the counts of available pods cannot be trusted
		c.shrink(goals, old, c.replicas-unavailable, c.replicas+surge)
	}
	c.rescalePending = c.held() && (!c.sets.allFresh() || c.sets.resized() && slices.ContainsFunc(goals, func(g goal) bool { return g.size() != g.pods }))
}

// shrink relies on a ReplicaSet removing its unavailable pods first.
func (c basicScaler) shrink(goals []goal, old replicaSets, floor, ceiling int32) {
	for _, s := range old {
		surplus := max(c.sets.sum((*replicaSet).serving)-floor, 0)
		s.keep(max(s.serving()-surplus, 0))
	}
	draining := old.sum((*replicaSet).size) > 0
	for _, g := range slices.Backward(goals) {
		// Its own unavailable pods count toward the floor, or a broken revision could never be replaced.
		lowest := max(g.pods, floor-(c.sets.sum((*replicaSet).serving)-g.serving()))
		if draining {
			lowest = max(lowest, g.serving())
		}
		g.resize(min(g.size(), lowest))
	}
	for _, g := range slices.Backward(goals) {
		excess := max(c.sets.sum((*replicaSet).size)-ceiling, 0) // after replicas was lowered
		g.resize(max(g.size()-excess, g.serving()))
	}
}

// shares returns the sizes to reach at a weight, the stable revision's first.
func (c basicScaler) shares(weight int32) []goal {
	if c.promoted() {
		return []goal{{c.current, c.replicas}}
	}
	surge, _ := c.limits()
	canary, stable := split(c.replicas, weight, surge > 0)
	return []goal{{c.stable, stable}, {c.current, canary}}
}

// presentShare is the percentage of the pods that the current revision has.
func (c basicScaler) presentShare() int32 {
	if c.current.size() == 0 {
		return 0
	}
	return int32(max(int64(c.current.size())*100/int64(c.sets.sum((*replicaSet).size)), 1))
}

func (c basicScaler) atStep() bool {
	goals := c.shares(c.weights.ofStep())
	stable, canary := goals[0], goals[1]
	if !c.sets.allFresh() || !c.weights.enough(canary.replicaSet, canary.pods) {
		return false
	}
	if c.spec.Strategy.Canary.ReplicaProgressThreshold != nil && canary.size() <= canary.pods {
		return true // the stable side may be waiting for the very pods that the threshold does without
	}
	return canary.size() == canary.pods && stable.size() == stable.pods && stable.Status.Replicas <= stable.pods+stable.extraBefore && stable.Status.Replicas >= stable.pods &&
		c.old().sum(func(s *replicaSet) int32 { return s.size() + s.available }) == 0
}

// split divides n pods so that the canary's share is nearest to weight percent. With surge it may use one pod more.
// Between 1 and 99 percent neither side is left empty, unless there is only one pod to give.
func split(n, weight int32, surge bool) (canary, stable int32) {
	if n == 0 || weight == 0 || weight == 100 {
		canary = n * (weight / 100)
		return canary, n - canary
	}
	w := int64(weight)
	down, up := int64(n)*w/100, (int64(n)*w+99)/100
	best, bestTotal, bestError := int64(0), int64(n), int64(-1)
	consider := func(pods, total int64) {
		if (pods == 0 || pods == total) && (n > 1 || surge) {
			return
		}
		// The errors are fractions over their totals, compared without dividing.
		if off := max(pods*100-w*total, w*total-pods*100); bestError < 0 || off*bestTotal < bestError*total {
			best, bestTotal, bestError = pods, total, off
		}
	}
	totals := []int64{int64(n)}
	if surge {
		totals = append(totals, int64(n)+1)
	}
	for _, total := range totals {
		consider(up, total)
		if total*w%100 != 50 { // halves round up
			consider(down, total)
		}
	}
	return int32(best), int32(bestTotal - best)
}
