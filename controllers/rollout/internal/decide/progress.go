package decide

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// annotationProgressPeak holds, on the current ReplicaSet, the best score since the progress deadline began. It is
// written only when the score falls, so a release in which nothing fails pays nothing for it.
const annotationProgressPeak = "flotilla.dev/progress-peak"

const defaultProgressDeadline = 600

// progress keeps the Progressing condition and the progress deadline.
type progress struct {
	*release
	analyses *analyses
	// advanced says that the release has got further than it ever was.
	advanced bool
}

// track finds whether the release has advanced. Pods that only make up for lost ones are no progress.
func (p *progress) track(evicted bool) {
	var counts v1alpha1.RolloutStatus
	countPods(p.release, &counts)
	score, last := progressScore(&counts), progressScore(p.stored)
	peak := last
	if text, ok := p.current.Annotations[annotationProgressPeak]; ok {
		peak = max(peak, number(text))
	}
	p.advanced = evicted || score > peak || p.movedOn()

	whole := p.promoted() && counts.UpdatedReplicas == p.replicas && counts.AvailableReplicas == p.replicas
	switch {
	case p.advanced || p.started || whole || !p.deadlineRuns():
		delete(p.current.Annotations, annotationProgressPeak)
	case score < last:
		p.current.Annotations[annotationProgressPeak] = strconv.FormatInt(peak, 10)
	}
}

// progressScore rises with each new pod, each old one gone, and each that gets ready or available.
func progressScore(s *v1alpha1.RolloutStatus) int64 {
	updated, old := int64(s.UpdatedReplicas), int64(s.Replicas-s.UpdatedReplicas)
	return 3*updated - old - int64(s.HPAReplicas-s.ReadyReplicas) - int64(s.HPAReplicas-s.AvailableReplicas)
}

// deadlineRuns reports whether the progress deadline counts on from the last status.
func (p *progress) deadlineRuns() bool {
	before := p.stored.Condition(v1alpha1.RolloutProgressing)
	return before != nil && before.Reason != v1alpha1.ReasonNewReplicaSetAvailable && before.Reason != v1alpha1.ReasonRolloutPaused &&
		!p.paused() && !p.status.Abort && p.fault == nil
}

// movedOn reports whether the release has something new to wait for.
func (p *progress) movedOn() bool {
	now, was := p.status, p.stored
	pausedBefore := was.Condition(v1alpha1.RolloutPaused)
	return p.current.size() != p.current.sizeBefore() || p.stable != nil && p.rescaled() ||
		now.StableRS != was.StableRS || !ptr.Equal(now.CurrentStepIndex, was.CurrentStepIndex) ||
		now.BlueGreen.ActiveSelector != was.BlueGreen.ActiveSelector ||
		now.BlueGreen.ScaleUpPreviewCheckPoint != was.BlueGreen.ScaleUpPreviewCheckPoint ||
		was.Condition(v1alpha1.RolloutInvalidSpec) != nil ||
		pausedBefore != nil && pausedBefore.Status == corev1.ConditionTrue && !p.paused()
}

// setCondition sets the Progressing condition, whose lastUpdateTime is where the progress deadline counts from.
func (p *progress) setCondition() {
	before := ptr.Deref(p.stored.Condition(v1alpha1.RolloutProgressing), v1alpha1.RolloutCondition{})
	name := p.current.Name
	switch {
	case p.status.Abort:
		if before.Reason != v1alpha1.ReasonRolloutAborted || p.stored.AbortedAt == nil {
			p.reportAbort()
		}
		return
	case p.stable == nil:
		p.set(corev1.ConditionFalse, reasonStableMissing, fmt.Sprintf("The ReplicaSet of the stable revision %s is missing, "+
			"so %q serves in its place. Restore it, undo the update, or promote it in full.", p.status.StableRS, name))
		return
	case p.paused() && !p.promoted():
		p.set(corev1.ConditionUnknown, v1alpha1.ReasonRolloutPaused, "Rollout is paused")
		return
	case healthy(p.release):
		p.set(corev1.ConditionTrue, v1alpha1.ReasonNewReplicaSetAvailable, fmt.Sprintf("ReplicaSet %q has successfully progressed.", name))
		return
	case p.current.observed == nil:
		p.restartDeadline(corev1.ConditionTrue, v1alpha1.ReasonNewReplicaSetCreated, fmt.Sprintf("Created new replica set %q", name))
	case p.started || before.Reason == "" || before.Reason == v1alpha1.ReasonReplicaSetCreateError || before.Reason == reasonStableMissing:
		p.restartDeadline(corev1.ConditionTrue, v1alpha1.ReasonFoundNewReplicaSet, fmt.Sprintf("Found new replica set %q", name))
	case before.Reason == v1alpha1.ReasonRolloutAborted:
		p.restartDeadline(corev1.ConditionUnknown, v1alpha1.ReasonRolloutRetry, "Retrying Rollout after abort")
	case before.Reason == v1alpha1.ReasonRolloutPaused:
		p.restartDeadline(corev1.ConditionUnknown, v1alpha1.ReasonRolloutResumed, "Rollout is resumed")
	case before.Reason == v1alpha1.ReasonNewReplicaSetAvailable:
		p.restartDeadline(corev1.ConditionTrue, v1alpha1.ReasonReplicaSetNotAvailable, "Rollout does not have minimum availability")
	case p.advanced:
		p.restartDeadline(corev1.ConditionTrue, v1alpha1.ReasonReplicaSetUpdated, fmt.Sprintf("ReplicaSet %q is progressing.", name))
	}
	if !p.overdue() {
		return
	}
	timedOut := fmt.Sprintf("ReplicaSet %q has timed out progressing.", name)
	if p.spec.ProgressDeadlineAbort && !p.promoted() {
		p.abort(timedOut)
		p.reportAbort()
	} else {
		p.set(corev1.ConditionFalse, v1alpha1.ReasonProgressDeadlineExceeded, timedOut)
	}
}

func (p *progress) reportAbort() {
	message := strings.TrimSuffix(fmt.Sprintf("Rollout aborted update to revision %d: %s", p.current.revision(), p.abortCause), ": ")
	p.set(corev1.ConditionFalse, v1alpha1.ReasonRolloutAborted, message)
	p.plan.warn(v1alpha1.ReasonRolloutAborted, "%s", message)
}

func (p *progress) set(status corev1.ConditionStatus, reason, message string) {
	setCondition(p.release, v1alpha1.RolloutCondition{Type: v1alpha1.RolloutProgressing, Status: status, Reason: reason, Message: message})
}

// restartDeadline also starts the deadline afresh.
func (p *progress) restartDeadline(status corev1.ConditionStatus, reason, message string) {
	p.set(status, reason, message)
	p.status.Condition(v1alpha1.RolloutProgressing).LastUpdateTime = p.plan.stamp()
}

// overdue reports whether the progress deadline has passed. It does not run during a wait that the spec asks for.
func (p *progress) overdue() bool {
	step, progressing := p.steps.current(), p.status.Condition(v1alpha1.RolloutProgressing)
	analysing := func(run *v1alpha1.RolloutAnalysisRunStatus) bool { return run != nil && !run.Status.Completed() }
	if progressing == nil || p.paused() || step != nil && (step.Pause != nil || step.Analysis != nil || step.Experiment != nil) ||
		analysing(p.status.BlueGreen.PrePromotionAnalysisRunStatus) || analysing(p.status.BlueGreen.PostPromotionAnalysisRunStatus) ||
		p.promoted() && slices.ContainsFunc(p.old(), func(s *replicaSet) bool { _, waiting := s.deadline(); return waiting && s.size() > 0 }) ||
		step == nil && p.current.serving() >= p.replicas && p.analyses.unproven() {
		return false
	}
	// The stored time is rounded down, so without a second more the deadline would come early.
	return progressing.Reason == v1alpha1.ReasonProgressDeadlineExceeded ||
		p.plan.reached(progressing.LastUpdateTime.Add(seconds(p.spec.ProgressDeadlineSeconds, defaultProgressDeadline)+time.Second))
}
