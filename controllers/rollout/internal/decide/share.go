package decide

// Without a traffic router, a canary's weight is its share of the pods.

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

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

// limits resolves maxSurge and maxUnavailable.
func (p *pass) limits() (surge, unavailable int32) {
	resolve := func(value *intstr.IntOrString, roundUp bool) int32 {
		n, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(value, intstr.FromString("25%")), int(p.replicas), roundUp) // validated
		return int32(n)
	}
	canary := p.spec.Strategy.Canary
	if canary == nil {
		return 0, resolve(p.spec.Strategy.BlueGreen.MaxUnavailable, false)
	}
	surge, unavailable = resolve(canary.MaxSurge, true), resolve(canary.MaxUnavailable, false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return surge, min(unavailable, p.replicas)
}

type goal struct {
	*set
	pods int32
}

// shares returns the sizes to reach at a weight, the stable revision's first.
func (p *pass) shares(weight int32) []goal {
	if p.promoted() {
		return []goal{{p.current, p.replicas}}
	}
	surge, _ := p.limits()
	canary, stable := split(p.replicas, weight, surge > 0)
	return []goal{{p.stable, stable}, {p.current, canary}}
}

func (p *pass) atShare() bool {
	goals := p.shares(p.stepWeight())
	stable, canary := goals[0], goals[1]
	if !p.allFresh() || !p.enough(canary.set, canary.pods) {
		return false
	}
	if p.spec.Strategy.Canary.ReplicaProgressThreshold != nil && canary.size() <= canary.pods {
		return true // the stable side may be waiting for the very pods that the threshold does without
	}
	return canary.size() == canary.pods && stable.size() == stable.pods && stable.Status.Replicas <= stable.pods+stable.extraBefore && stable.Status.Replicas >= stable.pods &&
		sum(p.old(), func(s *set) int32 { return s.size() + s.available }) == 0
}

// sizeByShare moves toward the step's sizes as far as maxSurge and maxUnavailable allow. A held release only follows
// a change of replicas, or mends a number of pods that is out of bounds.
func (p *pass) sizeByShare() {
	defer p.removeAbortedPods()
	goals, old := p.shares(p.stepWeight()), p.old()
	surge, unavailable := p.limits()
	if p.held() {
		if pods := sum(p.sets, (*set).size); !p.rescaled() && (pods >= p.replicas && pods <= p.replicas+surge || pods == 0 && p.promoted()) {
			return
		}
		goals, old = p.shares(min(p.stepWeight(), p.presentShare())), nil
	}
	room := p.replicas + surge - sum(p.sets, (*set).size)
	for _, g := range goals {
		more := max(min(g.pods-g.size(), room), 0)
		g.keep(g.size() + more)
		room -= more
	}
	if p.allFresh() { // otherwise the counts of available pods cannot be trusted
		p.shrink(goals, old, p.replicas-unavailable, p.replicas+surge)
	}
	p.rescalePending = p.held() && (!p.allFresh() || p.resized() && slices.ContainsFunc(goals, func(g goal) bool { return g.size() != g.pods }))
}

// shrink relies on a ReplicaSet removing its unavailable pods first.
func (p *pass) shrink(goals []goal, old []*set, floor, ceiling int32) {
	for _, s := range old {
		spare := max(sum(p.sets, (*set).serving)-floor, 0)
		s.keep(max(s.serving()-spare, 0))
	}
	draining := sum(old, (*set).size) > 0
	for _, g := range slices.Backward(goals) {
		// Its own unavailable pods count toward the floor, or a broken revision could never be replaced.
		lowest := max(g.pods, floor-(sum(p.sets, (*set).serving)-g.serving()))
		if draining {
			lowest = max(lowest, g.serving())
		}
		g.resize(min(g.size(), lowest))
	}
	for _, g := range slices.Backward(goals) {
		excess := max(sum(p.sets, (*set).size)-ceiling, 0) // after replicas was lowered
		g.resize(max(g.size()-excess, g.serving()))
	}
}

// presentShare is the percentage of the pods that the current revision has.
func (p *pass) presentShare() int32 {
	if p.current.size() == 0 {
		return 0
	}
	return int32(max(int64(p.current.size())*100/int64(sum(p.sets, (*set).size)), 1))
}

// rescaled reports whether replicas has changed since the ReplicaSets were last sized.
func (p *pass) rescaled() bool {
	if p.stable.was == nil && p.stable.hash == p.was.StableRS {
		return true // it was deleted
	}
	return slices.ContainsFunc([]*set{p.stable, p.current}, func(s *set) bool {
		seen, ok := s.Annotations[v1alpha1.AnnotationDesiredReplicas]
		return ok && (s == p.stable || s.size() > 0) && number(seen) != int64(p.replicas)
	})
}
