package decide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

const defaultProgressDeadline = 600

func (p *pass) paused() bool { return p.spec.Paused || len(p.Status.PauseConditions) > 0 }

// healthy reports whether the current revision is promoted and whole, and a canary's old pods are gone.
func (p *pass) healthy() bool {
	status := &p.Status
	if !p.promoted() || status.UpdatedReplicas != p.replicas || status.AvailableReplicas != p.replicas {
		return false
	}
	if p.spec.Strategy.Canary != nil {
		return status.Replicas == p.replicas
	}
	return status.BlueGreen.ActiveSelector == p.current.hash
}

// judgeProgress sets the Progressing condition, whose lastUpdateTime is where the progress deadline counts from.
func (p *pass) judgeProgress() {
	before := ptr.Deref(p.was.Condition(v1alpha1.RolloutProgressing), v1alpha1.RolloutCondition{})
	name := p.current.Name
	switch {
	case p.Status.Abort:
		if before.Reason != v1alpha1.ReasonRolloutAborted || p.was.AbortedAt == nil {
			p.reportAbort()
		}
		return
	case p.stable == nil:
		p.setProgressing(corev1.ConditionFalse, reasonStableMissing, fmt.Sprintf("The ReplicaSet of the stable revision %s is missing, "+
			"so %q serves in its place. Restore it, undo the update, or promote it in full.", p.Status.StableRS, name))
		return
	case p.paused() && !p.promoted():
		p.setProgressing(corev1.ConditionUnknown, v1alpha1.ReasonRolloutPaused, "Rollout is paused")
		return
	case p.healthy():
		p.setProgressing(corev1.ConditionTrue, v1alpha1.ReasonNewReplicaSetAvailable, fmt.Sprintf("ReplicaSet %q has successfully progressed.", name))
		return
	case p.current.was == nil:
		p.progress(corev1.ConditionTrue, v1alpha1.ReasonNewReplicaSetCreated, fmt.Sprintf("Created new replica set %q", name))
	case p.began || before.Reason == "" || before.Reason == v1alpha1.ReasonReplicaSetCreateError || before.Reason == reasonStableMissing:
		p.progress(corev1.ConditionTrue, v1alpha1.ReasonFoundNewReplicaSet, fmt.Sprintf("Found new replica set %q", name))
	case before.Reason == v1alpha1.ReasonRolloutAborted:
		p.progress(corev1.ConditionUnknown, v1alpha1.ReasonRolloutRetry, "Retrying Rollout after abort")
	case before.Reason == v1alpha1.ReasonRolloutPaused:
		p.progress(corev1.ConditionUnknown, v1alpha1.ReasonRolloutResumed, "Rollout is resumed")
	case before.Reason == v1alpha1.ReasonNewReplicaSetAvailable:
		p.progress(corev1.ConditionTrue, v1alpha1.ReasonReplicaSetNotAvailable, "Rollout does not have minimum availability")
	case p.advanced:
		p.progress(corev1.ConditionTrue, v1alpha1.ReasonReplicaSetUpdated, fmt.Sprintf("ReplicaSet %q is progressing.", name))
	}
	if !p.overdue() {
		return
	}
	timedOut := fmt.Sprintf("ReplicaSet %q has timed out progressing.", name)
	if p.spec.ProgressDeadlineAbort && !p.promoted() {
		p.abort(timedOut)
		p.reportAbort()
	} else {
		p.setProgressing(corev1.ConditionFalse, v1alpha1.ReasonProgressDeadlineExceeded, timedOut)
	}
}

func (p *pass) reportAbort() {
	message := strings.TrimSuffix(fmt.Sprintf("Rollout aborted update to revision %d: %s", p.current.revision(), p.abortCause), ": ")
	p.setProgressing(corev1.ConditionFalse, v1alpha1.ReasonRolloutAborted, message)
	p.warn(v1alpha1.ReasonRolloutAborted, "%s", message)
}

func (p *pass) setProgressing(status corev1.ConditionStatus, reason, message string) {
	p.setCondition(v1alpha1.RolloutCondition{Type: v1alpha1.RolloutProgressing, Status: status, Reason: reason, Message: message})
}

// progress also starts the deadline afresh.
func (p *pass) progress(status corev1.ConditionStatus, reason, message string) {
	p.setProgressing(status, reason, message)
	p.Status.Condition(v1alpha1.RolloutProgressing).LastUpdateTime = p.stamp()
}

// overdue reports whether the progress deadline has passed. It does not run during a wait that the spec asks for.
func (p *pass) overdue() bool {
	step, progressing := p.step(), p.Status.Condition(v1alpha1.RolloutProgressing)
	analysing := func(run *v1alpha1.RolloutAnalysisRunStatus) bool { return run != nil && !run.Status.Completed() }
	if progressing == nil || p.paused() || step != nil && (step.Pause != nil || step.Analysis != nil || step.Experiment != nil) ||
		analysing(p.Status.BlueGreen.PrePromotionAnalysisRunStatus) || analysing(p.Status.BlueGreen.PostPromotionAnalysisRunStatus) ||
		p.promoted() && slices.ContainsFunc(p.old(), func(s *set) bool { _, waiting := s.deadline(); return waiting && s.size() > 0 }) ||
		step == nil && p.current.serving() >= p.replicas && p.unproven() {
		return false
	}
	// The stored time is rounded down, so without a second more the deadline would come early.
	return progressing.Reason == v1alpha1.ReasonProgressDeadlineExceeded ||
		p.reached(progressing.LastUpdateTime.Add(seconds(p.spec.ProgressDeadlineSeconds, defaultProgressDeadline)+time.Second))
}

func (p *pass) setConditions() {
	if p.Fault == nil {
		p.dropCondition(v1alpha1.RolloutInvalidSpec)
	}
	set := func(t v1alpha1.RolloutConditionType, holds bool, reason, yes, no string) {
		condition := v1alpha1.RolloutCondition{Type: t, Status: corev1.ConditionFalse, Reason: reason, Message: no}
		if holds {
			condition.Status, condition.Message = corev1.ConditionTrue, yes
		}
		p.setCondition(condition)
	}
	available := p.Status.AvailableReplicas >= p.replicas && (p.spec.Strategy.Canary != nil || p.Status.BlueGreen.ActiveSelector != "")
	set(v1alpha1.RolloutAvailable, available, v1alpha1.ReasonAvailable, "Rollout has minimum availability", "Rollout does not have minimum availability")
	set(v1alpha1.RolloutCompleted, p.promoted(), v1alpha1.ReasonRolloutCompleted, v1alpha1.ReasonRolloutCompleted, v1alpha1.ReasonRolloutCompleted)
	// These two appear when they first hold.
	if healthy := p.healthy() && !p.paused() && p.Fault == nil; healthy || p.was.Condition(v1alpha1.RolloutHealthy) != nil {
		set(v1alpha1.RolloutHealthy, healthy, v1alpha1.ReasonRolloutHealthy, "Rollout is healthy", "Rollout is not healthy")
	}
	if p.paused() || p.was.Condition(v1alpha1.RolloutPaused) != nil {
		set(v1alpha1.RolloutPaused, p.paused(), v1alpha1.ReasonRolloutPaused, "Rollout is paused", "Rollout is paused")
	}
	p.reportReplicaFailure()
}

func (p *pass) reportReplicaFailure() {
	for _, s := range append([]*set{p.current}, p.sets...) {
		for _, c := range s.Status.Conditions {
			if c.Type == appsv1.ReplicaSetReplicaFailure {
				p.setCondition(v1alpha1.RolloutCondition{Type: v1alpha1.RolloutReplicaFailure, Status: c.Status, Reason: c.Reason, Message: c.Message})
				return
			}
		}
	}
	p.dropCondition(v1alpha1.RolloutReplicaFailure)
}
