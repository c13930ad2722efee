package decide

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/conditions"
)

// conclude fills in the parts of the status that only report.
func (p *pass) conclude() {
	p.Status.ObservedGeneration = strconv.FormatInt(p.Rollout.Generation, 10)
	if p.promoteCause != "" {
		p.tell(v1alpha1.ReasonRolloutCompleted, "Rollout completed update to revision %d (%s): %s",
			p.current.revision(), p.current.hash, p.promoteCause)
	}
	// While a ReplicaSet is about to report, counts alone are not worth a write.
	if !p.allFresh() && !p.resized() && p.was.Phase == v1alpha1.RolloutPhaseProgressing &&
		reflect.DeepEqual(&p.Status, p.was) && !p.overdue() {
		return
	}
	p.count()
	p.judgeProgress()
	p.setConditions()
	p.tickClock()
	p.Status.Phase, p.Status.Message = p.phase()
}

func (p *pass) count() {
	status := &p.Status
	status.Replicas = sum(p.sets, func(s *set) int32 { return s.Status.Replicas })
	status.UpdatedReplicas = p.current.Status.Replicas

	counted, selector := p.sets, p.spec.Selector
	if active := p.find(status.BlueGreen.ActiveSelector); active != nil {
		counted, selector = []*set{active}, active.Spec.Selector
	}
	status.HPAReplicas = sum(counted, func(s *set) int32 { return s.Status.Replicas })
	status.ReadyReplicas = sum(counted, func(s *set) int32 { return s.Status.ReadyReplicas })
	status.AvailableReplicas = sum(counted, func(s *set) int32 { return s.Status.AvailableReplicas })
	status.Selector = metav1.FormatLabelSelector(selector)
}

func (p *pass) phase() (v1alpha1.RolloutPhase, string) {
	status := &p.Status
	progressing := status.Condition(v1alpha1.RolloutProgressing)
	switch {
	case progressing.Status == corev1.ConditionFalse:
		return v1alpha1.RolloutPhaseDegraded, progressing.Reason + ": " + progressing.Message
	case p.spec.Paused:
		return v1alpha1.RolloutPhasePaused, "manually paused"
	case len(status.PauseConditions) > 0:
		return v1alpha1.RolloutPhasePaused, string(status.PauseConditions[0].Reason)
	}
	if pending := p.pending(); pending != "" {
		return v1alpha1.RolloutPhaseProgressing, pending
	}
	return v1alpha1.RolloutPhaseHealthy, ""
}

// pending says what keeps the Rollout from being healthy, if anything does.
func (p *pass) pending() string {
	status, canary := &p.Status, p.spec.Strategy.Canary
	_, relabelling := p.current.Annotations[annotationStaleMetadata]
	switch {
	case restartPending(p.spec, status):
		return "rollout is restarting"
	case status.UpdatedReplicas < p.replicas:
		return "more replicas need to be updated"
	case status.AvailableReplicas < status.UpdatedReplicas:
		return "updated replicas are still becoming available"
	case canary == nil && status.BlueGreen.ActiveSelector != p.current.hash:
		return "active service cutover pending"
	case canary == nil && !p.promoted():
		return "waiting for analysis to complete"
	case canary != nil && canary.TrafficRouting == nil && status.Replicas > status.UpdatedReplicas:
		return "old replicas are pending termination"
	case !p.accepted():
		return p.awaitedRouter()
	case !p.promoted():
		return "waiting for all steps to complete"
	case canary != nil && p.weight() > 0:
		return "traffic is moving to the stable service"
	case relabelling:
		return "pod metadata is being updated"
	}
	return ""
}

// Refuse returns the status of a Rollout whose spec cannot be carried out. Its progress is kept as it is.
func Refuse(ro *v1alpha1.Rollout, cause error, now time.Time) v1alpha1.RolloutStatus {
	return halt(ro, now, v1alpha1.RolloutCondition{
		Type: v1alpha1.RolloutInvalidSpec, Status: corev1.ConditionTrue, Reason: v1alpha1.ReasonInvalidSpec,
		Message: fmt.Sprintf("The Rollout %q is invalid: %v", ro.Name, cause),
	})
}

// CreateFailed returns the status of a Rollout whose ReplicaSet was turned down, by a quota for example.
func CreateFailed(ro *v1alpha1.Rollout, cause error, now time.Time) v1alpha1.RolloutStatus {
	return halt(ro, now, v1alpha1.RolloutCondition{
		Type: v1alpha1.RolloutProgressing, Status: corev1.ConditionFalse, Reason: v1alpha1.ReasonReplicaSetCreateError,
		Message: fmt.Sprintf("Failed to create new replica set: %v", cause),
	})
}

func halt(ro *v1alpha1.Rollout, now time.Time, condition v1alpha1.RolloutCondition) v1alpha1.RolloutStatus {
	p := &pass{now: now, Plan: Plan{Status: *ro.Status.DeepCopy()}}
	if condition.Type != v1alpha1.RolloutInvalidSpec {
		p.dropCondition(v1alpha1.RolloutInvalidSpec)
	}
	p.setCondition(condition)
	p.Status.ObservedGeneration = strconv.FormatInt(ro.Generation, 10)
	p.Status.Phase, p.Status.Message = v1alpha1.RolloutPhaseDegraded, condition.Reason+": "+condition.Message
	return p.Status
}

// setCondition keeps the times of a condition that says the same as before.
func (p *pass) setCondition(want v1alpha1.RolloutCondition) {
	c := p.Status.Condition(want.Type)
	if c == nil {
		p.Status.Conditions = append(p.Status.Conditions, v1alpha1.RolloutCondition{Type: want.Type})
		c = p.Status.Condition(want.Type)
	}
	fields := conditions.Fields{Status: &c.Status, Reason: &c.Reason, Message: &c.Message, Updated: &c.LastUpdateTime, Transitioned: &c.LastTransitionTime}
	fields.Set(want.Status, want.Reason, want.Message, p.stamp())
}

func (p *pass) dropCondition(t v1alpha1.RolloutConditionType) {
	p.Status.Conditions = slices.DeleteFunc(p.Status.Conditions, func(c v1alpha1.RolloutCondition) bool { return c.Type == t })
}
