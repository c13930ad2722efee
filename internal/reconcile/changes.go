package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/shard"
)

func (a *actor) change(ctx context.Context, change plan.Change) error {
	switch change := change.(type) {
	case plan.Create:
		return a.create(ctx, change)
	case plan.Adopt:
		return a.adopt(ctx, change.Object)
	case plan.Patch:
		return a.patch(ctx, change)
	case plan.Delete:
		return client.IgnoreNotFound(a.runner.client.Delete(ctx, change.Object,
			client.Preconditions{UID: new(change.Object.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground)))
	case plan.Annotate:
		return a.annotate(ctx, change)
	}
	if a.perform == nil {
		return fmt.Errorf("no way to %s", change)
	}
	return a.perform(ctx, change)
}

func (a *actor) create(ctx context.Context, create plan.Create) error {
	if err := a.confirm(ctx, create.IfRoot); err != nil {
		return err
	}
	child := create.Object
	shard.Inherit(child, a.root)
	refusal := a.runner.client.Create(ctx, child)
	if !apierrors.IsAlreadyExists(refusal) {
		return refusal
	}
	existing, _ := child.DeepCopyObject().(client.Object)
	switch err := a.runner.client.Get(ctx, client.ObjectKeyFromObject(child), existing); {
	case apierrors.IsNotFound(err):
		return apierrors.NewConflict(schema.GroupResource{Resource: "child"}, child.GetName(), errors.New("another of its name has only just gone"))
	case err != nil:
		return err
	case create.MustBeNew || !metav1.IsControlledBy(existing, a.root):
		return plan.NameTaken{Existing: existing, Cause: refusal}
	}
	overwrite(child, existing)
	return nil
}

func (a *actor) adopt(ctx context.Context, object client.Object) error {
	kind, err := a.runner.client.GroupVersionKindFor(a.root)
	if err != nil {
		return err
	}
	if err := a.confirm(ctx, plan.Alive); err != nil {
		return err
	}
	// The patch replaces the whole list, so an object that had a controller is never without one.
	adopted, _ := object.DeepCopyObject().(client.Object)
	owners := slices.DeleteFunc(adopted.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return ptr.Deref(owner.Controller, false) })
	adopted.SetOwnerReferences(append(owners, *metav1.NewControllerRef(a.root, kind)))
	shard.Inherit(adopted, a.root)
	return a.runner.client.Patch(ctx, adopted, MergeFrom(object))
}

func (a *actor) patch(ctx context.Context, patch plan.Patch) error {
	err := a.runner.client.Patch(ctx, patch.To, MergeFrom(patch.From))
	if err == nil && patch.To.GetUID() == a.root.GetUID() && reflect.TypeOf(patch.To) == reflect.TypeOf(a.root) {
		overwrite(a.root, patch.To)
	}
	return err
}

func (a *actor) annotate(ctx context.Context, changes plan.Annotate) error {
	annotations := map[string]*string{}
	for key, value := range changes {
		if annotations[key] = nil; value != "" {
			annotations[key] = &value
		}
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": a.root.GetResourceVersion(), "annotations": annotations}})
	if err != nil {
		return err
	}
	return ifGone(a.runner.client.Patch(ctx, a.root, client.RawPatch(types.MergePatchType, patch)))
}

func (a *actor) confirm(ctx context.Context, wanted plan.Precondition) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.confirmed >= wanted {
		return nil
	}
	kind, err := a.runner.client.GroupVersionKindFor(a.root)
	if err != nil {
		return err
	}
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(kind)
	switch err := a.runner.client.Get(ctx, client.ObjectKeyFromObject(a.root), live); {
	case err != nil:
		return ifGone(err)
	case live.UID != a.root.GetUID() || live.DeletionTimestamp != nil:
		return errRootGone
	case wanted == plan.Unchanged && live.ResourceVersion != a.root.GetResourceVersion():
		return apierrors.NewConflict(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, live.Name, errors.New("it has changed"))
	}
	a.confirmed = wanted
	return nil
}

// ifGone reads the error of a request for the root itself.
func ifGone(err error) error {
	if apierrors.IsNotFound(err) {
		return errRootGone
	}
	return err
}

// overwrite gives an object the contents of another of its type.
func overwrite(object, with client.Object) {
	reflect.ValueOf(object).Elem().Set(reflect.ValueOf(with).Elem())
}
