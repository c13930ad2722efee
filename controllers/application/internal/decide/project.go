package decide

import (
	"slices"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// ObservedProject is an AppProject, and whether Applications use it, if it is [ProjectHeld].
type ObservedProject struct {
	Project *v1alpha1.AppProject
	Used    bool
}

// ProjectHeld reports whether a project is being deleted, and has the resources finalizer.
func ProjectHeld(p *v1alpha1.AppProject) bool {
	return p.DeletionTimestamp != nil && slices.Contains(p.Finalizers, v1alpha1.FinalizerResources)
}

// Project holds a deleted AppProject for as long as Applications use it. A project has no status of ours.
func Project(o ObservedProject, _ time.Time) (p plan.Plan[struct{}]) {
	switch {
	case !ProjectHeld(o.Project):
	case o.Used:
		p.Within(RetryPause)
		p.WaitFor("ProjectInUse", "its Applications to be deleted")
	default:
		released := o.Project.DeepCopy()
		released.Finalizers = slices.DeleteFunc(released.Finalizers, func(name string) bool { return name == v1alpha1.FinalizerResources })
		p.After(plan.Patch{From: o.Project, To: released}, "no Application uses it any more, so its finalizer is removed")
	}
	return p
}
