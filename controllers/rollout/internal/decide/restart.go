package decide

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// annotationRestartSurge holds a ReplicaSet's size while one of those pods is there for a restart.
const annotationRestartSurge = "flotilla.dev/restart-surge"

// podRecheck is how soon pods are looked at again, since nothing watches them.
const podRecheck = 30 * time.Second

// NeedsPods reports whether a decision reads the Rollout's pods: for a restart, or for an abort that may lack room.
func NeedsPods(ro *v1alpha1.Rollout, sets []*appsv1.ReplicaSet, now time.Time) bool {
	return restartDue(ro, now) || abortMayLackRoom(ro, sets)
}

func restartDue(ro *v1alpha1.Rollout, now time.Time) bool {
	return restartPending(&ro.Spec, &ro.Status) && !ro.Spec.RestartAt.After(now)
}

func restartPending(spec *v1alpha1.RolloutSpec, status *v1alpha1.RolloutStatus) bool {
	return spec.RestartAt != nil && !spec.RestartAt.Equal(status.RestartedAt)
}

func (p *pass) restarting() bool {
	return !p.frozen() && restartPending(p.spec, &p.Status) && p.reached(p.spec.RestartAt.Time)
}

func (p *pass) podsOf(s *set) (pods []*corev1.Pod) {
	for i := range p.Pods {
		if pod := &p.Pods[i]; pod.DeletionTimestamp == nil && metav1.IsControlledBy(pod, s) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// recountPods corrects the ReplicaSets' counts during a restart, as they lag behind evictions.
func (p *pass) recountPods() {
	if !p.restarting() {
		return
	}
	for _, s := range p.sets {
		var available int32
		for _, pod := range p.podsOf(s) {
			if since, ok := readySince(pod); ok && p.reached(since.Add(seconds(&p.spec.MinReadySeconds, 0))) {
				available++
			}
		}
		s.available = min(s.available, available)
	}
}

// restart evicts the pods that are older than restartAt, a few at a time and the stable ones first. Where none can be
// spared, one ReplicaSet at a time runs an extra pod.
func (p *pass) restart() {
	if !p.restarting() {
		return
	}
	canary := p.spec.Strategy.Canary
	pooled := canary != nil && canary.TrafficRouting == nil
	_, unavailable := p.limits()
	total, needed := sum(p.sets, (*set).size), p.replicas
	if !pooled {
		needed = max(needed, total)
	}
	budget := unavailable - needed + sum(p.sets, (*set).serving)
	// Behind a Service of its own, a revision cannot spare its last pod either.
	needsOne := unavailable < p.replicas && (!pooled || canary.StableService != "")

	for _, s := range p.sets {
		if pooled && budget < 0 && s.extraBefore > 0 && s.size() > 0 && s.available > s.size() {
			s.extra = 1 // it stands in for a pod that is missing elsewhere
		}
	}

	left := false
	for _, s := range slices.Concat(slices.Compact([]*set{cmp.Or(p.stable, p.current), p.current}), p.old()) {
		surges := s.size() > 0 && sum(p.sets, func(s *set) int32 { return s.extra }) == 0 &&
			(needsOne && s.size() == 1 || unavailable == 0 && (!pooled || total <= p.replicas))
		steady := s.fresh() && s.size() >= s.sizeBefore()
		for _, pod := range p.podsOf(s) {
			if !pod.CreationTimestamp.Before(p.spec.RestartAt) {
				continue
			}
			left = true
			switch _, ready := readySince(pod); {
			case !ready:
				p.doQuietly(Evict{Pod: pod})
			case steady && budget > 0 && (!needsOne || s.serving() > 1):
				budget--
				p.evict(s, pod)
			case surges:
				if s.extra = 1; steady && s.extraBefore == 1 && s.available > s.size() && (!pooled || budget >= 0) {
					p.evict(s, pod)
				}
			}
		}
	}
	if left {
		p.reached(p.now.Add(podRecheck))
	} else {
		p.Status.RestartedAt = p.spec.RestartAt
	}
}

func (p *pass) evict(s *set, pod *corev1.Pod) {
	p.doQuietly(Evict{Pod: pod})
	s.available, p.advanced = max(s.available-1, 0), true
}

func readySince(pod *corev1.Pod) (time.Time, bool) {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.LastTransitionTime.Time, c.Status == corev1.ConditionTrue
		}
	}
	return time.Time{}, false
}
