package decide

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
)

// reasonAwaitingTraffic is that of the Progressing condition while the pods are available and have no traffic.
const reasonAwaitingTraffic = "AwaitingTraffic"

// RolloutName returns the Rollout that may have to send an Experiment traffic, if there is one.
func RolloutName(experiment *v1alpha1.Experiment) string {
	owner := metav1.GetControllerOfNoCopy(experiment)
	if owner == nil || owner.Kind != "Rollout" || experiment.Status.Phase.Completed() ||
		!slices.ContainsFunc(experiment.Spec.Templates, func(t v1alpha1.TemplateSpec) bool { return t.Service != nil }) {
		return ""
	}
	return owner.Name
}

// weighted reports whether the Rollout's step gives a template a share of the traffic.
func (d *decision) weighted(template string) bool {
	ro := d.Rollout
	if ro == nil || ro.Spec.Strategy.Canary == nil || ro.Status.Canary.CurrentExperiment != d.Experiment.Name {
		return false
	}
	steps, i := ro.Spec.Strategy.Canary.Steps, int(ptr.Deref(ro.Status.CurrentStepIndex, 0))
	return i >= 0 && i < len(steps) && steps[i].Experiment != nil &&
		slices.ContainsFunc(steps[i].Experiment.Templates, func(t v1alpha1.RolloutExperimentTemplate) bool {
			return t.Name == template && ptr.Deref(t.Weight, 0) > 0
		})
}

// unrouted says which template lacks the traffic that it is to have, if one does.
func (p *progress) unrouted() string {
	for _, template := range p.spec.Templates {
		if !p.weighted(template.Name) {
			continue
		}
		weights, service := p.Rollout.Status.Canary.Weights, p.templateStatus(template.Name).ServiceName
		// A router that has accepted the weights once keeps them, whatever else changes in its route.
		if weights == nil || p.Status.AvailableAt == nil && !ptr.Deref(weights.Verified, true) ||
			!slices.ContainsFunc(weights.Additional, func(side v1alpha1.WeightDestination) bool { return side.ServiceName == service }) {
			return fmt.Sprintf("template '%s' had no traffic", template.Name)
		}
	}
	return ""
}

// idle says which template shows nothing just now, for want of any pod or of traffic, if one does.
func (p *progress) idle() string {
	for _, template := range p.spec.Templates {
		status := p.templateStatus(template.Name)
		if !status.Status.Completed() && ptr.Deref(template.Replicas, 1) > 0 && status.AvailableReplicas == 0 {
			return fmt.Sprintf("template '%s' had no available pod", template.Name)
		}
	}
	return p.unrouted()
}

// awaitTraffic is the phase of an Experiment whose pods are available and have no traffic.
func (p *progress) awaitTraffic(cause string) (v1alpha1.AnalysisPhase, string) {
	since, deadline := p.now, analysisrun.ProgressDeadline(p.spec)
	if c := p.progressing(); c.Reason == reasonAwaitingTraffic {
		since = c.LastUpdateTime.Time
	}
	if p.Reached(since.Add(deadline+time.Second), p.now) { // the stored time is rounded down
		return v1alpha1.AnalysisPhaseFailed, fmt.Sprintf("For progressDeadlineSeconds (%.0f), %s", deadline.Seconds(), cause)
	}
	return v1alpha1.AnalysisPhaseRunning, "Waiting while " + cause
}

// awaitPods is the phase of an Experiment that lacks pods. If they flap, each of its two waits would begin the other anew for ever.
func (p *progress) awaitPods(cause, message string) (v1alpha1.AnalysisPhase, string) {
	c, deadline := p.progressing(), analysisrun.ProgressDeadline(p.spec)
	if c.Reason == reasonAwaitingTraffic && cause != "" && p.now.Sub(c.LastTransitionTime.Time) > 2*deadline {
		return v1alpha1.AnalysisPhaseFailed, "Pods were lost again while " + cause
	}
	return v1alpha1.AnalysisPhasePending, message
}

// discountWait moves the start on by the time that has been spent without pods or traffic, once that wait has ended or
// turned into the other. So the duration counts only time in which there was something to see.
func (p *progress) discountWait(reason string) {
	before := p.progressing()
	waited := before.Reason == reasonAwaitingTraffic || before.Reason == v1alpha1.ReasonReplicaSetUpdated && p.Status.Phase == v1alpha1.AnalysisPhasePending
	if start := p.Experiment.Status.AvailableAt; start != nil && waited && reason != before.Reason {
		p.Status.AvailableAt = &metav1.Time{Time: start.Add(max(p.stamp().Sub(before.LastUpdateTime.Time), 0))}
	}
}

// progressing returns the condition as it is stored.
func (d *decision) progressing() v1alpha1.ExperimentCondition {
	for _, c := range d.Experiment.Status.Conditions {
		if c.Type == v1alpha1.ExperimentProgressing {
			return c
		}
	}
	return v1alpha1.ExperimentCondition{}
}
