// Package applier writes and deletes objects whose kinds are known only at run time.
//
// No method changes its arguments unless it says so, and no error quotes the contents of a Secret.
package applier

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Client writes to one cluster as one field manager.
type Client struct {
	client client.Client
	dryRun bool
}

// New returns a Client whose writes are made as the field manager named.
func New(c client.Client, manager string) Client {
	return Client{client: client.WithFieldOwner(c, manager)}
}

// DryRun returns a Client whose writes are checked and answered by the server, but not stored.
func (a Client) DryRun() Client {
	return Client{client: client.NewDryRunClient(a.client), dryRun: true}
}

// Mapper knows the cluster's kinds.
func (a Client) Mapper() meta.RESTMapper { return a.client.RESTMapper() }

// Place fits obj's namespace to its kind, in place: a cluster-scoped object loses it, and a namespaced
// object without one gets fallback. For a kind that the cluster lacks, meta.IsNoMatchError holds.
func (a Client) Place(obj *unstructured.Unstructured, fallback string) error {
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
func (a Client) Get(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(obj.GroupVersionKind())
	err := a.client.Get(ctx, client.ObjectKeyFromObject(obj), live)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	}
	return answer(live, err)
}

// Apply is a server-side apply that takes over conflicting fields. It returns the resulting object.
func (a Client) Apply(ctx context.Context, desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj := apply.Portable(desired)
	body, err := obj.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return answer(obj, a.client.Patch(ctx, obj, client.RawPatch(types.ApplyPatchType, body), client.ForceOwnership))
}

// Create creates desired and returns the resulting object.
func (a Client) Create(ctx context.Context, desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj := apply.Portable(desired)
	return answer(obj, a.client.Create(ctx, obj))
}

// Replace overwrites live with desired, unless live has changed since it was read. A nil live is created.
func (a Client) Replace(ctx context.Context, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if live == nil {
		return a.Create(ctx, desired)
	}
	obj := apply.Portable(desired)
	obj.SetResourceVersion(live.GetResourceVersion())
	return answer(obj, a.client.Update(ctx, obj))
}

// Delete deletes the object that was read as live, and never a later one of the same name: that is a
// conflict. An object that is already gone, or going, is no error.
func (a Client) Delete(ctx context.Context, live *unstructured.Unstructured, policy metav1.DeletionPropagation) error {
	return a.delete(ctx, live, policy, nil)
}

// DeleteUnchanged is Delete, but any change since live was read is a conflict too. live must not be nil.
func (a Client) DeleteUnchanged(ctx context.Context, live *unstructured.Unstructured, policy metav1.DeletionPropagation) error {
	return a.delete(ctx, live, policy, new(live.GetResourceVersion()))
}

func (a Client) delete(ctx context.Context, live *unstructured.Unstructured, policy metav1.DeletionPropagation, version *string) error {
	if live == nil || live.GetDeletionTimestamp() != nil {
		return nil
	}
	opts := []client.DeleteOption{client.PropagationPolicy(policy)}
	if uid := live.GetUID(); uid != "" {
		opts = append(opts, client.Preconditions{UID: &uid, ResourceVersion: version})
	}
	return client.IgnoreNotFound(a.client.Delete(ctx, live.DeepCopy(), opts...))
}

func answer(obj *unstructured.Unstructured, err error) (*unstructured.Unstructured, error) {
	if err != nil {
		return nil, redact(apply.KeyOf(obj), err)
	}
	return obj, nil
}
