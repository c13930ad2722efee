package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const reasonCompleted = "ExperimentCompleted"

// progress gives the Experiment its phase and its conditions.
type progress struct {
	*decision
	// measuredUntil is how far the analyses have watched the duration. Zero sets no limit.
	measuredUntil time.Time
}

func (p *progress) update() {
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
	p.setPhase(phase, message, progressReason(phase, unrouted))
	switch required, succeeded := p.requiredAnalyses(); {
	case phase.Completed():
	case phase == v1alpha1.AnalysisPhasePending:
		p.WaitFor("PodsUnavailable", cmp.Or(message, "the pods of every template to be available"))
	case unrouted != "":
		p.WaitFor(reasonAwaitingTraffic, message)
	case succeeded < required:
		p.WaitFor("AnalysisRunning", "the required analyses to succeed")
	case message != "":
		p.WaitFor("AwaitingEvidence", message)
	case p.spec.Duration == "":
		p.WaitFor("NoDuration", "spec.terminate, as it has neither a duration nor a required analysis")
	default:
		p.WaitFor("Duration", "its duration to pass")
	}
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
func (p *progress) worst() (phase v1alpha1.AnalysisPhase, message string) {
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
func (p *progress) ending(phase v1alpha1.AnalysisPhase) (v1alpha1.AnalysisPhase, string) {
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
	case p.spec.Duration == "" || !p.Reached(end, p.now):
		return phase, ""
	}
	switch {
	case missing == "" && message == "" && !p.measuredUntil.IsZero() && p.measuredUntil.Before(end):
		return phase, "Waiting for a measurement that is overdue"
	case missing == "":
		return v1alpha1.AnalysisPhaseSuccessful, message
	case p.Reached(end.Add(analysisrun.ProgressDeadline(p.spec)), p.now):
		return v1alpha1.AnalysisPhaseInconclusive, "Out of time while " + missing
	}
	return phase, "Waiting while " + missing
}

// refuse leaves the children as they are, for the user to mend the spec. Nobody mends a Rollout's Experiment, so that one ends.
func (p *progress) refuse(invalid error) {
	message := v1alpha1.ReasonInvalidSpec + ": " + invalid.Error()
	if p.setCondition(v1alpha1.ExperimentInvalidSpec, corev1.ConditionTrue, v1alpha1.ReasonInvalidSpec, invalid.Error()) {
		p.events = append(p.events, plan.Event{Warning: true, Reason: v1alpha1.ReasonInvalidSpec, Message: invalid.Error()})
	}
	if p.Status.Message = message; p.gates() || p.spec.Terminate {
		p.setPhase(v1alpha1.AnalysisPhaseError, message, reasonCompleted)
	} else {
		p.WaitFor(v1alpha1.ReasonInvalidSpec, "a valid spec: "+invalid.Error())
	}
}

func (p *progress) setPhase(phase v1alpha1.AnalysisPhase, message, reason string) {
	before := p.Status.Phase
	p.Status.Phase, p.Status.Message = phase, message
	if phase != before {
		p.events = append(p.events, analysisrun.Event("Experiment", phase, transition("Experiment", before, phase, message)))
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

func (p *progress) setCondition(kind v1alpha1.ExperimentConditionType, state corev1.ConditionStatus, reason, message string) (changed bool) {
	fields := func(c *v1alpha1.ExperimentCondition) plan.ConditionFields {
		return plan.ConditionFields{
			Type: (*string)(&c.Type), Status: &c.Status, Reason: &c.Reason, Message: &c.Message, Updated: &c.LastUpdateTime, Transitioned: &c.LastTransitionTime,
		}
	}
	return plan.SetCondition(&p.Status.Conditions, fields, plan.Condition{Type: string(kind), Status: state, Reason: reason, Message: message}, *p.stamp())
}

func (p *progress) dropCondition(kind v1alpha1.ExperimentConditionType) {
	p.Status.Conditions = slices.DeleteFunc(p.Status.Conditions, func(c v1alpha1.ExperimentCondition) bool { return c.Type == kind })
}
