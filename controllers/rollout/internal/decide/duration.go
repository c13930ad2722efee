package decide

import (
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func (p *pass) clockRunning() bool {
	d := p.Status.Duration
	return d != nil && d.RolloutStartedAt != nil && d.FinishedAt == nil
}

// startClock begins to time a release. A rollback that interrupts one carries on its clock.
func (p *pass) startClock(rollback, fast bool) {
	if !rollback || !p.clockRunning() {
		p.stopClock(v1alpha1.CompletionStatusSuperseded)
		p.Status.Duration = &v1alpha1.RolloutDurationStatus{RolloutStartedAt: ptr.To(p.stamp())}
	}
	if fast {
		p.Status.Duration.CompletionStatus = ptr.To(v1alpha1.CompletionStatusFastRolledBack)
	} else if rollback {
		p.Status.Duration.CompletionStatus = ptr.To(v1alpha1.CompletionStatusRolledBack)
	}
}

// expectEnd notes how the release is going to end, unless that is known already.
func (p *pass) expectEnd(how v1alpha1.CompletionStatus) {
	if p.clockRunning() && p.Status.Duration.CompletionStatus == nil {
		p.Status.Duration.CompletionStatus = &how
	}
}

func (p *pass) stopClock(how v1alpha1.CompletionStatus) {
	if !p.clockRunning() {
		return
	}
	p.timePause(false)
	d := p.Status.Duration
	d.FinishedAt, d.CompletionStatus = ptr.To(p.stamp()), &how
	p.Finished = append(p.Finished, *d)
}

func (p *pass) timePause(paused bool) {
	switch d := p.Status.Duration; {
	case paused && d.ManualPauseStartedAt == nil:
		d.ManualPauseStartedAt = ptr.To(p.stamp())
	case !paused && d.ManualPauseStartedAt != nil:
		length := int64(p.now.Sub(d.ManualPauseStartedAt.Time).Seconds())
		d.TotalManualPauseDurationSeconds = ptr.To(ptr.Deref(d.TotalManualPauseDurationSeconds, 0) + length)
		d.ManualPauseStartedAt = nil
	}
}

func (p *pass) tickClock() {
	switch {
	case !p.clockRunning():
	case p.promoted() && p.current.serving() >= p.replicas:
		p.stopClock(ptr.Deref(p.Status.Duration.CompletionStatus, v1alpha1.CompletionStatusPromoted))
	default:
		p.timePause(p.awaitsPerson())
	}
}
