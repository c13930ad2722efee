// Package apply writes and deletes objects whose kinds are known only at run time.
//
// No method changes its arguments unless it says so, and no error quotes the contents of a Secret.
package apply

import (
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Applier writes to one cluster as one field manager.
type Applier struct {
	client client.Client
	dryRun bool
}

// New returns an Applier whose writes are made as the field manager named.
func New(c client.Client, manager string) Applier {
	return Applier{client: client.WithFieldOwner(c, manager)}
}

// DryRun returns an Applier whose writes are checked and answered by the server, but not stored.
func (a Applier) DryRun() Applier {
	return Applier{client: client.NewDryRunClient(a.client), dryRun: true}
}

// Mapper knows the cluster's kinds.
func (a Applier) Mapper() meta.RESTMapper { return a.client.RESTMapper() }

// Place fits obj's namespace to its kind, in place: a cluster-scoped object loses it, and a namespaced
// object without one gets fallback. For a kind that the cluster lacks, meta.IsNoMatchError holds.
func (a Applier) Place(obj *unstructured.Unstructured, fallback string) error {
	namespaced, err := a.client.IsObjectNamespaced(obj)
	switch {
	case err != nil:
		return err
	case !namespaced:
		obj.SetNamespace("")
	case obj.GetNamespace() == "":
		obj.SetNamespace(fallback)
	}
	return nil
}

// Get reads the live object that obj names. It returns nil if that object, or its kind, does not exist.
func (a Applier) Get(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(obj.GroupVersionKind())
	err := a.client.Get(ctx, client.ObjectKeyFromObject(obj), live)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	}
	return answer(live, err)
}

// Apply is a server-side apply that takes over conflicting fields. It returns the resulting object.
func (a Applier) Apply(ctx context.Context, desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj := portable(desired)
	body, err := obj.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return answer(obj, a.client.Patch(ctx, obj, client.RawPatch(types.ApplyPatchType, body), client.ForceOwnership))
}

// Create creates desired and returns the resulting object.
func (a Applier) Create(ctx context.Context, desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj := portable(desired)
	return answer(obj, a.client.Create(ctx, obj))
}

// Replace overwrites live with desired, unless live has changed since it was read. A nil live is created.
func (a Applier) Replace(ctx context.Context, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if live == nil {
		return a.Create(ctx, desired)
	}
	obj := portable(desired)
	obj.SetResourceVersion(live.GetResourceVersion())
	return answer(obj, a.client.Update(ctx, obj))
}

// Delete deletes the object that was read as live, and never a later one of the same name: that is a
// conflict. An object that is already gone, or going, is no error.
func (a Applier) Delete(ctx context.Context, live *unstructured.Unstructured, policy metav1.DeletionPropagation) error {
	return a.delete(ctx, live, policy, nil)
}

// DeleteUnchanged is Delete, but any change since live was read is a conflict too. live must not be nil.
func (a Applier) DeleteUnchanged(ctx context.Context, live *unstructured.Unstructured, policy metav1.DeletionPropagation) error {
	return a.delete(ctx, live, policy, new(live.GetResourceVersion()))
}

func (a Applier) delete(ctx context.Context, live *unstructured.Unstructured, policy metav1.DeletionPropagation, version *string) error {
	if live == nil || live.GetDeletionTimestamp() != nil {
		return nil
	}
	opts := []client.DeleteOption{client.PropagationPolicy(policy)}
	if uid := live.GetUID(); uid != "" {
		opts = append(opts, client.Preconditions{UID: &uid, ResourceVersion: version})
	}
	return client.IgnoreNotFound(a.client.Delete(ctx, live.DeepCopy(), opts...))
}

// Differ reports whether two states of an object, such as the live one and a dry run's answer, differ in
// anything but their status and the server's bookkeeping.
func Differ(a, b *unstructured.Unstructured) bool {
	if a == nil || b == nil {
		return a != b
	}
	a, b = portable(a), portable(b)
	delete(a.Object, "status")
	delete(b.Object, "status")
	return !equality.Semantic.DeepEqual(a.Object, b.Object)
}

// portable copies obj without the metadata that the server sets. Manifests saved from a cluster carry it,
// and the server would refuse them or take it for a precondition.
func portable(obj *unstructured.Unstructured) *unstructured.Unstructured {
	shallow := &unstructured.Unstructured{Object: maps.Clone(obj.Object)}
	if metadata, ok := obj.Object["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		for _, field := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"} {
			delete(metadata, field)
		}
		shallow.Object["metadata"] = metadata
	}
	return shallow.DeepCopy()
}

func answer(obj *unstructured.Unstructured, err error) (*unstructured.Unstructured, error) {
	if err != nil {
		return nil, redact(KeyOf(obj), err)
	}
	return obj, nil
}
