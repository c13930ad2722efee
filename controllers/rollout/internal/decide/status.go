package decide

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// report writes the parts of the status that no step reads, and says what the Rollout waits for.
type report struct {
	*release
	services *services
	analyses *analyses
	progress *progress
	// unaccepted is what a router has against the weights.
	unaccepted string
}

func (r report) write() {
	if r.fault == nil {
		r.status.ObservedGeneration = strconv.FormatInt(r.rollout.Generation, 10)
	}
	if r.promoteCause != "" {
		r.plan.record(v1alpha1.ReasonRolloutCompleted, "Rollout completed update to revision %d (%s): %s",
			r.current.revision(), r.current.hash, r.promoteCause)
	}
	// While a ReplicaSet is about to report, counts alone are not worth a write.
	if r.fault == nil && !r.sets.allFresh() && !r.sets.resized() && r.stored.Phase == v1alpha1.RolloutPhaseProgressing &&
		reflect.DeepEqual(r.status, r.stored) && !r.progress.overdue() {
		return
	}
	r.status.Selector = metav1.FormatLabelSelector(countPods(r.release, r.status))
	if r.fault == nil {
		r.progress.setCondition()
	} else if r.status.Abort && r.stored.AbortedAt == nil {
		r.progress.reportAbort()
	}
	setConditions(r.release)
	updateDuration(r.release)
	if r.fault == nil {
		r.status.Phase, r.status.Message = r.phase()
	} else {
		r.writeFault()
	}
	if why := r.whyAbortWaits(); !strings.HasSuffix(r.status.Message, why) {
		r.status.Message += why
	}
}

// countPods fills in the numbers of pods, and returns the selector of those that an autoscaler should look at.
func countPods(r *release, status *v1alpha1.RolloutStatus) *metav1.LabelSelector {
	status.Replicas = r.sets.sum(func(s *replicaSet) int32 { return s.Status.Replicas })
	status.UpdatedReplicas = r.current.Status.Replicas

	counted, selector := r.sets, r.spec.Selector
	if active := r.sets.find(r.status.BlueGreen.ActiveSelector); active != nil {
		counted, selector = replicaSets{active}, active.Spec.Selector
	}
	status.HPAReplicas = counted.sum(func(s *replicaSet) int32 { return s.Status.Replicas })
	status.ReadyReplicas = counted.sum(func(s *replicaSet) int32 { return s.Status.ReadyReplicas })
	status.AvailableReplicas = counted.sum(func(s *replicaSet) int32 { return s.Status.AvailableReplicas })
	return selector
}

func (r report) phase() (v1alpha1.RolloutPhase, string) {
	status := r.status
	progressing := status.Condition(v1alpha1.RolloutProgressing)
	switch {
	case progressing.Status == corev1.ConditionFalse:
		return v1alpha1.RolloutPhaseDegraded, progressing.Reason + ": " + progressing.Message
	case r.spec.Paused:
		return v1alpha1.RolloutPhasePaused, "manually paused"
	case len(status.PauseConditions) > 0:
		return v1alpha1.RolloutPhasePaused, string(status.PauseConditions[0].Reason)
	}
	if pending := r.pending(); pending.Reason != "" {
		return v1alpha1.RolloutPhaseProgressing, pending.Message
	}
	return v1alpha1.RolloutPhaseHealthy, ""
}

func (r report) writeFault() {
	if r.frozen() {
		if c := r.status.Condition(v1alpha1.RolloutProgressing); c != nil && c.Reason == v1alpha1.ReasonRolloutAborted {
			r.status.Phase, r.status.Message = r.phase()
		}
		return
	}
	if r.fault.Type != v1alpha1.RolloutInvalidSpec {
		dropCondition(r.release, v1alpha1.RolloutInvalidSpec)
	}
	setCondition(r.release, r.fault.RolloutCondition)
	r.status.ObservedGeneration = strconv.FormatInt(r.rollout.Generation, 10)
	r.status.Phase, r.status.Message = v1alpha1.RolloutPhaseDegraded, r.fault.Reason+": "+r.fault.Message
	if !strings.HasPrefix(r.stored.Message, r.status.Message) {
		r.plan.warn(r.fault.Reason, "%s", r.fault.Message)
	}
}

// whyAbortWaits ends the status message of an aborted Rollout whose new pods still serve.
func (r report) whyAbortWaits() string {
	var serves bool
	switch canary := r.spec.Strategy.Canary; {
	case !r.status.Abort:
		return ""
	case r.stable == nil:
		return fmt.Sprintf("; the ReplicaSet of the stable revision %s is missing", r.status.StableRS)
	case canary == nil:
		serves = r.status.BlueGreen.ActiveSelector != r.stable.hash && r.current.size() > 0
	case canary.TrafficRouting == nil:
		serves = r.current.size() > 0
	default:
		stableRole, _ := pingPong(r.release)
		unpinned := !r.selected.selects(canary.StableService, r.stable) || !r.selected.selects(stableRole, r.stable) || r.services.stableHash() == ""
		serves = r.weights.canary() > 0 || unpinned && r.current.size() > 0
	}
	if !serves || r.stable.serving() >= r.half() {
		return ""
	}
	return fmt.Sprintf("; the aborted pods keep traffic until half of the stable pods are available (%d of %d are)", r.stable.serving(), r.replicas)
}
