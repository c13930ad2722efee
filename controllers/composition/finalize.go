package composition

import (
	"context"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/eno"
)

// tearingDown reports whether a Composition's resources are to be deleted. The status Deleting says that
// its dependents were looked for and there were none.
func tearingDown(comp *enov1.Composition) bool {
	summary := comp.Status.Simplified
	return comp.DeletionTimestamp != nil && summary != nil && summary.Status == enov1.StatusDeleting
}

// finalize lets a deleted Composition go, once its dependents and then its resources have gone.
func (v *visit) finalize(ctx context.Context, stored *enov1.Composition) (err error) {
	status, progress := &v.Composition.Status, decide.Tally(v.inForce)
	v.remark = progress.Error
	if !tearingDown(v.Composition) {
		status.DependencyStatus = nil
		// Without output there is nothing that a dependent could be using. This also unties a cycle.
		forced := abandoning(v.Composition) && v.Composition.Annotations[forceDeleteAnnotation] == "true"
		if status.CurrentSynthesis != nil && !forced {
			if status.DependencyStatus, err = v.remainingDependents(ctx); err != nil {
				return v.report(ctx, stored, enov1.SimplifiedStatus{Status: enov1.StatusWaitingOnDependents}, err)
			}
		}
	}
	running := eno.Running(status.InFlightSynthesis)
	if running {
		v.supersede()
	}
	if running || status.DependencyStatus != nil || !progress.Deleted && !abandoning(v.Composition) {
		return v.report(ctx, stored, v.Summary(), nil)
	}

	all, err := slicesOf(v.slices, v.Composition)
	if err != nil {
		return err
	}
	for _, slice := range all {
		if err := v.discard(ctx, slice); err != nil {
			return err
		}
	}
	if progress.Error != "" && !abandoning(v.Composition) {
		v.events.Warning(ctx, v.Composition, "ResourceNotDeleted", progress.Error)
	}
	return v.unhold(ctx, v.Composition)
}
