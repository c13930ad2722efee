package decide

import (
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// duration times a release, in status.duration.
type duration struct {
	status *v1alpha1.RolloutStatus
	plan   *draft
}

func (d *duration) running() bool {
	t := d.status.Duration
	return t != nil && t.RolloutStartedAt != nil && t.FinishedAt == nil
}

// start begins to time a release. A rollback that interrupts one carries on its clock.
func (d *duration) start(rollback, fast bool) {
	if !rollback || !d.running() {
		d.stop(v1alpha1.CompletionStatusSuperseded)
		d.status.Duration = &v1alpha1.RolloutDurationStatus{RolloutStartedAt: ptr.To(d.plan.stamp())}
	}
	if fast {
		d.status.Duration.CompletionStatus = ptr.To(v1alpha1.CompletionStatusFastRolledBack)
	} else if rollback {
		d.status.Duration.CompletionStatus = ptr.To(v1alpha1.CompletionStatusRolledBack)
	}
}

// expectEnd notes how the release is going to end, unless that is known already.
func (d *duration) expectEnd(how v1alpha1.CompletionStatus) {
	if d.running() && d.status.Duration.CompletionStatus == nil {
		d.status.Duration.CompletionStatus = &how
	}
}

func (d *duration) stop(how v1alpha1.CompletionStatus) {
	if !d.running() {
		return
	}
	d.timePause(false)
	d.status.Duration.FinishedAt, d.status.Duration.CompletionStatus = new(d.plan.stamp()), &how
	d.plan.Status.Finished = append(d.plan.Status.Finished, *d.status.Duration)
}

func (d *duration) timePause(paused bool) {
	switch t := d.status.Duration; {
	case paused && t.ManualPauseStartedAt == nil:
		t.ManualPauseStartedAt = new(d.plan.stamp())
	case !paused && t.ManualPauseStartedAt != nil:
		length := int64(d.plan.now.Sub(t.ManualPauseStartedAt.Time).Seconds())
		t.TotalManualPauseDurationSeconds = new(ptr.Deref(t.TotalManualPauseDurationSeconds, 0) + length)
		t.ManualPauseStartedAt = nil
	}
}

func updateDuration(r *release) {
	switch {
	case !r.duration.running():
	case r.promoted() && r.current.serving() >= r.replicas:
		r.duration.stop(ptr.Deref(r.status.Duration.CompletionStatus, v1alpha1.CompletionStatusPromoted))
	default:
		r.duration.timePause(awaitsPerson(r))
	}
}
