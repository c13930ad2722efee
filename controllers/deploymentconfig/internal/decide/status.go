package decide

import (
	"fmt"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/conditions"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
)

func (p *pass) report() {
	status, latest := &p.dc.Status, p.latest()
	if latest == nil || deployconfig.Ended(latest) || p.invalid != "" || status.ObservedGeneration == 0 {
		status.ObservedGeneration = p.dc.Generation
	}
	p.count()
	status.Conditions = nil
	p.reportAvailable()
	p.reportProgress(latest)
	if p.waiting != "" {
		p.setCondition(dcv1.ConditionImagesResolved, corev1.ConditionFalse, "WaitingForImage", p.waiting)
	}
	if p.invalid == "" {
		status.Selector = labels.Merge(p.dc.Spec.Selector, labels.Set{deployconfig.LabelPodConfig: p.dc.Name}).String()
	} else if p.setCondition(dcv1.ConditionInvalidSpec, corev1.ConditionTrue, "InvalidSpec", p.invalid) {
		p.warn("InvalidSpec", "%s", p.invalid)
	}
	p.plan.Status = *status
}

func (p *pass) count() {
	s := &p.dc.Status
	s.Replicas, s.UpdatedReplicas, s.ReadyReplicas, s.AvailableReplicas = 0, 0, 0, 0
	var wanted int32
	for _, rc := range p.versions {
		wanted += size(rc)
		s.Replicas += rc.Status.Replicas
		s.ReadyReplicas += rc.Status.ReadyReplicas
		s.AvailableReplicas += rc.Status.AvailableReplicas
	}
	if latest := p.latest(); latest != nil {
		s.UpdatedReplicas = latest.Status.Replicas
	}
	s.UnavailableReplicas = max(0, wanted-s.AvailableReplicas)
}

func (p *pass) reportAvailable() {
	needed := p.dc.Spec.Replicas
	if params := p.dc.Spec.Strategy.RollingParams; params != nil && p.invalid == "" {
		_, unavailable := deployconfig.Bounds(params, needed)
		needed -= unavailable
	}
	if p.dc.Status.AvailableReplicas >= max(needed, 1) {
		p.setCondition(openshift.DeploymentAvailable, corev1.ConditionTrue, "", "Enough pods are available.")
	} else {
		p.setCondition(openshift.DeploymentAvailable, corev1.ConditionFalse, "", "Too few pods are available.")
	}
}

func (p *pass) reportProgress(latest *corev1.ReplicationController) {
	switch {
	case p.invalid != "":
		p.setCondition(openshift.DeploymentProgressing, corev1.ConditionFalse, "InvalidSpec", p.invalid)
	case p.restoring != "":
		p.setCondition(openshift.DeploymentProgressing, corev1.ConditionUnknown, "WaitingForRestore", p.restoring)
	case p.CreateError != nil:
		reason := string(openshift.ReplicationControllerCreateErrorReason)
		if p.setCondition(openshift.DeploymentProgressing, corev1.ConditionFalse, reason, p.CreateError.Error()) {
			p.warn("DeploymentCreationFailed", "%v", p.CreateError)
		}
	case latest != nil:
		status, reason, state := describe(latest)
		if p.stuck != "" {
			state = "is waiting: " + p.stuck
		}
		if p.serving != "" {
			state += "; " + p.serving
		}
		p.setCondition(openshift.DeploymentProgressing, status, string(reason), fmt.Sprintf("replication controller %q %s", latest.Name, state))
	}
}

func describe(rc *corev1.ReplicationController) (corev1.ConditionStatus, openshift.DeploymentConditionReason, string) {
	reason := rc.Annotations[openshift.DeploymentStatusReasonAnnotation]
	switch phase := deployconfig.Phase(rc); {
	case phase == openshift.DeploymentStatusComplete:
		return corev1.ConditionTrue, openshift.NewReplicationControllerAvailableReason, "successfully rolled out"
	case phase == openshift.DeploymentStatusFailed && deployconfig.Cancelled(rc):
		return corev1.ConditionFalse, openshift.RolloutCancelledReason, "was stopped: " + reason
	case phase == openshift.DeploymentStatusFailed:
		return corev1.ConditionFalse, openshift.ProgressDeadlineExceededReason, "has failed: " + reason
	case phase == openshift.DeploymentStatusPending:
		return corev1.ConditionUnknown, "", "is waiting to start"
	}
	switch step := progressOf(rc).Step; {
	case step == "pre" || step == "mid" || step == "post":
		return corev1.ConditionTrue, openshift.ReplicationControllerUpdatedReason, "is running its " + step + " hook"
	case size(rc) == 0:
		return corev1.ConditionTrue, openshift.NewReplicationControllerCreatedReason, "was created"
	}
	return corev1.ConditionTrue, openshift.ReplicationControllerUpdatedReason, "is progressing"
}

// setCondition adds a condition with the times that it has earned, and reports whether it says something new.
func (p *pass) setCondition(kind openshift.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) bool {
	c := openshift.DeploymentCondition{Type: kind}
	if old := p.Config.Status.Condition(kind); old != nil {
		c = *old
	}
	fields := conditions.Fields{Status: &c.Status, Reason: &c.Reason, Message: &c.Message, Updated: &c.LastUpdateTime, Transitioned: &c.LastTransitionTime}
	changed := fields.Set(status, reason, message, metav1.NewTime(p.now).Rfc3339Copy())
	p.dc.Status.Conditions = append(p.dc.Status.Conditions, c)
	return changed
}
