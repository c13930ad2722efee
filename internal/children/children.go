// Package children takes and deletes a root's children. Package shard finds them.
package children

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// AttemptAnnotation, on something that acts once, tells it from an earlier one of the same name.
const AttemptAnnotation = "flotilla.dev/attempt"

// Adopt makes an orphan the parent's child, in the parent's slot. Ask [ParentAlive] first.
func Adopt(ctx context.Context, c client.Client, orphan, parent client.Object) error {
	gvk, err := c.GroupVersionKindFor(parent)
	if err != nil {
		return err
	}
	before, _ := orphan.DeepCopyObject().(client.Object)
	orphan.SetOwnerReferences(append(orphan.GetOwnerReferences(), *metav1.NewControllerRef(parent, gvk)))
	shard.Inherit(orphan, parent)
	return c.Patch(ctx, orphan, reconcile.MergeFrom(before))
}

// Delete deletes the very child that was seen, and not a later one of its name. One that has gone is no error.
func Delete(ctx context.Context, c client.Client, child client.Object, opts ...client.DeleteOption) error {
	return client.IgnoreNotFound(c.Delete(ctx, child, append(opts, client.Preconditions{UID: new(child.GetUID())})...))
}

// DeleteWithPods is Delete for a Job or a ReplicationController, which would otherwise leave its pods running.
func DeleteWithPods(ctx context.Context, c client.Client, child client.Object) error {
	return Delete(ctx, c, child, client.PropagationPolicy(metav1.DeletePropagationBackground))
}

// ParentAlive reports whether a cached parent still exists, and is not being deleted. Its deletion would explain
// orphaned or missing children, and news of them can overtake news of it.
func ParentAlive(ctx context.Context, c client.Client, parent client.Object) (bool, error) {
	live, err := readAgain(ctx, c, parent)
	return err == nil && live.UID == parent.GetUID() && live.DeletionTimestamp == nil, err
}

// ParentUnchanged is a stricter [ParentAlive]: it returns a conflict if the parent has changed in any way, or gone.
func ParentUnchanged(ctx context.Context, c client.Client, parent client.Object) error {
	live, err := readAgain(ctx, c, parent)
	if err != nil || live.ResourceVersion == parent.GetResourceVersion() {
		return err
	}
	gvk, err := c.GroupVersionKindFor(parent)
	if err != nil {
		return err
	}
	return apierrors.NewConflict(schema.GroupResource{Group: gvk.Group, Resource: gvk.Kind}, parent.GetName(), errors.New("it has changed"))
}

// readAgain returns empty metadata for an object that has gone.
func readAgain(ctx context.Context, c client.Client, object client.Object) (*metav1.PartialObjectMetadata, error) {
	gvk, err := c.GroupVersionKindFor(object)
	if err != nil {
		return nil, err
	}
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(gvk)
	return live, client.IgnoreNotFound(c.Get(ctx, client.ObjectKeyFromObject(object), live))
}
