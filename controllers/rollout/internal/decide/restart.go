package decide

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// annotationRestartSurge holds a ReplicaSet's size while one of those pods is there for a restart.
const annotationRestartSurge = "flotilla.dev/restart-surge"

// podRecheck is how soon pods are looked at again, since nothing watches them.
const podRecheck = 30 * time.Second

func restartDue(ro *v1alpha1.Rollout, now time.Time) bool {
	return restartPending(&ro.Spec, &ro.Status) && !ro.Spec.RestartAt.After(now)
}

func restartPending(spec *v1alpha1.RolloutSpec, status *v1alpha1.RolloutStatus) bool {
	return spec.RestartAt != nil && !spec.RestartAt.Equal(status.RestartedAt)
}

func restarting(r *release) bool {
	return !r.frozen() && restartPending(r.spec, r.status) && r.plan.reached(r.spec.RestartAt.Time)
}

// recountPods corrects the ReplicaSets' counts during a restart, as they lag behind evictions.
func recountPods(r *release) {
	if !restarting(r) {
		return
	}
	for _, s := range r.sets {
		var available int32
		for _, pod := range s.pods {
			if since, ok := readySince(pod); ok && r.plan.reached(since.Add(seconds(&r.spec.MinReadySeconds, 0))) {
				available++
			}
		}
		s.available = min(s.available, available)
	}
}

// restartPods evicts the pods that are older than restartAt, a few at a time and the stable ones first. Where all are
// needed, one ReplicaSet at a time runs an extra pod. It reports whether it has evicted a ready one.
func restartPods(r *release) (evicted bool) {
	if !restarting(r) {
		return false
	}
	canary := r.spec.Strategy.Canary
	pooled := canary != nil && canary.TrafficRouting == nil
	_, unavailable := r.limits()
	total, needed := r.sets.sum((*replicaSet).size), r.replicas
	if !pooled {
		needed = max(needed, total)
	}
	budget := unavailable - needed + r.sets.sum((*replicaSet).serving)
	// Behind a Service of its own, a revision cannot do without its last pod either.
	needsOne := unavailable < r.replicas && (!pooled || canary.StableService != "")

	for _, s := range r.sets {
		if pooled && budget < 0 && s.extraBefore > 0 && s.size() > 0 && s.available > s.size() {
			s.extra = 1 // it stands in for a pod that is missing elsewhere
		}
	}
	evict := func(s *replicaSet, pod *corev1.Pod) {
		r.plan.After(Evict{Pod: pod}, "it is older than spec.restartAt")
		s.available, evicted = max(s.available-1, 0), true
	}

	left := false
	for _, s := range slices.Concat(slices.Compact(replicaSets{cmp.Or(r.stable, r.current), r.current}), r.old()) {
		surges := s.size() > 0 && r.sets.sum(func(s *replicaSet) int32 { return s.extra }) == 0 &&
			(needsOne && s.size() == 1 || unavailable == 0 && (!pooled || total <= r.replicas))
		steady := s.fresh() && s.size() >= s.sizeBefore()
		for _, pod := range s.pods {
			if !pod.CreationTimestamp.Before(r.spec.RestartAt) {
				continue
			}
			left = true
			switch _, ready := readySince(pod); {
			case !ready:
				r.plan.After(Evict{Pod: pod}, "it is older than spec.restartAt, and not ready")
			case steady && budget > 0 && (!needsOne || s.serving() > 1):
				budget--
				evict(s, pod)
			case surges:
				if s.extra = 1; steady && s.extraBefore == 1 && s.available > s.size() && (!pooled || budget >= 0) {
					evict(s, pod)
				}
			}
		}
	}
	if left {
		r.plan.Within(podRecheck)
	} else {
		r.status.RestartedAt = r.spec.RestartAt
	}
	return evicted
}

func readySince(pod *corev1.Pod) (time.Time, bool) {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.LastTransitionTime.Time, c.Status == corev1.ConditionTrue
		}
	}
	return time.Time{}, false
}
