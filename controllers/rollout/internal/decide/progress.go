package decide

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// annotationProgressPeak holds, on the current ReplicaSet, the best score since the progress deadline began. It is
// written only when the score falls, so a release in which nothing fails pays nothing for it.
const annotationProgressPeak = "flotilla.dev/progress-peak"

// progressScore rises with each new pod, each old one gone, and each that gets ready or available.
func progressScore(s *v1alpha1.RolloutStatus) int64 {
	updated, old := int64(s.UpdatedReplicas), int64(s.Replicas-s.UpdatedReplicas)
	return 3*updated - old - int64(s.HPAReplicas-s.ReadyReplicas) - int64(s.HPAReplicas-s.AvailableReplicas)
}

// trackProgress finds whether the release has advanced. Pods that only make up for lost ones are no progress.
func (p *pass) trackProgress() {
	var counts v1alpha1.RolloutStatus
	p.count(&counts)
	score, last := progressScore(&counts), progressScore(p.was)
	peak := last
	if text, ok := p.current.Annotations[annotationProgressPeak]; ok {
		peak = max(peak, number(text))
	}
	p.advanced = p.advanced || score > peak || p.movedOn()

	whole := p.promoted() && counts.UpdatedReplicas == p.replicas && counts.AvailableReplicas == p.replicas
	switch {
	case p.advanced || p.began || whole || !p.deadlineRuns():
		delete(p.current.Annotations, annotationProgressPeak)
	case score < last:
		p.current.Annotations[annotationProgressPeak] = strconv.FormatInt(peak, 10)
	}
}

// deadlineRuns reports whether the progress deadline counts on from the last status.
func (p *pass) deadlineRuns() bool {
	before := p.was.Condition(v1alpha1.RolloutProgressing)
	return before != nil && before.Reason != v1alpha1.ReasonNewReplicaSetAvailable && before.Reason != v1alpha1.ReasonRolloutPaused &&
		!p.paused() && !p.Status.Abort && p.Fault == nil
}

// movedOn reports whether the release has something new to wait for.
func (p *pass) movedOn() bool {
	now, was := &p.Status, p.was
	pausedBefore := was.Condition(v1alpha1.RolloutPaused)
	return p.current.size() != p.current.sizeBefore() || p.stable != nil && p.rescaled() ||
		now.StableRS != was.StableRS || !ptr.Equal(now.CurrentStepIndex, was.CurrentStepIndex) ||
		now.BlueGreen.ActiveSelector != was.BlueGreen.ActiveSelector ||
		now.BlueGreen.ScaleUpPreviewCheckPoint != was.BlueGreen.ScaleUpPreviewCheckPoint ||
		was.Condition(v1alpha1.RolloutInvalidSpec) != nil ||
		pausedBefore != nil && pausedBefore.Status == corev1.ConditionTrue && !p.paused()
}
