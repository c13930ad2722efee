package traffic

import (
	"cmp"
	"slices"
	"strings"
)

// A pair is two backends between which a Rollout has moved weight. It is noted among the additions for as long as any traffic is
// off the stable one, so the object alone says how to put that back.
type pair struct {
	// services has HOST/SUBSET for the sides of a split between Istio subsets.
	services
	// route is one route of a VirtualService. Without it, the pair stands for all lists that have both backends.
	route string
	// weight is set for a pair that is known only from a Rollout's status. The canary must have that weight.
	weight *int32
}

func (p pair) entry() entry {
	return entry("split:" + strings.TrimSuffix(p.stable+","+p.canary+","+p.route, ","))
}

func pairsIn(entries []entry) (pairs []pair) {
	for _, text := range valuesOf(entries, "split:") {
		stable, rest, _ := strings.Cut(text, ",")
		canary, route, _ := strings.Cut(rest, ",")
		pairs = append(pairs, pair{services: services{stable, canary}, route: route})
	}
	return pairs
}

// pairs returns those that the Rollout had before this edit.
func (a *additions) pairs() []pair { return append(pairsIn(a.before), a.inferred...) }

// hadPair reports whether one of the Rollout's pairs fits. Format 1 noted no pairs, so with none, whatever fits no
// other Rollout's is taken to be this one's.
func (a *additions) hadPair(fits func(pair) bool) bool {
	if pairs := a.pairs(); len(pairs) > 0 {
		return slices.ContainsFunc(pairs, fits)
	}
	for _, entries := range a.others {
		if slices.ContainsFunc(pairsIn(entries), fits) {
			return false
		}
	}
	return true
}

// shares is the weighted backends of one route, whatever their shape.
type shares struct {
	list []node
	// route is empty outside a VirtualService.
	route string
	// is reports whether a backend is the one of that name.
	is func(backend node, name string) bool
}

func (s shares) find(name string) node {
	if i := slices.IndexFunc(s.list, func(backend node) bool { return s.is(backend, name) }); i >= 0 {
		return s.list[i]
	}
	return nil
}

// restored returns the list with the weights of the canary and of experiments back on the stable side.
func (s shares) restored(added *additions, pairs []pair) []node {
	for _, p := range pairs {
		stable, canary := s.find(p.stable), s.find(p.canary)
		if stable == nil || p.route != "" && p.route != s.route || p.weight != nil && (canary == nil || canary.number("weight") != int64(*p.weight)) {
			continue
		}
		moveWeight(canary, stable)
		s.list = s.withoutExperiments(added, stable)
	}
	return s.list
}

// released is restored for all of a Rollout's pairs. Without any, it still removes what leads to no pods.
func (s shares) released(added *additions) []node {
	if pairs := added.pairs(); len(pairs) > 0 {
		return s.restored(added, pairs)
	}
	rest := slices.DeleteFunc(slices.Clone(s.list), func(backend node) bool { return s.isExperiment(added, backend) })
	if len(rest) < 2 {
		return s.list
	}
	return s.withoutExperiments(added, slices.MaxFunc(rest, func(a, b node) int { return cmp.Compare(a.number("weight"), b.number("weight")) }))
}

func (s shares) withoutExperiments(added *additions, heir node) (rest []node) {
	for _, backend := range s.list {
		if s.isExperiment(added, backend) {
			moveWeight(backend, heir)
		} else {
			rest = append(rest, backend)
		}
	}
	return rest
}

func (s shares) isExperiment(added *additions, backend node) bool {
	return slices.ContainsFunc(valuesOf(added.before, "service:"), func(name string) bool { return s.is(backend, name) })
}

func moveWeight(from, to node) {
	if weight := from.number("weight"); weight != 0 {
		from["weight"] = int64(0)
		to["weight"] = to.number("weight") + weight
	}
}
