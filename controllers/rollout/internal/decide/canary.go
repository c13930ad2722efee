package decide

import (
	"fmt"
	"time"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// canary takes a release through its steps.
type canary struct {
	*release
	routing     routing
	analyses    *analyses
	experiments *experiments
}

// advance takes as many steps as there is nothing to wait for, and then sizes the ReplicaSets for the step reached.
func (c canary) advance() {
	c.status.BlueGreen = v1alpha1.BlueGreenStatus{}
	c.pauses.remove(v1alpha1.PauseReasonBlueGreenPause)
	c.analyses.discountUnmeasured()
	if c.fault != nil {
		c.routing.sync()
	}
	watched := true
	for moved := c.fault == nil; moved; {
		watched = c.analyses.runBackground()
		c.routing.sync()
		moved = !c.status.Abort && c.takeStep(watched)
	}
	if c.weights.router() == nil {
		basicScaler{c.release}.scale()
	} else {
		routedScaler{c.release}.scale()
	}
	if !c.promoted() && !c.status.Abort && !c.held() && watched && c.steps.current() == nil && c.complete() && !c.analyses.unproven() {
		c.promote(fmt.Sprintf("Completed all %d canary steps", len(c.steps.all)))
		if c.weights.router() == nil {
			c.routing.sync() // the old pods are gone, so the stable Service must move before the status says Healthy
		}
	}
}

func (c canary) complete() bool {
	return c.sets.allFresh() && !c.sets.resized() && c.weights.enough(c.current, c.replicas) && (c.weights.router() == nil || c.weights.canary() == c.weights.full()) &&
		(c.weights.accepted() || c.status.PromoteFull)
}

// takeStep works on the current step. It reports whether that led to the next step or to an abort.
func (c canary) takeStep(watched bool) bool {
	step := c.steps.current()
	if step == nil || step.Pause == nil {
		c.pauses.remove(v1alpha1.PauseReasonCanaryPauseStep) // left behind when a user moves the index
	}
	if step == nil || step.Analysis == nil {
		c.status.Canary.CurrentStepAnalysisRunStatus = nil
	}
	if step == nil || step.Experiment == nil {
		c.status.Canary.CurrentExperiment = ""
	}
	if step == nil {
		return false
	}
	// A promotion is good for one decision only, so it cannot wait for the background run to start.
	promoting := c.pauses.resumed && step.Pause != nil
	if !watched && !promoting || !c.stepDone(step) || c.held() {
		return c.status.Abort
	}
	c.plan.record(v1alpha1.ReasonRolloutStepCompleted, "Rollout step %d/%d completed (%s)", c.steps.index()+1, len(c.steps.all), describe(step))
	c.pauses.remove(v1alpha1.PauseReasonCanaryPauseStep)
	c.steps.leave()
	c.steps.setIndex(c.steps.index() + 1)
	c.pauses.resumed = false
	return true
}

func (c canary) stepDone(step *v1alpha1.CanaryStep) bool {
	switch {
	case step.Analysis != nil:
		return c.analyses.run(c.analyses.stepRecord(), step.Analysis)
	case step.Experiment != nil:
		return c.experiments.run(step.Experiment)
	case c.held():
		return false
	case step.Pause != nil:
		var length *time.Duration
		if step.Pause.Duration != nil {
			d, _ := step.Pause.Length() // validated
			length = &d
		}
		return c.pauses.waited(v1alpha1.PauseReasonCanaryPauseStep, length)
	case step.SetWeight == nil && step.SetCanaryScale == nil:
		return c.weights.accepted()
	case c.weights.router() == nil:
		return basicScaler{c.release}.atStep()
	}
	return c.routing.atStep()
}
