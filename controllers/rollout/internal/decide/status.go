package decide

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/conditions"
)

// conclude fills in the parts of the status that only report.
func (p *pass) conclude() {
	if p.Fault == nil {
		p.Status.ObservedGeneration = strconv.FormatInt(p.Rollout.Generation, 10)
	}
	if p.promoteCause != "" {
		p.tell(v1alpha1.ReasonRolloutCompleted, "Rollout completed update to revision %d (%s): %s",
			p.current.revision(), p.current.hash, p.promoteCause)
	}
	// While a ReplicaSet is about to report, counts alone are not worth a write.
	if p.Fault == nil && !p.allFresh() && !p.resized() && p.was.Phase == v1alpha1.RolloutPhaseProgressing &&
		reflect.DeepEqual(&p.Status, p.was) && !p.overdue() {
		return
	}
	p.Status.Selector = metav1.FormatLabelSelector(p.count(&p.Status))
	if p.Fault == nil {
		p.judgeProgress()
	} else if p.Status.Abort && p.was.AbortedAt == nil {
		p.reportAbort()
	}
	p.setConditions()
	p.tickClock()
	if p.Fault == nil {
		p.Status.Phase, p.Status.Message = p.phase()
	} else {
		p.reportFault()
	}
	if why := p.whyAbortWaits(); !strings.HasSuffix(p.Status.Message, why) {
		p.Status.Message += why
	}
}

// count fills in the numbers of pods, and returns the selector of those that an autoscaler should look at.
func (p *pass) count(status *v1alpha1.RolloutStatus) *metav1.LabelSelector {
	status.Replicas = sum(p.sets, func(s *set) int32 { return s.Status.Replicas })
	status.UpdatedReplicas = p.current.Status.Replicas

	counted, selector := p.sets, p.spec.Selector
	if active := p.find(p.Status.BlueGreen.ActiveSelector); active != nil {
		counted, selector = []*set{active}, active.Spec.Selector
	}
	status.HPAReplicas = sum(counted, func(s *set) int32 { return s.Status.Replicas })
	status.ReadyReplicas = sum(counted, func(s *set) int32 { return s.Status.ReadyReplicas })
	status.AvailableReplicas = sum(counted, func(s *set) int32 { return s.Status.AvailableReplicas })
	return selector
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
	case p.step() == nil && p.unproven():
		return "waiting for each metric of the background analysis to pass"
	case !p.promoted():
		return "waiting for all steps to complete"
	case canary != nil && p.weight() > 0:
		return "traffic is moving to the stable service"
	case relabelling:
		return "pod metadata is being updated"
	}
	return ""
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
