package move

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

func ours(key string) bool { return strings.HasPrefix(key, "flotilla.dev/") }

// unmark removes what the fleet put on an object that it served. The app-slot label is not that: it belongs to the
// Application that deployed the object, which may be staying. On a child it is only a copy that Argo Rollouts has made.
func unmark(meta *metav1.ObjectMeta) {
	child := metav1.GetControllerOf(meta) != nil
	maps.DeleteFunc(meta.Labels, func(key, _ string) bool { return ours(key) && (child || key != applications.LabelAppSlot) })
	delete(meta.Annotations, shard.RootAnnotation)
	meta.Finalizers = slices.DeleteFunc(meta.Finalizers, ours)
}

func marked(obj *object) bool {
	bare := obj.ObjectMeta.DeepCopy()
	unmark(bare)
	return !equality.Semantic.DeepEqual(bare, &obj.ObjectMeta)
}

// edit changes an object's metadata by compare-and-swap, and leaves the reply in obj. One that is gone needs no change.
func edit(ctx context.Context, c client.Client, obj *object, change func(*metav1.ObjectMeta)) error {
	stale := false
	err := reconcile.RetryOnConflict(func() error {
		if stale {
			if err := c.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
				return err
			}
		}
		before := obj.DeepCopy()
		if change(&obj.ObjectMeta); equality.Semantic.DeepEqual(before, obj) {
			return nil
		}
		err := c.Patch(ctx, obj, reconcile.MergeFrom(before))
		if stale = err != nil; stale {
			*obj = *before
		}
		return err
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("changing %s: %w", describe(obj), err)
	}
	return nil
}
