package decide

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// Plan is the outcome of Decide.
type Plan = plan.Plan[Status]

// Status is a Rollout's status, with the releases that it ends.
type Status struct {
	v1alpha1.RolloutStatus
	Finished []v1alpha1.RolloutDurationStatus
}

// These are the changes that are the Rollout controller's own, beside those of package traffic.
type (
	// UpdateReplicaSet is a plan.Patch that is cheaper while the template stays the same.
	UpdateReplicaSet struct{ From, To *appsv1.ReplicaSet }
	// SwitchService points a Service at a revision.
	SwitchService struct {
		Service *corev1.Service
		Hash    string
	}
	// ReleaseService takes the Rollout's selector off a Service, unless another Rollout has it by now.
	ReleaseService struct{ Name string }
	// RelabelPods swaps the ephemeral metadata of a ReplicaSet's pods.
	RelabelPods struct {
		ReplicaSet *appsv1.ReplicaSet
		From, To   v1alpha1.PodTemplateMetadata
	}
	// Terminate ends an AnalysisRun or an Experiment.
	Terminate struct{ Object client.Object }
	// Evict asks for a pod to be replaced. A disruption budget may refuse.
	Evict struct{ Pod *corev1.Pod }
)

func (c UpdateReplicaSet) String() string {
	if from, to := ptr.Deref(c.From.Spec.Replicas, 1), ptr.Deref(c.To.Spec.Replicas, 1); from != to {
		return fmt.Sprintf("scale ReplicaSet %s from %d to %d", c.To.Name, from, to)
	}
	return "patch ReplicaSet " + c.To.Name
}

func (c SwitchService) String() string  { return "point Service " + c.Service.Name + " at " + c.Hash }
func (c ReleaseService) String() string { return "release Service " + c.Name }
func (c RelabelPods) String() string    { return "relabel the pods of ReplicaSet " + c.ReplicaSet.Name }
func (c Terminate) String() string      { return "terminate " + plan.Describe(c.Object) }
func (c Evict) String() string          { return "ask to evict Pod " + c.Pod.Name }

// A draft is a plan in the making.
type draft struct {
	Plan
	now time.Time
	// annotations are the changes to the Rollout's own, which one write makes.
	annotations plan.Annotate
}

// stamp is the time as the API stores it.
func (d *draft) stamp() metav1.Time { return metav1.NewTime(d.now.Truncate(time.Second)) }

// reached reports whether t has come, and has the Rollout looked at again then if it has not.
func (d *draft) reached(t time.Time) bool { return d.Reached(t, d.now) }

func (d *draft) record(reason, format string, args ...any) { d.Record(eventf(reason, format, args...)) }

func (d *draft) warn(reason, format string, args ...any) {
	d.Record(plan.Event{Warning: true, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// annotate plans those of the wanted annotations that the Rollout lacks. An empty value removes one.
func (d *draft) annotate(ro *v1alpha1.Rollout, want map[string]string, reason string) {
	for key, value := range want {
		if ro.Annotations[key] == value {
			continue
		}
		if d.annotations == nil {
			d.annotations = plan.Annotate{}
			d.Before(d.annotations, reason)
		}
		d.annotations[key] = value
	}
}

func eventf(reason, format string, args ...any) plan.Event {
	return plan.Event{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// CondenseEvents saves writes by putting scaling into the message of the Event just before it, if that tells of other
// scaling or of the step whose end has led to it.
func CondenseEvents(events []plan.Event) (condensed []plan.Event) {
	var last string
	for _, event := range events {
		if event.Reason == v1alpha1.ReasonScalingReplicaSet && (last == event.Reason || last == v1alpha1.ReasonRolloutStepCompleted) {
			condensed[len(condensed)-1].Message += "; " + event.Message
		} else {
			condensed = append(condensed, event)
		}
		last = event.Reason
	}
	return condensed
}
