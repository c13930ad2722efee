// Package decide works out an Experiment's next status, and the changes to its children, from what has been observed and the time.
package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/alarm"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/conditions"
	"github.com/flotilla-dev/flotilla/internal/events"
)

const reasonCompleted = "ExperimentCompleted"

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
}

// A Part is one template or one analysis.
type Part struct{ Template, Analysis string }

// A Step changes a child from one state to another. With no From it creates, and with no To it deletes.
type Step struct {
	From, To client.Object
	// Part is the one that fails if the API server refuses a creation.
	Part  Part
	Event events.Event
}

// Plan is a decision. Its status counts on the early steps, and the late ones count on its status being stored.
type Plan struct {
	Early, Late []Step
	Status      v1alpha1.ExperimentStatus
	Events      []events.Event
	Again       time.Duration
}

type pass struct {
	Observed
	Plan
	spec *v1alpha1.ExperimentSpec
	now  time.Time
	// sets holds each template's ReplicaSet, and spare the others.
	sets  map[string]*appsv1.ReplicaSet
	spare []*appsv1.ReplicaSet
	// measuredUntil is how far the analyses have watched the duration. Zero sets no limit.
	measuredUntil time.Time
}

// Decide changes nothing that it is given.
func Decide(o Observed, now time.Time) Plan {
	p := &pass{Observed: o, spec: &o.Experiment.Spec, now: now, Plan: Plan{Status: *o.Experiment.Status.DeepCopy()}}
	invalid := analysisrun.ValidateExperiment(o.Experiment)
	p.claimSets(invalid == nil)
	p.mirrorRuns()
	switch {
	case p.Status.Phase.Completed():
	case invalid != nil:
		p.refuse(invalid)
	default:
		p.dropCondition(v1alpha1.ExperimentInvalidSpec)
		p.advance()
	}
	if p.Status.Phase.Completed() {
		p.windDown()
	}
	if invalid == nil || p.Status.Phase.Completed() {
		p.retireChildren()
	}
	return p.Plan
}

func (p *pass) advance() {
	p.checkAnalyses()
	// Nothing is created for an Experiment that is about to end.
	if phase, _ := p.worst(); !p.spec.Terminate && !phase.Completed() {
		for _, template := range p.spec.Templates {
			p.runTemplate(template)
		}
	} else {
		for _, template := range p.spec.Templates {
			p.count(p.templateStatus(template.Name), p.sets[template.Name])
		}
	}
	phase, message := p.worst()
	unrouted := p.unrouted()
	reason := progressReason(phase, unrouted)
	if reason == v1alpha1.ReasonNewReplicaSetAvailable && p.Status.AvailableAt == nil && !p.spec.Terminate {
		p.Status.AvailableAt = p.stamp()
	}
	if !phase.Completed() {
		p.discountWait(reason)
		p.discountUnmeasured(reason)
		phase, message = p.ending(phase)
	}
	if !phase.Completed() && reason == reasonAwaitingTraffic {
		phase, message = p.awaitTraffic(unrouted)
	} else if phase == v1alpha1.AnalysisPhasePending {
		phase, message = p.awaitPods(unrouted, message)
	}
	// A run's arguments can hold the time of availability, so it is built once that is stored.
	if !phase.Completed() && p.Experiment.Status.AvailableAt != nil {
		p.startRuns()
	}
	p.setPhase(phase, message, progressReason(phase, unrouted))
}

// progressReason is that of the Progressing condition.
func progressReason(phase v1alpha1.AnalysisPhase, unrouted string) string {
	switch {
	case phase.Completed():
		return reasonCompleted
	case phase == v1alpha1.AnalysisPhasePending:
		return v1alpha1.ReasonReplicaSetUpdated
	case unrouted != "":
		return reasonAwaitingTraffic
	}
	return v1alpha1.ReasonNewReplicaSetAvailable
}

// worst is the worst verdict of any part, or else Running if every template is available, or else Pending.
func (p *pass) worst() (phase v1alpha1.AnalysisPhase, message string) {
	phase = v1alpha1.AnalysisPhaseRunning
	note := func(candidate v1alpha1.AnalysisPhase, why string) {
		if analysisrun.Worse(candidate, phase) {
			phase, message = candidate, why
		}
	}
	for _, template := range p.spec.Templates {
		switch status := p.templateStatus(template.Name); status.Status {
		case "", v1alpha1.TemplateStatusProgressing:
			note(v1alpha1.AnalysisPhasePending, status.Message)
		default:
			note(v1alpha1.AnalysisPhase(status.Status), status.Message)
		}
	}
	for _, status := range p.Status.AnalysisRuns {
		if analysisrun.Bad(status.Phase) {
			note(status.Phase, status.Message)
		}
	}
	return phase, message
}

// ending decides whether an Experiment in which nothing has gone wrong is over.
func (p *pass) ending(phase v1alpha1.AnalysisPhase) (v1alpha1.AnalysisPhase, string) {
	missing, idle := p.missingEvidence(), p.idle()
	if p.spec.Terminate {
		if missing = cmp.Or(missing, idle); missing != "" {
			return v1alpha1.AnalysisPhaseInconclusive, "Terminated while " + missing
		}
		return v1alpha1.AnalysisPhaseSuccessful, ""
	}
	if p.Status.AvailableAt == nil {
		return phase, ""
	}
	duration, _ := p.spec.Duration.Duration() // validated
	end, message := p.Status.AvailableAt.Add(duration), ""
	switch required, succeeded := p.requiredAnalyses(); {
	case succeeded < required:
		return phase, ""
	case required > 0 && idle != "":
		// Pods that get no requests make no errors, and the analyses cannot be had again.
		return v1alpha1.AnalysisPhaseInconclusive, "The required analyses ended while " + idle
	case phase != v1alpha1.AnalysisPhaseRunning || idle != "":
		return phase, ""
	case required > 0:
		message = "Required AnalysisRuns completed"
	case p.spec.Duration == "" || !alarm.Reached(&p.Again, end, p.now):
		return phase, ""
	}
	switch {
	case missing == "" && message == "" && !p.measuredUntil.IsZero() && p.measuredUntil.Before(end):
		return phase, "Waiting for a measurement that is overdue"
	case missing == "":
		return v1alpha1.AnalysisPhaseSuccessful, message
	case alarm.Reached(&p.Again, end.Add(analysisrun.ProgressDeadline(p.spec)), p.now):
		return v1alpha1.AnalysisPhaseInconclusive, "Out of time while " + missing
	}
	return phase, "Waiting while " + missing
}

// gates reports an Experiment whose success moves a release on.
func (p *pass) gates() bool {
	owner := metav1.GetControllerOfNoCopy(p.Experiment)
	return owner != nil && owner.Kind == "Rollout"
}

// refuse leaves the children as they are, for the user to mend the spec. Nobody mends a Rollout's Experiment, so that one ends.
func (p *pass) refuse(invalid error) {
	message := v1alpha1.ReasonInvalidSpec + ": " + invalid.Error()
	if p.setCondition(v1alpha1.ExperimentInvalidSpec, corev1.ConditionTrue, v1alpha1.ReasonInvalidSpec, invalid.Error()) {
		p.Events = append(p.Events, events.Event{Warning: true, Reason: v1alpha1.ReasonInvalidSpec, Message: invalid.Error()})
	}
	if p.Status.Message = message; p.gates() || p.spec.Terminate {
		p.setPhase(v1alpha1.AnalysisPhaseError, message, reasonCompleted)
	}
}

func (p *pass) setPhase(phase v1alpha1.AnalysisPhase, message, reason string) {
	before := p.Status.Phase
	p.Status.Phase, p.Status.Message = phase, message
	if phase != before {
		p.Events = append(p.Events, analysisrun.Event("Experiment", phase, transition("Experiment", before, phase, message)))
	} else if reason == p.progressing().Reason {
		return
	}
	state := corev1.ConditionTrue
	if phase.Completed() {
		state = corev1.ConditionFalse
	}
	if p.progressing().Reason == v1alpha1.ReasonNewReplicaSetAvailable {
		p.dropCondition(v1alpha1.ExperimentProgressing) // so that its last transition dates the wait that begins
	}
	p.setCondition(v1alpha1.ExperimentProgressing, state, reason, fmt.Sprintf("The phase of Experiment %q is %s.", p.Experiment.Name, phase))
}

func transition[Phase ~string](subject string, from, to Phase, message string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s transitioned from %s -> %s: %s", subject, cmp.Or(from, "New"), to, message), ": ")
}

func (p *pass) setCondition(kind v1alpha1.ExperimentConditionType, state corev1.ConditionStatus, reason, message string) (changed bool) {
	c := v1alpha1.ExperimentCondition{Type: kind}
	if i := slices.IndexFunc(p.Status.Conditions, func(old v1alpha1.ExperimentCondition) bool { return old.Type == kind }); i >= 0 {
		c = p.Status.Conditions[i]
	}
	fields := conditions.Fields{Status: &c.Status, Reason: &c.Reason, Message: &c.Message, Updated: &c.LastUpdateTime, Transitioned: &c.LastTransitionTime}
	if !fields.Set(state, reason, message, *p.stamp()) {
		return false
	}
	p.dropCondition(kind)
	p.Status.Conditions = append(p.Status.Conditions, c)
	return true
}

func (p *pass) dropCondition(kind v1alpha1.ExperimentConditionType) {
	p.Status.Conditions = slices.DeleteFunc(p.Status.Conditions, func(c v1alpha1.ExperimentCondition) bool { return c.Type == kind })
}

func (p *pass) stamp() *metav1.Time { return new(metav1.NewTime(p.now).Rfc3339Copy()) }

func (p *pass) child(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Namespace: p.Experiment.Namespace,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(p.Experiment, v1alpha1.GroupVersion.WithKind("Experiment"))},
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
