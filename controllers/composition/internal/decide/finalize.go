package decide

import (
	"time"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// forceDeleteAnnotation lets a Composition whose Symphony is deleted go without waiting for its dependents.
const forceDeleteAnnotation = enov1.Prefix + "forceDeleteWhenSymphonyGone"

// SymphonyDeleting reports a Composition that deletes nothing any more, since its Symphony is deleted.
func SymphonyDeleting(comp *enov1.Composition) bool {
	return comp.Labels[resource.SymphonyDeleting] == "true"
}

func (o Observed) leavesResources() bool {
	return o.SymphonyDeleted || SymphonyDeleting(o.Composition)
}

// tearingDown reports whether a Composition's resources are to be deleted. The status Deleting says that
// its dependents were looked for and there were none.
func tearingDown(comp *enov1.Composition) bool {
	summary := comp.Status.Simplified
	return comp.DeletionTimestamp != nil && summary != nil && summary.Status == enov1.StatusDeleting
}

// NeedsDependents reports whether a deleted Composition has to look for its dependents. Without output there is nothing
// that one could be using, which also unties a cycle.
func (o Observed) NeedsDependents() bool {
	forced := o.leavesResources() && o.Composition.Annotations[forceDeleteAnnotation] == "true"
	return !tearingDown(o.Composition) && o.Composition.Status.CurrentSynthesis != nil && !forced
}

// finalize lets a deleted Composition go, once its dependents and then its resources have gone.
func (d *decision) finalize() {
	status, progress := d.Status, tally(d.InForce)
	d.remark = progress.err
	if !tearingDown(d.Composition) {
		status.DependencyStatus = nil
	}
	if blockers := d.Dependents.Blockers; len(blockers) > 0 {
		status.DependencyStatus = &enov1.DependencyStatus{Blocked: true, Reason: enov1.StatusWaitingOnDependents, BlockedBy: blockers}
		if !d.Dependents.Watched {
			d.Again = time.Second
		}
	}
	if d.Err = d.StepErr; d.Err != nil {
		d.summarize(enov1.SimplifiedStatus{Status: enov1.StatusWaitingOnDependents})
		return
	}
	running := eno.Running(status.InFlightSynthesis)
	if running {
		d.supersede("the Composition is being deleted")
	}
	if running || status.DependencyStatus != nil || !progress.deleted && !d.leavesResources() {
		d.summarize(d.summary(status))
		return
	}

	d.Status = nil
	for _, slice := range d.Slices {
		if d.needs(slice) {
			for _, change := range deletionOf(slice) {
				d.Before(change, "its Composition is being deleted")
			}
		}
	}
	release := plan.Action{Change: RemoveFinalizer{d.Composition}, Reason: "none of its resources is left to delete", BeforeStatus: true}
	if d.leavesResources() {
		release.Reason = symphonyIsDeleted
	} else if progress.err != "" {
		release.Event = plan.Event{Warning: true, Reason: "ResourceNotDeleted", Message: progress.err}
	}
	if AwaitsCleanup(d.Composition) {
		d.Add(release)
	}
}
