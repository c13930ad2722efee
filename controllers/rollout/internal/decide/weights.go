package decide

import (
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// weights converts between a canary's weight and its pods. It changes nothing.
type weights struct{ *release }

func (w weights) router() *v1alpha1.RolloutTrafficRouting {
	return w.spec.Strategy.Canary.TrafficRouting
}

func (w weights) full() int32 {
	if w.router() == nil {
		return 100
	}
	return ptr.Deref(w.router().MaxTrafficWeight, 100)
}

// canary is what the routers give the canary side.
func (w weights) canary() int32 {
	if w.status.Canary.Weights == nil {
		return 0
	}
	return min(w.status.Canary.Weights.Canary.Weight, w.full())
}

// onCanarySide is the revision on the canary side. It is an earlier one than current until its traffic has left.
func (w weights) onCanarySide() *replicaSet {
	if w.canary() == 0 {
		return w.current
	}
	return w.sets.find(w.status.Canary.Weights.Canary.PodTemplateHash)
}

// ofStep is the share that the steps so far give the current revision.
func (w weights) ofStep() int32 {
	if w.status.Abort {
		return 0
	}
	if w.steps.current() == nil {
		return w.full()
	}
	for i := w.steps.index(); i >= 0; i-- {
		if weight := w.steps.all[i].SetWeight; weight != nil {
			return *weight
		}
	}
	return 0
}

// wanted is the step's weight, unless setCanaryScale leaves no pod to give it to.
func (w weights) wanted() int32 {
	if pods, pinned := w.pinnedPods(); pinned && pods == 0 {
		return 0
	}
	return w.ofStep()
}

// accepted reports that no router's status speaks against the present weights.
func (w weights) accepted() bool {
	weights := w.status.Canary.Weights
	return weights == nil || ptr.Deref(weights.Verified, true)
}

// podsFor returns how many pods it takes to carry a weight.
func (w weights) podsFor(weight int32) int32 {
	full := int64(w.full())
	return int32((int64(w.replicas)*int64(weight) + full - 1) / full)
}

// capacity returns the weight that a ReplicaSet's available pods can carry.
func (w weights) capacity(s *replicaSet) int32 {
	if s.serving() >= w.replicas {
		return w.full()
	}
	return int32(int64(w.full()) * int64(s.serving()) / int64(w.replicas))
}

func (w weights) sizeFor(weight int32) int32 {
	if weight <= 0 {
		return 0
	}
	return max(w.podsFor(weight), min(ptr.Deref(w.spec.Strategy.Canary.MinPodsPerReplicaSet, 0), w.replicas))
}

// pinnedPods returns the size that a setCanaryScale step has fixed, if one is in force.
func (w weights) pinnedPods() (int32, bool) {
	if w.steps.current() == nil || w.status.Abort {
		return 0, false
	}
	for i := w.steps.index(); i >= 0; i-- {
		switch scale := w.steps.all[i].SetCanaryScale; {
		case scale == nil:
		case scale.MatchTrafficWeight:
			return 0, false
		case scale.Replicas != nil:
			return *scale.Replicas, true
		case scale.Weight != nil:
			return w.sizeFor(*scale.Weight), true
		}
	}
	return 0, false
}

func (w weights) canaryPods() int32 {
	pods, pinned := w.pinnedPods()
	if !pinned {
		pods = w.sizeFor(w.ofStep())
	}
	if w.onCanarySide() == w.current && (!pinned || pods == 0) {
		return max(pods, w.sizeFor(w.canary()))
	}
	return pods
}

// surgeIsBounded reports whether maxSurge applies. It can only if the stable side shrinks as the canary grows.
func (w weights) surgeIsBounded() bool {
	canary := w.spec.Strategy.Canary
	_, pinned := w.pinnedPods()
	return canary.DynamicStableScale && canary.MaxSurge != nil && !pinned
}

// enough reports whether a ReplicaSet that is meant to have n pods has enough of them for the release to go on.
func (w weights) enough(s *replicaSet, n int32) bool {
	threshold := w.spec.Strategy.Canary.ReplicaProgressThreshold
	switch {
	case threshold == nil:
		return s.fresh() && s.serving() >= n
	case threshold.Type == v1alpha1.ProgressTypePercentage:
		return s.fresh() && int64(s.serving())*100 >= int64(n)*int64(threshold.Value)
	}
	return s.fresh() && s.serving() >= min(n, threshold.Value)
}
