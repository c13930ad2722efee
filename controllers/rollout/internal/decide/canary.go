package decide

import (
	"fmt"
	"time"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// canary takes as many steps as there is nothing to wait for, and then sizes the ReplicaSets for the step reached.
func (p *pass) canary() {
	p.Status.BlueGreen = v1alpha1.BlueGreenStatus{}
	p.unpause(v1alpha1.PauseReasonBlueGreenPause)
	p.discountUnmeasured()
	if p.Fault != nil {
		p.steer()
	}
	watched := true
	for moved := p.Fault == nil; moved; {
		watched = p.backgroundAnalysis()
		p.steer()
		moved = !p.Status.Abort && p.takeStep(watched)
	}
	if p.router() == nil {
		p.sizeByShare()
	} else {
		p.sizeByTraffic()
	}
	if !p.promoted() && !p.Status.Abort && !p.held() && watched && p.step() == nil && p.complete() && !p.unproven() {
		p.promote(fmt.Sprintf("Completed all %d canary steps", len(p.steps())))
		if p.router() == nil {
			p.steer() // the old pods are gone, so the stable Service must move before the status says Healthy
		}
	}
}

func (p *pass) complete() bool {
	return p.allFresh() && !p.resized() && p.enough(p.current, p.replicas) && (p.router() == nil || p.weight() == p.fullWeight()) &&
		(p.accepted() || p.Status.PromoteFull)
}

// takeStep works on the current step. It reports whether that led to the next step or to an abort.
func (p *pass) takeStep(watched bool) bool {
	step := p.step()
	if step == nil || step.Pause == nil {
		p.unpause(v1alpha1.PauseReasonCanaryPauseStep) // left behind when a user moves the index
	}
	if step == nil || step.Analysis == nil {
		p.Status.Canary.CurrentStepAnalysisRunStatus = nil
	}
	if step == nil || step.Experiment == nil {
		p.Status.Canary.CurrentExperiment = ""
	}
	if step == nil {
		return false
	}
	// A promotion is good for one pass only, so it cannot wait for the background run to start.
	promoting := p.resumed && step.Pause != nil
	if !watched && !promoting || !p.stepDone(step) || p.held() {
		return p.Status.Abort
	}
	p.tell(v1alpha1.ReasonRolloutStepCompleted, "Rollout step %d/%d completed (%s)", p.index()+1, len(p.steps()), describe(step))
	p.unpause(v1alpha1.PauseReasonCanaryPauseStep)
	p.leaveStep()
	p.setIndex(p.index() + 1)
	p.resumed = false
	return true
}

func (p *pass) stepDone(step *v1alpha1.CanaryStep) bool {
	switch {
	case step.Analysis != nil:
		return p.analysed(p.stepRecord(), step.Analysis)
	case step.Experiment != nil:
		return p.experimented(step.Experiment)
	case p.held():
		return false
	case step.Pause != nil:
		var length *time.Duration
		if step.Pause.Duration != nil {
			d, _ := step.Pause.Length() // validated
			length = &d
		}
		return p.waited(v1alpha1.PauseReasonCanaryPauseStep, length)
	case step.SetWeight == nil && step.SetCanaryScale == nil:
		return p.accepted()
	case p.router() == nil:
		return p.atShare()
	}
	return p.atTraffic()
}

func (p *pass) leaveStep() {
	p.Status.Canary.CurrentStepAnalysisRunStatus, p.Status.Canary.CurrentExperiment = nil, ""
}

// enough reports whether a ReplicaSet that is meant to have n pods has enough of them for the release to go on.
func (p *pass) enough(s *set, n int32) bool {
	threshold := p.spec.Strategy.Canary.ReplicaProgressThreshold
	switch {
	case threshold == nil:
		return s.fresh() && s.serving() >= n
	case threshold.Type == v1alpha1.ProgressTypePercentage:
		return s.fresh() && int64(s.serving())*100 >= int64(n)*int64(threshold.Value)
	}
	return s.fresh() && s.serving() >= min(n, threshold.Value)
}

func (p *pass) steps() []v1alpha1.CanaryStep {
	if p.spec.Strategy.Canary == nil {
		return nil
	}
	return p.spec.Strategy.Canary.Steps
}

// index is kept within the steps, as users write it too.
func (p *pass) index() int {
	return min(max(int(ptr.Deref(p.Status.CurrentStepIndex, 0)), 0), len(p.steps()))
}

func (p *pass) setIndex(i int) {
	p.Status.CurrentStepIndex = nil
	if len(p.steps()) > 0 {
		p.Status.CurrentStepIndex = ptr.To(int32(i))
	}
}

// step returns nil once all steps are done.
func (p *pass) step() *v1alpha1.CanaryStep {
	if i := p.index(); i < len(p.steps()) {
		return &p.steps()[i]
	}
	return nil
}

// stepWeight is the share that the steps so far give the current revision.
func (p *pass) stepWeight() int32 {
	if p.Status.Abort {
		return 0
	}
	if p.step() == nil {
		return p.fullWeight()
	}
	for i := p.index(); i >= 0; i-- {
		if weight := p.steps()[i].SetWeight; weight != nil {
			return *weight
		}
	}
	return 0
}

func describe(step *v1alpha1.CanaryStep) string {
	switch scale := step.SetCanaryScale; {
	case step.SetWeight != nil:
		return fmt.Sprintf("setWeight: %d", *step.SetWeight)
	case step.Pause != nil && step.Pause.Duration != nil:
		return "pause: " + step.Pause.Duration.String()
	case step.Pause != nil:
		return "pause"
	case step.Analysis != nil:
		return "analysis"
	case step.Experiment != nil:
		return "experiment"
	case step.SetHeaderRoute != nil:
		return "setHeaderRoute: " + step.SetHeaderRoute.Name
	case step.SetMirrorRoute != nil:
		return "setMirrorRoute: " + step.SetMirrorRoute.Name
	case scale.Replicas != nil:
		return fmt.Sprintf("setCanaryScale{replicas: %d}", *scale.Replicas)
	case scale.Weight != nil:
		return fmt.Sprintf("setCanaryScale{weight: %d}", *scale.Weight)
	}
	return "setCanaryScale{matchTrafficWeight: true}"
}
