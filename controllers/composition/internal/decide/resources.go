package decide

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// FieldManager is Eno's, so that a field that it applied is removed when an output drops it.
const FieldManager = "eno"

// stuckAfter is how long a wanted object that is being deleted holds up the others. Most are gone by then.
const stuckAfter = time.Minute

var errTerminating = errors.New("it is being deleted, and will be created again once it has gone")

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

// ForResources applies, prunes or deletes the current resource, and gives its new state as the status. When there is
// none, it writes the slices' statuses.
func ForResources(o Resources, now time.Time) (p plan.Plan[enov1.ResourceState]) {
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

// Resource is an entry that is due, with what the cluster has for it.
type Resource struct {
	*resource.Entry
	Step        resource.Step
	Settings    resource.Settings
	SettingsErr error

	// Live is nil if there is no such object. DryRun is what a write would make of one that is [Resource.Updatable].
	Live, DryRun *unstructured.Unstructured
	// Written says that a write has been tried. Live is then the server's reply to any but a deletion.
	Written bool
	// Err is the failure of a read, or of the write.
	Err error
	// ReadySince is set if Live passes the readiness checks. They are not run on what has been ready before.
	ReadySince *metav1.Time
}

// Updatable reports whether the live object may be brought in line with the manifest.
func (r *Resource) Updatable(now time.Time) bool {
	return r.Live != nil && !r.Settings.Disabled && !r.Settings.CreateOnly && !r.terminating(now)
}

func (r *Resource) terminating(now time.Time) bool {
	return r.Live != nil && r.Live.GetDeletionTimestamp() != nil && now.Sub(r.Live.GetDeletionTimestamp().Time) < stuckAfter
}

// decideResource plans a write, or else the state that follows from what was read and written.
func decideResource(o Resources, now time.Time) (p plan.Plan[enov1.ResourceState]) {
	r, state := o.Current, *o.Current.State
	var (
		write plan.Action
		err   error
	)
	switch r.Step {
	case resource.Leave:
		markDone(&state, now, true)
	case resource.Remove:
		write, err = r.remove(&state, o.Entries, now)
	default:
		if write = r.write(now); write.Change == nil {
			err = r.converge(&state, now)
		}
	}
	if p.Repeat = true; write.Change != nil {
		write.BeforeStatus, write.OnFailure = true, plan.Redecide
		p.Add(write)
		return p
	}
	p.Status, state.ReconciliationError = &state, ""
	if err != nil {
		state.ReconciliationError = resource.Clip(fmt.Sprintf("%s: %v", r.Key, err))
	} else if r.Step == resource.Leave && r.SettingsErr != nil {
		state.ReconciliationError = resource.Clip(fmt.Sprintf("%s is left in place: %v", r.Key, r.SettingsErr))
	}
	return p
}

// write returns the write that a wanted resource needs, if its settings allow one.
func (r *Resource) write(now time.Time) (action plan.Action) {
	switch {
	case r.Fault != nil || r.Err != nil || r.Written || r.Settings.Disabled:
		return action
	case r.Live == nil:
		return plan.Action{Change: ApplyResource{r.Object}, Reason: "it does not exist"}
	case !r.Updatable(now):
		return action
	case apply.Differ(r.Live, r.DryRun):
		action.Reason = "it differs from the synthesizer's output"
	case !managed(r.Live):
		// Even if it is already right, or a field that a later output drops would stay.
		action.Reason = "it has never been written by the field manager " + FieldManager
	default:
		return action
	}
	if action.Change = (ApplyResource{r.Object}); r.Settings.Replace {
		action.Change = ReplaceResource{r.Object, r.Live}
	}
	return action
}

// converge updates the state of a wanted resource that needs no further write.
func (r *Resource) converge(state *enov1.ResourceState, now time.Time) error {
	err, ready := cmp.Or(r.Fault, r.Err), r.ReadySince
	if err == nil && !r.Settings.Disabled && !r.Written && r.terminating(now) {
		if err = errTerminating; len(r.Checks) > 0 {
			ready = nil // they are for the object that takes its place
		}
	}
	state.Reconciled = state.Reconciled || err == nil || r.FailOpen
	if state.Reconciled {
		state.Ready = cmp.Or(state.Ready, ready)
	}
	if err == nil && !r.Settings.Disabled && r.Live != nil && r.Live.GetDeletionTimestamp() != nil {
		return errTerminating // which has it looked at again
	}
	return err
}

// remove returns the deletion that a resource needs, or else updates its state.
func (r *Resource) remove(state *enov1.ResourceState, entries []*resource.Entry, now time.Time) (action plan.Action, err error) {
	var gone bool
	switch {
	case r.Tombstone && r.Object.GetNamespace() == "" && slices.ContainsFunc(entries, r.sameClusterScoped):
		gone = true
	case r.Err != nil && r.FailOpen && !r.Settings.Foreground && !errors.Is(r.Err, context.Canceled):
		gone, err = true, fmt.Errorf("it is left in place, as it is fail-open: %w", r.Err)
	case r.Err != nil:
		return action, r.Err
	case r.Live == nil, !r.Applied() && !managed(r.Live): // the latter only shares the name
		gone = true
	case r.Written || r.Live.GetDeletionTimestamp() != nil:
		gone = !r.Settings.Foreground
	case r.Tombstone:
		return plan.Action{Change: DeleteResource{r.Live}, Reason: "the synthesizer's output no longer has it"}, nil
	default:
		return plan.Action{Change: DeleteResource{r.Live}, Reason: "its Composition is being deleted"}, nil
	}
	// A tombstone that is on its way out does not keep its Composition from being ready.
	if gone || r.Tombstone {
		markDone(state, now, gone)
	}
	return action, err
}

// sameClusterScoped reports a wanted entry for the same object under any namespace, which means nothing for a cluster-scoped one.
func (r *Resource) sameClusterScoped(e *resource.Entry) bool {
	return !e.Tombstone && e.Key.GroupKind() == r.Key.GroupKind() && e.Key.Name == r.Key.Name
}

func markDone(state *enov1.ResourceState, now time.Time, deleted bool) {
	state.Reconciled, state.Deleted, state.Ready = true, deleted, cmp.Or(state.Ready, &metav1.Time{Time: now})
}

// managed reports whether an object was ever written as ours.
func managed(live *unstructured.Unstructured) bool {
	fields := live.GetManagedFields()
	return len(fields) == 0 || slices.ContainsFunc(fields, func(f metav1.ManagedFieldsEntry) bool { return f.Manager == FieldManager })
}
