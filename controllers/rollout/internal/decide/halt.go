package decide

// Trouble stops the release and not the service: the revisions that run go on following replicas, and an abort works.

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
)

const reasonStableMissing = "StableReplicaSetMissing"

// Invalid is the Fault of a Rollout whose spec cannot be carried out.
func Invalid(ro *v1alpha1.Rollout, cause error) *v1alpha1.RolloutCondition {
	return &v1alpha1.RolloutCondition{
		Type: v1alpha1.RolloutInvalidSpec, Status: corev1.ConditionTrue, Reason: v1alpha1.ReasonInvalidSpec,
		Message: fmt.Sprintf("The Rollout %q is invalid: %v", ro.Name, cause),
	}
}

// CreateRefused is the Fault of a Rollout whose ReplicaSet was turned down, by a quota for example.
func CreateRefused(cause error) *v1alpha1.RolloutCondition {
	return &v1alpha1.RolloutCondition{
		Type: v1alpha1.RolloutProgressing, Status: corev1.ConditionFalse, Reason: v1alpha1.ReasonReplicaSetCreateError,
		Message: fmt.Sprintf("Failed to create new replica set: %v", cause),
	}
}

// Frozen is the Fault of a Rollout that is reconciled only for its abort, or while what it names cannot be read. The
// status does not show it, nor claim to have seen the spec.
func Frozen() *v1alpha1.RolloutCondition { return &v1alpha1.RolloutCondition{} }

func (p *pass) frozen() bool { return p.Fault != nil && p.Fault.Type == "" }

// valid reports that the strategy being followed is the spec's own.
func (p *pass) valid() bool { return p.Fault == nil || p.Fault.Reason == reasonStableMissing }

// stableMissing is the Fault of a new template while another serves in place of the stable one. With no stable
// ReplicaSet to share traffic with, it could only skip its steps. Where nothing serves, it is a first revision.
func (p *pass) stableMissing() *v1alpha1.RolloutCondition {
	stable, serving := p.was.StableRS, p.find(p.was.CurrentPodHash)
	if stable == "" || stable == p.Hashes.Label || p.find(stable) != nil || p.was.PromoteFull {
		return nil
	}
	if serving == nil || serving == p.current || p.was.Abort && serving.size() == 0 {
		return nil
	}
	return &v1alpha1.RolloutCondition{
		Type: v1alpha1.RolloutProgressing, Status: corev1.ConditionFalse, Reason: reasonStableMissing,
		Message: fmt.Sprintf("The ReplicaSet of the stable revision %s is missing, so the new template waits. "+
			"Restore the ReplicaSet, go back to its template, or promote in full.", stable),
	}
}

// beginHalted takes the revisions from the status, and heeds the template only if it is the stable one. It reports
// whether there is any revision to look after.
func (p *pass) beginHalted() bool {
	p.stable = p.find(p.was.StableRS)
	if p.stable == nil && p.Hashes.Label == p.was.StableRS && p.Fault.Type == v1alpha1.RolloutInvalidSpec && p.replicas >= 0 {
		p.stable = newSet(revision.NewReplicaSet(p.Rollout, p.Hashes.Label))
		p.stable.was, p.current, p.sets = nil, p.stable, append(p.sets, p.stable)
		p.claimCurrent()
		p.doQuietly(CreateReplicaSet{ReplicaSet: p.stable.ReplicaSet})
	}
	if p.stable != nil && p.promoted() && p.was.CurrentPodHash != p.stable.hash && !p.frozen() && !p.abortOvertaken() {
		p.Status.CurrentPodHash = p.stable.hash
		p.startRelease(true)
	}
	if p.current = p.find(p.Status.CurrentPodHash); p.current == nil && p.stable != nil {
		// It has been deleted. This stand-in has no pods, and is not among the sets that are written.
		p.current = newSet(&appsv1.ReplicaSet{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.LabelPodTemplateHash: p.Status.CurrentPodHash}},
			Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32)},
		})
	}
	if p.current == nil || p.was.StableRS == "" {
		return false
	}
	if p.valid() {
		p.annotate()
	}
	if p.replicas < 0 {
		sized := cmp.Or(p.stable, p.current)
		p.replicas = max(int32(number(sized.Annotations[v1alpha1.AnnotationDesiredReplicas])), sized.size())
	}
	return true
}

func (p *pass) reportFault() {
	if p.frozen() {
		if c := p.Status.Condition(v1alpha1.RolloutProgressing); c != nil && c.Reason == v1alpha1.ReasonRolloutAborted {
			p.Status.Phase, p.Status.Message = p.phase()
		}
		return
	}
	if p.Fault.Type != v1alpha1.RolloutInvalidSpec {
		p.dropCondition(v1alpha1.RolloutInvalidSpec)
	}
	p.setCondition(*p.Fault)
	p.Status.ObservedGeneration = strconv.FormatInt(p.Rollout.Generation, 10)
	p.Status.Phase, p.Status.Message = v1alpha1.RolloutPhaseDegraded, p.Fault.Reason+": "+p.Fault.Message
	if !strings.HasPrefix(p.was.Message, p.Status.Message) {
		p.warn(p.Fault.Reason, "%s", p.Fault.Message)
	}
}

// serveWithoutStable lets the current revision stand in for a stable one whose ReplicaSet is gone, unless it is
// aborted. That is no promotion: if the ReplicaSet comes back, the release goes on from its step.
func (p *pass) serveWithoutStable() {
	if p.Status.Abort {
		return
	}
	p.current.keep(p.replicas)
	p.stable = p.current
	if strategy := p.spec.Strategy; strategy.Canary != nil {
		p.steer()
	} else {
		p.pointIfServing(strategy.BlueGreen.ActiveService, p.current)
	}
	p.stable = nil
}
