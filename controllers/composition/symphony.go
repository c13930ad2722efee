package composition

// Symphonies are not reconciled, but those that Eno has left must end as they would under Eno: a deleted one takes its
// Compositions with it, and leaves their resources.

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

const (
	symphonyKind = "Symphony"
	// forceDeleteAnnotation lets a Composition whose Symphony is deleted go without waiting for its dependents.
	forceDeleteAnnotation = enov1.Prefix + "forceDeleteWhenSymphonyGone"
)

// abandoning reports a Composition that deletes nothing any more, since its Symphony is deleted.
func abandoning(comp *enov1.Composition) bool {
	return comp.Labels[resource.SymphonyDeleting] == "true"
}

// symphonyDeleted reports whether a Composition has had a Symphony, which is gone or going.
func (v *visit) symphonyDeleted(ctx context.Context) (bool, error) {
	refs := v.Composition.OwnerReferences
	i := slices.IndexFunc(refs, func(ref metav1.OwnerReference) bool { return ref.Kind == symphonyKind })
	if i < 0 {
		return false, nil
	}
	symphony := metadataOf(symphonyKind)
	err := v.client.Get(ctx, client.ObjectKey{Namespace: v.Composition.Namespace, Name: refs[i].Name}, symphony)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return true, nil
	}
	return err == nil && (symphony.UID != refs[i].UID || symphony.DeletionTimestamp != nil), err
}

// finalizeSymphony marks the Compositions as Eno does, and leaves their deletion to the garbage collector.
func (r *reconciler) finalizeSymphony(ctx context.Context, symphony *metav1.PartialObjectMetadata) (time.Duration, error) {
	if slices.Contains(symphony.Finalizers, metav1.FinalizerOrphanDependents) {
		return 0, r.unhold(ctx, symphony)
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(enov1.GroupVersion.WithKind("CompositionList"))
	for page, err := range reconcile.Pages(ctx, r.client, list, client.InNamespace(symphony.Namespace), client.Limit(pageSize)) {
		if err != nil {
			return 0, err
		}
		for _, item := range page.Items {
			if !metav1.IsControlledBy(&item, symphony) || item.Labels[resource.SymphonyDeleting] == "true" {
				continue
			}
			comp := &enov1.Composition{ObjectMeta: item.ObjectMeta}
			stored := comp.DeepCopy()
			metav1.SetMetaDataLabel(&comp.ObjectMeta, resource.SymphonyDeleting, "true")
			if err := r.client.Patch(ctx, comp, reconcile.MergeFrom(stored)); client.IgnoreNotFound(err) != nil {
				return 0, err
			}
		}
	}
	return 0, r.unhold(ctx, symphony)
}

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(enov1.GroupVersion.WithKind(kind))
	return object
}
