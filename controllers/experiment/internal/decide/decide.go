// Package decide works out an Experiment's next status, and the changes to its children, from what has been observed and the time.
package decide

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// Status is what a plan stores.
type Status = v1alpha1.ExperimentStatus

// Observed is all that a decision reads.
type Observed struct {
	Experiment  *v1alpha1.Experiment
	ReplicaSets []*appsv1.ReplicaSet
	Runs        []*v1alpha1.AnalysisRun
	// Services holds those that ServiceNames names, whoever owns them.
	Services []*corev1.Service
	// ServiceOwners holds the other Experiments that own one of Services. One that is gone has only its UID.
	ServiceOwners []*v1alpha1.Experiment
	// Rollout is the one that RolloutName names, or nil.
	Rollout *v1alpha1.Rollout
	// Specs holds, by name, the runs of the analyses that Unstarted returns.
	Specs map[string]v1alpha1.AnalysisRunSpec
	// Namesakes have turned out to hold the name of a child that was to be created.
	Namesakes []client.Object
	// Faults holds why a part cannot be built or created.
	Faults map[Part]string
	// Failure is that of a creation which may succeed another time.
	Failure error
}

// A Part is one template or one analysis.
type Part struct{ Template, Analysis string }

// AddOutcomes takes in what the creations of earlier plans have shown.
func (o *Observed) AddOutcomes(tried plan.Outcomes) {
	for create, err := range plan.Tried[plan.Create](tried) {
		if taken, ok := errors.AsType[plan.NameTaken](err); ok {
			o.Namesakes = append(o.Namesakes, taken.Existing)
		} else if plan.Refused(err) {
			o.Faults[o.partOf(create.Object)] = err.Error()
		} else if err != nil {
			o.Failure = err
		}
	}
}

func (o *Observed) partOf(child client.Object) Part {
	for _, record := range o.Experiment.Status.AnalysisRuns {
		if run, ok := child.(*v1alpha1.AnalysisRun); ok && run.Name == record.AnalysisRun {
			return Part{Analysis: record.Name}
		}
	}
	return Part{Template: child.GetAnnotations()[v1alpha1.AnnotationExperimentTemplateName]}
}

// A decision is what the steps of one Decide share.
type decision struct {
	Observed
	plan.Plan[Status]
	spec *v1alpha1.ExperimentSpec
	now  time.Time
	// events tell of the new status, and follow those of the actions.
	events []plan.Event
}

// Decide changes nothing that it is given.
func Decide(o Observed, now time.Time) plan.Plan[Status] {
	d := &decision{Observed: o, spec: &o.Experiment.Spec, now: now}
	d.Status = o.Experiment.Status.DeepCopy()
	invalid := analysisrun.ValidateExperiment(o.Experiment)
	pods, runs, overall := templates{claimReplicaSets(d, invalid == nil)}, analyses{d}, &progress{decision: d}
	runs.mirror()
	switch {
	case d.Status.Phase.Completed():
	case invalid != nil:
		overall.refuse(invalid)
	default:
		overall.dropCondition(v1alpha1.ExperimentInvalidSpec)
		runs.check()
		// Nothing is created for an Experiment that is about to end.
		worst, _ := overall.worst()
		pods.update(d.spec.Terminate || worst.Completed())
		overall.update()
		runs.start()
	}
	if d.Status.Phase.Completed() {
		pods.finish()
	}
	if invalid == nil || d.Status.Phase.Completed() {
		pods.retire()
		runs.terminate()
	}
	if o.Failure != nil { // the back-off must not outlast a deadline
		return plan.Plan[Status]{Err: o.Failure, Again: d.Again, Waiting: plan.Wait{Reason: "CreationFailed", Message: "the API server to create a child"}}
	}
	for _, event := range d.events {
		d.Record(event)
	}
	return d.Plan
}

// creation is the action that makes a child. A refusal, or a name that is taken, is for the next decision to judge.
func creation(child client.Object, reason string) plan.Action {
	return plan.Action{Change: plan.Create{Object: child, IfRoot: plan.Unchanged, MustBeNew: true}, Reason: reason, BeforeStatus: true, OnFailure: plan.Redecide}
}

// gates reports an Experiment whose success moves a release on.
func (d *decision) gates() bool {
	owner := metav1.GetControllerOfNoCopy(d.Experiment)
	return owner != nil && owner.Kind == "Rollout"
}

func transition[Phase ~string](subject string, from, to Phase, message string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s transitioned from %s -> %s: %s", subject, cmp.Or(from, "New"), to, message), ": ")
}

func (d *decision) stamp() *metav1.Time { return new(metav1.NewTime(d.now).Rfc3339Copy()) }

func (d *decision) child(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Namespace: d.Experiment.Namespace,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(d.Experiment, v1alpha1.GroupVersion.WithKind("Experiment"))},
	}
}

// named finds the object of type T with a name, or returns nil.
func named[T, Item client.Object](objects []Item, name string) (none T) {
	for _, object := range objects {
		if found, ok := client.Object(object).(T); ok && found.GetName() == name {
			return found
		}
	}
	return none
}
