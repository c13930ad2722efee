package application

import (
	"slices"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
)

// withoutInherited returns c as the automated policy is to see it, and a condition that names what it leaves out.
// It must be called before c is written into the status.
func (f *refresh) withoutInherited(c report.Comparison) (report.Comparison, []v1alpha1.ApplicationCondition) {
	status := &f.app.Status
	takenOver := status.ObservedAt == nil && comparedBefore(f.app, c.Target)
	comparison := *c.Comparison
	items, conditions := operation.ExcuseInherited(f.app, c.Target, &comparison, takenOver, f.now)
	// An earlier release drops the conditions but keeps this field. While it is unset, that is a new takeover.
	if status.ObservedAt == nil && len(conditions) == 0 {
		status.ObservedAt = operation.Stamp(f.now)
	}
	comparison.Items, c.Comparison = items, &comparison
	return c, conditions
}

// comparedBefore reports whether app's status has a verdict on target. One from a backup says nothing of this cluster.
func comparedBefore(app *v1alpha1.Application, target operation.Target) bool {
	judged := app.Status.Sync.Status == v1alpha1.Synced || len(app.Status.Resources) > 0
	return judged && report.Current(app) && slices.Equal(report.Revisions(app), target.Revisions) && !restored(app)
}
