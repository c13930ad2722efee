package decide

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// WriteModeAnnotation, on a slice, is the [resource.WriteMode] in which its states were reached.
const WriteModeAnnotation = "flotilla.dev/write-mode"

// SlicesOf returns those slices that a record, which may be nil, refers to, and the names of those that are not there.
func SlicesOf(record *enov1.Synthesis, all []*enov1.ResourceSlice) (found []*enov1.ResourceSlice, missing []string) {
	if record == nil {
		return nil, nil
	}
	for _, ref := range record.ResourceSlices {
		if slice := named(all, ref.Name); slice != nil {
			found = append(found, slice)
		} else {
			missing = append(missing, ref.Name)
		}
	}
	return found, missing
}

// sliceLost reports that part of the output in force was deleted.
func (o Observed) sliceLost() bool {
	return o.SliceMissing || slices.ContainsFunc(o.InForce, func(slice *enov1.ResourceSlice) bool { return slice.DeletionTimestamp != nil })
}

// needs reports a slice that a record refers to. One that is in force is kept even if it is deleted, until a new
// synthesis has taken its place.
func (o Observed) needs(slice *enov1.ResourceSlice) bool {
	previous, inFlight := o.Composition.Status.PreviousSynthesis, o.Composition.Status.InFlightSynthesis
	return slices.Contains(o.InForce, slice) ||
		previous != nil && slice.DeletionTimestamp == nil && slices.Contains(previous.ResourceSlices, enov1.ResourceSliceRef{Name: slice.Name}) ||
		eno.Running(inFlight) && slice.Spec.SynthesisUUID == inFlight.UUID
}

func (d *decision) deleteOldSlices() error {
	for _, slice := range d.Slices {
		if d.needs(slice) {
			continue
		}
		for _, change := range deletionOf(slice) {
			if err := d.require(change, "no synthesis refers to it any more"); err != nil {
				return err
			}
		}
	}
	return nil
}

func deletionOf(slice *enov1.ResourceSlice) (changes []plan.Change) {
	if slices.Contains(slice.Finalizers, enov1.FinalizerCleanup) {
		changes = append(changes, RemoveFinalizer{slice})
	}
	if slice.DeletionTimestamp == nil {
		changes = append(changes, plan.Delete{Object: slice})
	}
	return changes
}

func (d *decision) createSlices(made []*enov1.ResourceSlice) (refs []enov1.ResourceSliceRef, err error) {
	comp := d.Composition
	for _, slice := range made {
		slice.Namespace, slice.Finalizers = comp.Namespace, []string{enov1.FinalizerCleanup}
		slice.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(comp, enov1.GroupVersion.WithKind("Composition"))}
		if mode := resource.WriteMode(comp.Annotations); mode != "" {
			metav1.SetMetaDataAnnotation(&slice.ObjectMeta, WriteModeAnnotation, mode)
		}
		if err := d.require(plan.Create{Object: slice}, "the synthesis has delivered its output"); client.IgnoreAlreadyExists(err) != nil {
			return nil, err
		}
		refs = append(refs, enov1.ResourceSliceRef{Name: slice.Name})
	}
	return refs, nil
}
