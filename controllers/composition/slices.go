package composition

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// writeModeAnnotation, on a slice, is the resource.WriteMode in which its states were reached.
const writeModeAnnotation = "flotilla.dev/write-mode"

// ownerRecheck is how often a deleted slice looks whether its Composition is still there.
const ownerRecheck = 30 * time.Second

// slicesOf includes the slices whose owner reference `kubectl delete --cascade=orphan` has removed.
func slicesOf(children *shard.Children[*enov1.ResourceSlice], comp *enov1.Composition) ([]*enov1.ResourceSlice, error) {
	owned, err := children.Of(comp)
	if err != nil {
		return nil, err
	}
	orphaned, err := children.Unowned(comp)
	return append(owned, orphaned...), err
}

// pick returns those slices that a record, which may be nil, refers to, and the names of those that are not there.
func pick(all []*enov1.ResourceSlice, record *enov1.Synthesis) (found []*enov1.ResourceSlice, missing []string) {
	if record == nil {
		return nil, nil
	}
	for _, ref := range record.ResourceSlices {
		if i := slices.IndexFunc(all, func(s *enov1.ResourceSlice) bool { return s.Name == ref.Name }); i >= 0 {
			found = append(found, all[i])
		} else {
			missing = append(missing, ref.Name)
		}
	}
	return found, missing
}

// observeSlices finds the slices in force, and deletes those that no record needs.
func (v *visit) observeSlices(ctx context.Context) error {
	all, err := slicesOf(v.slices, v.Composition)
	if err != nil {
		return err
	}
	status := v.Composition.Status
	var missing []string
	v.inForce, missing = pick(all, status.CurrentSynthesis)
	for _, name := range missing {
		// To take a slice for lost is to forget its resources, so the cache's word is not enough.
		live := &enov1.ResourceSlice{}
		if err := v.client.Get(ctx, client.ObjectKey{Namespace: v.Composition.Namespace, Name: name}, live); apierrors.IsNotFound(err) {
			v.SliceLost = true
		} else if err != nil {
			return err
		} else {
			v.inForce = append(v.inForce, live)
		}
	}

	previous, _ := pick(all, status.PreviousSynthesis)
	for _, slice := range all {
		deleted := slice.DeletionTimestamp != nil
		switch {
		case slices.Contains(v.inForce, slice):
			// Its finalizer keeps it until a new synthesis has taken its place.
			v.SliceLost = v.SliceLost || deleted
		case slices.Contains(previous, slice) && !deleted:
		case eno.Running(status.InFlightSynthesis) && slice.Spec.SynthesisUUID == status.InFlightSynthesis.UUID:
		default:
			if err := v.discard(ctx, slice); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *visit) createSlices(ctx context.Context, made []*enov1.ResourceSlice) (refs []enov1.ResourceSliceRef, err error) {
	comp := v.Composition
	for _, slice := range made {
		slice.Namespace, slice.Finalizers = comp.Namespace, []string{enov1.FinalizerCleanup}
		slice.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(comp, enov1.GroupVersion.WithKind("Composition"))}
		if mode := resource.WriteMode(comp.Annotations); mode != "" {
			metav1.SetMetaDataAnnotation(&slice.ObjectMeta, writeModeAnnotation, mode)
		}
		shard.Inherit(slice, comp)
		if err := v.client.Create(ctx, slice); client.IgnoreAlreadyExists(err) != nil {
			return nil, err
		}
		refs = append(refs, enov1.ResourceSliceRef{Name: slice.Name})
	}
	return refs, nil
}

func (v *visit) discard(ctx context.Context, slice *enov1.ResourceSlice) error {
	if err := v.unhold(ctx, slice); err != nil || slice.DeletionTimestamp != nil {
		return err
	}
	return children.Delete(ctx, v.client, slice)
}

// awaitsCleanup reports an object that is deleted, and that Eno's finalizer still holds.
func awaitsCleanup(object metav1.Object) bool {
	return object.GetDeletionTimestamp() != nil && slices.Contains(object.GetFinalizers(), enov1.FinalizerCleanup)
}

// finalizeSlice lets a deleted slice go whose Composition has gone without doing so.
func (r *reconciler) finalizeSlice(ctx context.Context, slice *metav1.PartialObjectMetadata) (time.Duration, error) {
	if owner := metav1.GetControllerOfNoCopy(slice); owner != nil {
		comp := metadataOf("Composition")
		err := r.client.Get(ctx, client.ObjectKey{Namespace: slice.Namespace, Name: owner.Name}, comp)
		if client.IgnoreNotFound(err) != nil {
			return ownerRecheck, err
		}
		if comp.UID == owner.UID {
			// In a missing namespace, the Composition may not even get the label by which it is served.
			err := r.client.Patch(ctx, slice, client.MergeFrom(slice), client.DryRunAll)
			return ownerRecheck, r.ignoreGone(ctx, slice, err)
		}
	}
	return 0, r.unhold(ctx, slice)
}

// unhold removes the finalizer.
func (r *reconciler) unhold(ctx context.Context, obj client.Object) error {
	stored, _ := obj.DeepCopyObject().(client.Object)
	if !controllerutil.RemoveFinalizer(obj, enov1.FinalizerCleanup) {
		return nil
	}
	return r.ignoreGone(ctx, obj, r.client.Patch(ctx, obj, reconcile.MergeFrom(stored)))
}
