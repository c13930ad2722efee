package decide

import (
	"slices"
	"time"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// pauses keeps the pause conditions of the status.
type pauses struct {
	status *v1alpha1.RolloutStatus
	plan   *draft
	// resumed says that a user has ended the pause, and that no step has used that up yet.
	resumed bool
	// measuredUntil is how far the background analysis has watched a timed pause. Zero sets no limit.
	measuredUntil time.Time
}

func (p *pauses) find(reason v1alpha1.PauseReason) *v1alpha1.PauseCondition {
	for i, condition := range p.status.PauseConditions {
		if condition.Reason == reason {
			return &p.status.PauseConditions[i]
		}
	}
	return nil
}

// add puts the reason first, as that is the one that clients show.
func (p *pauses) add(reason v1alpha1.PauseReason) {
	if p.find(reason) != nil || p.promotionPending() {
		return
	}
	p.status.PauseConditions = slices.Insert(p.status.PauseConditions, 0, v1alpha1.PauseCondition{Reason: reason, StartTime: p.plan.stamp()})
	p.status.ControllerPause = true
	p.plan.record(v1alpha1.ReasonRolloutPaused, "Rollout is paused (%s)", reason)
}

// promotionPending reports whether a user has promoted the Rollout while spec.paused keeps it still.
func (p *pauses) promotionPending() bool {
	return p.status.ControllerPause && len(p.status.PauseConditions) == 0
}

func (p *pauses) remove(reason v1alpha1.PauseReason) {
	if p.find(reason) == nil {
		return
	}
	p.status.PauseConditions = slices.DeleteFunc(p.status.PauseConditions, func(c v1alpha1.PauseCondition) bool { return c.Reason == reason })
	if len(p.status.PauseConditions) == 0 {
		p.clear()
		p.plan.record(v1alpha1.ReasonRolloutResumed, "Rollout is resumed")
	}
}

func (p *pauses) clear() { p.status.PauseConditions, p.status.ControllerPause = nil, false }

// waited pauses until a promotion or, if length is not nil, for that long. It reports whether the wait is over.
func (p *pauses) waited(reason v1alpha1.PauseReason, length *time.Duration) bool {
	if p.resumed || length != nil && *length == 0 {
		p.resumed = false
		return true
	}
	p.add(reason)
	if length == nil {
		return false
	}
	end := p.find(reason).StartTime.Add(*length)
	return p.plan.reached(end) && (p.measuredUntil.IsZero() || !p.measuredUntil.Before(end))
}

// awaitsPerson reports whether the release is in a pause that will not end by itself.
func awaitsPerson(r *release) bool {
	switch {
	case r.held():
		return true
	case r.pauses.find(v1alpha1.PauseReasonCanaryPauseStep) != nil:
		step := r.steps.current()
		return step != nil && step.Pause != nil && step.Pause.Duration == nil
	case r.pauses.find(v1alpha1.PauseReasonBlueGreenPause) != nil:
		return r.spec.Strategy.BlueGreen != nil && promotionDelay(r.spec.Strategy.BlueGreen) == nil
	}
	return false
}
