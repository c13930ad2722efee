package decide

import (
	"slices"
	"time"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func (p *pass) pausedFor(reason v1alpha1.PauseReason) *v1alpha1.PauseCondition {
	for i, condition := range p.Status.PauseConditions {
		if condition.Reason == reason {
			return &p.Status.PauseConditions[i]
		}
	}
	return nil
}

// pause puts the reason first, as that is the one that clients show.
func (p *pass) pause(reason v1alpha1.PauseReason) {
	if p.pausedFor(reason) != nil || p.promotionPending() {
		return
	}
	p.Status.PauseConditions = slices.Insert(p.Status.PauseConditions, 0, v1alpha1.PauseCondition{Reason: reason, StartTime: p.stamp()})
	p.Status.ControllerPause = true
	p.tell(v1alpha1.ReasonRolloutPaused, "Rollout is paused (%s)", reason)
}

// promotionPending reports whether a user has promoted the Rollout while spec.paused keeps it still.
func (p *pass) promotionPending() bool {
	return p.Status.ControllerPause && len(p.Status.PauseConditions) == 0
}

func (p *pass) unpause(reason v1alpha1.PauseReason) {
	if p.pausedFor(reason) == nil {
		return
	}
	p.Status.PauseConditions = slices.DeleteFunc(p.Status.PauseConditions, func(c v1alpha1.PauseCondition) bool { return c.Reason == reason })
	if len(p.Status.PauseConditions) == 0 {
		p.unpauseAll()
		p.tell(v1alpha1.ReasonRolloutResumed, "Rollout is resumed")
	}
}

func (p *pass) unpauseAll() { p.Status.PauseConditions, p.Status.ControllerPause = nil, false }

// waited pauses until a promotion or, if length is not nil, for that long. It reports whether the wait is over.
func (p *pass) waited(reason v1alpha1.PauseReason, length *time.Duration) bool {
	if p.resumed || length != nil && *length == 0 {
		p.resumed = false
		return true
	}
	p.pause(reason)
	if length == nil {
		return false
	}
	end := p.pausedFor(reason).StartTime.Add(*length)
	return p.reached(end) && (p.measuredUntil.IsZero() || !p.measuredUntil.Before(end))
}

// awaitsPerson reports whether the release is in a pause that will not end by itself.
func (p *pass) awaitsPerson() bool {
	switch {
	case p.held():
		return true
	case p.pausedFor(v1alpha1.PauseReasonCanaryPauseStep) != nil:
		step := p.step()
		return step != nil && step.Pause != nil && step.Pause.Duration == nil
	case p.pausedFor(v1alpha1.PauseReasonBlueGreenPause) != nil:
		return p.spec.Strategy.BlueGreen != nil && promotionDelay(p.spec.Strategy.BlueGreen) == nil
	}
	return false
}
