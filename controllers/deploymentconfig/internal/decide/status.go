package decide

import (
	"fmt"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// report gives the plan its status, and says what the config waits for.
type report struct{ *decision }

func (r report) write() {
	status, latest := &r.dc.Status, r.latest()
	if latest == nil || deployconfig.Ended(latest) || r.invalid != "" || status.ObservedGeneration == 0 {
		status.ObservedGeneration = r.dc.Generation
	}
	r.count()
	status.Conditions = nil
	r.reportAvailable()
	r.reportProgress(latest)
	if r.missingImage != "" {
		r.setCondition(dcv1.ConditionImagesResolved, corev1.ConditionFalse, "WaitingForImage", r.missingImage)
	}
	if r.invalid == "" {
		status.Selector = labels.Merge(r.dc.Spec.Selector, labels.Set{deployconfig.LabelPodConfig: r.dc.Name}).String()
	} else if r.setCondition(dcv1.ConditionInvalidSpec, corev1.ConditionTrue, "InvalidSpec", r.invalid) {
		r.warn("InvalidSpec", "%s", r.invalid)
	}
	r.Status, r.Waiting = status, r.waitingFor(latest)
}

func (r report) waitingFor(latest *corev1.ReplicationController) plan.Wait {
	switch {
	case r.invalid != "":
		return plan.Wait{Reason: "InvalidSpec", Message: r.invalid}
	case r.restoring != "":
		return plan.Wait{Reason: "WaitingForRestore", Message: "its replication controllers to be restored"}
	case r.CreateError != nil:
		return plan.Wait{Reason: "CreationRefused", Message: "the API server to accept a new version"}
	case r.blocked != "":
		return plan.Wait{Reason: "RolloutBlocked", Message: r.blocked}
	case latest != nil && latest.Annotations[annotationExternal] == "true" && !deployconfig.Ended(latest):
		return plan.Wait{Reason: "RollingOut", Message: "an outside deployer to roll out " + latest.Name}
	case latest != nil && !deployconfig.Ended(latest):
		return plan.Wait{Reason: "RollingOut", Message: fmt.Sprintf("step %q of %s to end", progressOf(latest).Step, latest.Name)}
	case r.missingImage != "":
		return plan.Wait{Reason: "WaitingForImage", Message: r.missingImage}
	case r.dc.Spec.Paused:
		return plan.Wait{Reason: "Paused", Message: "the config to be resumed"}
	case r.dc.Status.UnavailableReplicas > 0:
		return plan.Wait{Reason: "PodsUnavailable", Message: "its pods to be available"}
	case latest == nil:
		return plan.Wait{Reason: "NoVersion", Message: "a trigger, or `flotilla dc latest`"}
	}
	return plan.Wait{}
}

func (r report) count() {
	s := &r.dc.Status
	s.Replicas, s.UpdatedReplicas, s.ReadyReplicas, s.AvailableReplicas = 0, 0, 0, 0
	var wanted int32
	for _, rc := range r.versions {
		wanted += size(rc)
		s.Replicas += rc.Status.Replicas
		s.ReadyReplicas += rc.Status.ReadyReplicas
		s.AvailableReplicas += rc.Status.AvailableReplicas
	}
	if latest := r.latest(); latest != nil {
		s.UpdatedReplicas = latest.Status.Replicas
	}
	s.UnavailableReplicas = max(0, wanted-s.AvailableReplicas)
}

func (r report) reportAvailable() {
	needed := r.dc.Spec.Replicas
	if params := r.dc.Spec.Strategy.RollingParams; params != nil && r.invalid == "" {
		_, unavailable := deployconfig.Bounds(params, needed)
		needed -= unavailable
	}
	if r.dc.Status.AvailableReplicas >= max(needed, 1) {
		r.setCondition(openshift.DeploymentAvailable, corev1.ConditionTrue, "", "Enough pods are available.")
	} else {
		r.setCondition(openshift.DeploymentAvailable, corev1.ConditionFalse, "", "Too few pods are available.")
	}
}

func (r report) reportProgress(latest *corev1.ReplicationController) {
	switch {
	case r.invalid != "":
		r.setCondition(openshift.DeploymentProgressing, corev1.ConditionFalse, "InvalidSpec", r.invalid)
	case r.restoring != "":
		r.setCondition(openshift.DeploymentProgressing, corev1.ConditionUnknown, "WaitingForRestore", r.restoring)
	case r.CreateError != nil:
		reason := string(openshift.ReplicationControllerCreateErrorReason)
		if r.setCondition(openshift.DeploymentProgressing, corev1.ConditionFalse, reason, r.CreateError.Error()) {
			r.warn("DeploymentCreationFailed", "%v", r.CreateError)
		}
	case latest != nil:
		status, reason, state := describe(latest)
		if r.blocked != "" {
			state = "is waiting: " + r.blocked
		}
		if r.serving != "" {
			state += "; " + r.serving
		}
		r.setCondition(openshift.DeploymentProgressing, status, string(reason), fmt.Sprintf("replication controller %q %s", latest.Name, state))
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
func (r report) setCondition(kind openshift.DeploymentConditionType, status corev1.ConditionStatus, reason, message string) bool {
	if old := r.Config.Status.Condition(kind); old != nil {
		r.dc.Status.Conditions = append(r.dc.Status.Conditions, *old)
	}
	fields := func(c *openshift.DeploymentCondition) plan.ConditionFields {
		return plan.ConditionFields{
			Type: (*string)(&c.Type), Status: &c.Status, Reason: &c.Reason, Message: &c.Message, Updated: &c.LastUpdateTime, Transitioned: &c.LastTransitionTime,
		}
	}
	want := plan.Condition{Type: string(kind), Status: status, Reason: reason, Message: message}
	return plan.SetCondition(&r.dc.Status.Conditions, fields, want, metav1.NewTime(r.now).Rfc3339Copy())
}
