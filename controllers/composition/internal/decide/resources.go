package decide

import (
	"iter"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// Resources is what the resources queue observes. It takes the resources that are due one at a time, since each may depend
// on the last. Their states are collected in the slices, which are written once at the end.
type Resources struct {
	// Teardown says that the resources are to be deleted.
	Teardown bool
	// Annotations are those of the Composition that its resources inherit.
	Annotations map[string]string
	Entries     []*resource.Entry
	// Current is nil once no resource is left for this reconcile.
	Current *Resource
	// NextDue is the earliest time at which one is due after that, or zero.
	NextDue time.Time

	inForce []*enov1.ResourceSlice
	stored  []enov1.ResourceSliceStatus
	// blocked is set if no resource may be touched.
	blocked plan.Wait
}

// ResourcesOf returns the resources of a Composition's current synthesis.
func ResourcesOf(comp *enov1.Composition, all []*enov1.ResourceSlice) Resources {
	o := Resources{Teardown: tearingDown(comp), Annotations: resource.Inherited(comp.Annotations)}
	if SymphonyDeleting(comp) {
		o.Annotations[resource.SymphonyDeleting] = "true"
	}
	switch inForce, missing := SlicesOf(comp.Status.CurrentSynthesis, all); {
	case !o.Teardown && len(missing) > 0:
		// Groups cannot be ordered from part of an output.
		o.blocked = plan.Wait{Reason: "SliceMissing", Message: "a new synthesis, since ResourceSlice " + missing[0] + " is missing"}
	case !o.Teardown && eno.CheckWriteSwitches(comp.Annotations) != nil:
		o.blocked = plan.Wait{Reason: "InvalidAnnotation", Message: "an edit of the annotation that the Composition's status names"}
	default:
		for _, slice := range inForce {
			o.stored = append(o.stored, slice.Status)
		}
		o.inForce, o.Entries = inForce, resource.Entries(inForce)
	}
	return o
}

// InOrder yields the entries that may be worked on, and sees what is done to their states meanwhile.
func (o Resources) InOrder() iter.Seq[*resource.Entry] {
	switch {
	case o.Teardown:
		return resource.DeletionOrder(o.Entries)
	case slices.ContainsFunc(o.inForce, o.modeChanged):
		return resource.ApplyOrder(nil)
	}
	return resource.ApplyOrder(o.Entries)
}

// modeChanged reports that the Composition has changed the way in which a slice's resources are written, as by dropping
// disable-reconciliation.
func (o Resources) modeChanged(slice *enov1.ResourceSlice) bool {
	return !o.Teardown && slice.Annotations[WriteModeAnnotation] != resource.WriteMode(o.Annotations)
}

// DecideResources applies, prunes or deletes the current resource, and gives its new state as the status. When there is
// none, it writes the slices' statuses.
func DecideResources(o Resources, now time.Time) (p plan.Plan[enov1.ResourceState]) {
	if o.Current != nil {
		return decideResource(o, now)
	}
	p.Waiting = o.blocked
	for i, slice := range o.inForce {
		status, reason := slice.Status, "the states of its resources have changed"
		if o.modeChanged(slice) {
			status, reason = unreconciled(slice), "the Composition's annotations now have its resources written in another way"
			p.WaitFor("WriteModeChanged", "its resources to be reconciled anew")
		}
		if !equality.Semantic.DeepEqual(status, o.stored[i]) {
			p.Before(PatchSliceStatus{Slice: slice, From: o.stored[i], To: status}, reason)
		}
		if o.modeChanged(slice) {
			// This follows the status, so no crash can lose the change.
			p.Before(SetWriteMode{slice, resource.WriteMode(o.Annotations)}, reason)
		}
	}
	for e := range o.InOrder() {
		if reason, awaited := e.Awaits(o.Teardown); reason != "" {
			p.WaitFor(reason, e.Key.String()+" "+awaited)
			break
		}
	}
	if !o.NextDue.IsZero() {
		p.Again = max(o.NextDue.Sub(now), time.Millisecond)
	}
	return p
}

func unreconciled(slice *enov1.ResourceSlice) enov1.ResourceSliceStatus {
	states := slices.Clone(slice.Status.Resources)
	for i, manifest := range slice.Spec.Resources {
		states[i].Reconciled = states[i].Reconciled && manifest.Deleted
	}
	return enov1.ResourceSliceStatus{Resources: states}
}
