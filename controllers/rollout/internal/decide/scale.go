package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const defaultScaleDownDelay = 30

// unusedReplicaSets returns the old ReplicaSets that still have pods and that neither a route nor the named Services lead to.
func unusedReplicaSets(r *release, services ...string) replicaSets {
	weights := r.status.Canary.Weights
	return slices.DeleteFunc(r.old(), func(s *replicaSet) bool {
		return s.size() == 0 ||
			weights != nil && (weights.Canary.PodTemplateHash == s.hash || weights.Stable.PodTemplateHash == s.hash) ||
			slices.ContainsFunc(services, func(name string) bool { return r.selected[name] == s.hash })
	})
}

// scaleDownAfter empties a ReplicaSet once the delay has run, which starts with the first call.
func scaleDownAfter(r *release, s *replicaSet, delay time.Duration) {
	deadline, started := s.deadline()
	if !started {
		deadline = r.plan.stamp().Add(delay)
		s.Annotations[v1alpha1.AnnotationScaleDownDeadline] = deadline.UTC().Format(time.RFC3339)
	}
	if s.size() == 0 || r.plan.reached(deadline) {
		s.keep(0)
	}
}

// scaleDownOld lets the newest limit of the given ReplicaSets wait out the delay, and empties the others.
func scaleDownOld(r *release, sets replicaSets, delay time.Duration, limit *int32) {
	slices.SortFunc(sets, func(a, b *replicaSet) int { return cmp.Compare(b.revision(), a.revision()) })
	for i, s := range sets {
		if limit != nil && i >= int(*limit) {
			s.keep(0)
		} else {
			scaleDownAfter(r, s, delay)
		}
	}
}

// writeReplicaSets plans one write for each ReplicaSet that the steps have changed.
func writeReplicaSets(r *release) {
	for _, s := range r.sets {
		if (s == r.current || s == r.stable) && (!r.rescalePending || s.observed == nil) {
			s.Annotations[v1alpha1.AnnotationDesiredReplicas] = strconv.Itoa(int(r.replicas))
		}
		from, to, final := s.sizeBefore()+s.extraBefore, s.size()+s.extra, s.ReplicaSet
		if s.extra > 0 {
			s.Annotations[annotationRestartSurge] = strconv.Itoa(int(to))
			final = new(*s.ReplicaSet)
			final.Spec.Replicas = new(to)
		}
		var action plan.Action
		if from != to {
			direction := "up"
			if to < from {
				direction = "down"
			}
			action.Event = eventf(v1alpha1.ReasonScalingReplicaSet, "Scaled %s ReplicaSet %s (revision %d) from %d to %d", direction, s.Name, s.revision(), from, to)
		}
		if s.observed != nil && (from != to || s.templateChanged || s.Spec.MinReadySeconds != s.observed.Spec.MinReadySeconds ||
			!maps.Equal(s.Annotations, s.observed.Annotations)) {
			action.Change, action.Reason = UpdateReplicaSet{From: s.observed, To: final}, whyUpdated(r, s)
			// The service gets the pods that it needs, even if the rest of the plan fails.
			action.Always = to > from && s == r.stable && s.hash == r.stored.StableRS
		}
		if from != to || action.Change != nil {
			r.plan.Add(action)
		}
	}
}

func whyUpdated(r *release, s *replicaSet) string {
	gains := func(key string) bool {
		return s.Annotations[key] != "" && s.Annotations[key] != s.observed.Annotations[key]
	}
	switch resized := s.size() != s.sizeBefore(); {
	case !resized && s.extra != s.extraBefore:
		return "a restart runs an extra pod while it replaces the others"
	case !resized && s.templateChanged:
		return "the ephemeral metadata or the anti-affinity of its pods has changed"
	case !resized && gains(annotationPromotion):
		return "its revision has become the stable one"
	case !resized && gains(v1alpha1.AnnotationScaleDownDeadline):
		return "its scale-down delay begins"
	case !resized:
		return "its annotations or minReadySeconds are out of date"
	case r.losesTraffic(s):
		return "its revision was aborted"
	case s != r.current && s != r.stable:
		return "its revision is neither the current nor the stable one"
	case r.status.Abort:
		return "the stable revision takes all traffic after an abort"
	case r.promoted() || r.stable == nil || r.held() || s == r.stable && s.size() == r.replicas:
		return "it follows spec.replicas"
	case r.spec.Strategy.Canary == nil:
		return "the new revision needs its pods before the active Service is switched"
	}
	return fmt.Sprintf("the canary is to have weight %d", r.weights.ofStep())
}

func seconds(n *int32, fallback int32) time.Duration {
	return time.Duration(ptr.Deref(n, fallback)) * time.Second
}
