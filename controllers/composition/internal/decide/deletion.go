package decide

import (
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

const (
	symphonyIsDeleted = "the Symphony is deleted, so its resources are left in place"
	// forceDeleteAnnotation lets a Composition whose Symphony is deleted go without waiting for its dependents.
	forceDeleteAnnotation = enov1.Prefix + "forceDeleteWhenSymphonyGone"
	// ownerRecheck is how often a deleted slice looks whether its Composition is still there.
	ownerRecheck = 30 * time.Second
)

// AwaitsCleanup reports an object that is deleted, and that Eno's finalizer still holds.
func AwaitsCleanup(object metav1.Object) bool {
	return object.GetDeletionTimestamp() != nil && slices.Contains(object.GetFinalizers(), enov1.FinalizerCleanup)
}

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

// Awaits reports a dependent that has yet to be torn down. One that only someone else's finalizer holds has been.
func (o Observed) Awaits(other *enov1.Composition) bool {
	return other.UID != o.Composition.UID && slices.Contains(other.Spec.DependsOn, o.asDependency()) &&
		(other.DeletionTimestamp == nil || AwaitsCleanup(other))
}

// finalize lets a deleted Composition go, once its dependents and then its resources have gone.
func (d *decision) finalize() {
	status, progress := d.Status, tally(d.InForce)
	d.remark = progress.err
	if !tearingDown(d.Composition) {
		status.DependencyStatus = nil
	}
	if len(d.Dependents) > 0 {
		status.DependencyStatus = &enov1.DependencyStatus{Blocked: true, Reason: enov1.StatusWaitingOnDependents, BlockedBy: d.Dependents}
		if !d.DependentWatched {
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

// NamespaceMissing reports the refusal of a write to a deleted object, whose namespace was removed by force.
func NamespaceMissing(object metav1.Object, err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) || object.GetDeletionTimestamp() == nil {
		return false
	}
	missing := refusal.ErrStatus.Details
	return missing != nil && missing.Kind == "namespaces" && missing.Name == object.GetNamespace()
}

// ForNamespace brings a missing namespace back, for as long as the deletions in it take.
func ForNamespace(name string, _ time.Time) (p plan.Plan[struct{}]) {
	p.Before(RecreateNamespace(name), "no deletion can end in a namespace that was removed by force")
	p.WaitFor("NamespaceMissing", "a retry of the write that was refused")
	return p
}

// DeletedSymphony is a Symphony that awaits clean-up.
type DeletedSymphony struct {
	Symphony *metav1.PartialObjectMetadata
	// Compositions are those that go with it: all that it controls, unless it orphans them.
	Compositions []metav1.ObjectMeta
}

// ForSymphony ends a Symphony that Eno has left, as Eno would: it takes its Compositions with it, and leaves their
// resources. The garbage collector deletes the Compositions.
func ForSymphony(o DeletedSymphony, _ time.Time) (p plan.Plan[struct{}]) {
	for _, comp := range o.Compositions {
		if comp.Labels[resource.SymphonyDeleting] != "true" {
			p.Before(LabelSymphonyDeleting{comp}, symphonyIsDeleted)
		}
	}
	p.Before(RemoveFinalizer{o.Symphony}, "no Composition that goes with it will delete its resources")
	return p
}

// DeletedSlice is a ResourceSlice that awaits clean-up.
type DeletedSlice struct {
	Slice       *metav1.PartialObjectMetadata
	OwnerExists bool
	// Err is a failure to read the owner, or else that of a dry run of a write to the slice.
	Err error
}

// ForSlice lets a deleted slice go whose Composition has gone without doing so.
func ForSlice(o DeletedSlice, _ time.Time) (p plan.Plan[struct{}]) {
	if !o.OwnerExists && o.Err == nil {
		p.Before(RemoveFinalizer{o.Slice}, "its Composition has gone")
		return p
	}
	p.Again, p.Err = ownerRecheck, o.Err
	p.WaitFor("OwnerExists", "its Composition to let it go")
	return p
}
