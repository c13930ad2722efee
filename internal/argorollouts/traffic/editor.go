package traffic

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

// maxSwaps bounds the attempts on a contended object within one reconcile.
const maxSwaps = 10

// misfit is a route object that is missing, or is not what the Rollout says that it is.
type misfit struct{ error }

func misfitf(format string, args ...any) error { return misfit{fmt.Errorf(format, args...)} }

// IsMisfit reports an error that is about nothing but route objects which are missing or do not fit.
func IsMisfit(err error) bool { return err != nil && withoutMisfits(err) == nil }

// withoutMisfits returns the errors that trying again may mend.
func withoutMisfits(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var rest []error
		for _, err := range joined.Unwrap() {
			rest = append(rest, withoutMisfits(err))
		}
		return errors.Join(rest...)
	}
	if _, ok := errors.AsType[misfit](err); ok {
		return nil
	}
	return err
}

// editor carries the reads and writes of one pass over a Rollout's routers.
type editor struct {
	*Routers
	dryRun  bool
	written []string
	// done has the objects that are as this pass wants them.
	done []Ref
}

// edit applies change to an object of blank's kind, and starts again from a live copy if someone else wrote first.
func edit[T client.Object](ctx context.Context, e *editor, blank T, key client.ObjectKey, change func(T) error) error {
	if !validName(key) {
		return e.explain(blank, key, misfitf("no object can have this name"))
	}
	read := e.track
	for attempt := 1; ; attempt++ {
		obj := blank.DeepCopyObject().(T)
		err := read(ctx, key, obj)
		if err == nil {
			err = swap(ctx, e, obj, change)
		}
		if err == nil {
			e.done = append(e.done, Ref{kindOf(blank), key})
		}
		if !apierrors.IsConflict(err) || attempt == maxSwaps {
			return e.explain(blank, key, err)
		}
		read = func(ctx context.Context, key client.ObjectKey, obj client.Object) error {
			return e.client.Get(ctx, key, obj)
		}
	}
}

func swap[T client.Object](ctx context.Context, e *editor, before T, change func(T) error) error {
	after := before.DeepCopyObject().(T)
	if err := change(after); err != nil || e.dryRun || equality.Semantic.DeepEqual(before, after) {
		return err
	}
	if err := e.client.Patch(ctx, after, reconcile.MergeFrom(before)); err != nil {
		return err
	}
	e.wrote(before)
	return nil
}

// read gets an object that a router needs but does not change.
func (e *editor) read(ctx context.Context, key client.ObjectKey, obj client.Object) error {
	return e.explain(obj, key, e.track(ctx, key, obj))
}

func (e *editor) wrote(obj client.Object) {
	if name := kindOf(obj) + "/" + obj.GetName(); !slices.Contains(e.written, name) {
		e.written = append(e.written, name)
	}
}

// explain names the object in an error, and makes its absence a misfit.
func (e *editor) explain(obj client.Object, key client.ObjectKey, err error) error {
	if apierrors.IsNotFound(err) {
		err = misfitf("not found in namespace %s", key.Namespace)
	}
	m, isMisfit := errors.AsType[misfit](err)
	switch {
	case err == nil:
		return nil
	case isMisfit:
		return misfitf("%s %q: %w", kindOf(obj), key.Name, m.error)
	}
	return fmt.Errorf("%s %q: %w", kindOf(obj), key.Name, err)
}

func kindOf(obj client.Object) string {
	if u, ok := obj.(*unstructured.Unstructured); ok {
		return u.GetKind()
	}
	return reflect.TypeOf(obj).Elem().Name()
}

// blank returns an empty object of another project's kind, in the version that the cluster prefers.
// Those kinds stay unstructured, so that fields of versions yet to come survive our edits.
func (e *editor) blank(group, kind string) (*unstructured.Unstructured, error) {
	mapping, err := e.client.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
	if meta.IsNoMatchError(err) {
		return nil, misfitf("the cluster has no CRD for %s.%s", kind, group)
	}
	if err != nil {
		return nil, err
	}
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(mapping.GroupVersionKind)
	return obj, nil
}

func (e *editor) list(ctx context.Context, kind string, opts ...client.ListOption) ([]unstructured.Unstructured, error) {
	blank, err := e.blank(Ref{Kind: kind}.group(), kind)
	if err != nil {
		return nil, err
	}
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(blank.GroupVersionKind().GroupVersion().WithKind(kind + "List"))
	err = e.client.List(ctx, &list, opts...)
	if apierrors.IsNotFound(err) {
		return nil, misfitf("the cluster no longer has the CRD for %s", kind)
	}
	return list.Items, err
}

// editCustom edits the spec of another project's kind, with the record of what this Rollout has added to it.
func (e *editor) editCustom(ctx context.Context, p plan, ref Ref, change func(spec node, added *ledger) error) error {
	if err := e.admit(p.rollout, ref.Key.Namespace); err != nil {
		return err
	}
	blank, err := e.blank(ref.group(), ref.Kind)
	if err != nil {
		return err
	}
	return edit(ctx, e, blank, ref.Key, func(obj *unstructured.Unstructured) error {
		added := openLedger(obj, p.rollout)
		if err := change(node(obj.Object).child("spec"), added); err != nil {
			return err
		}
		if added.garbled != nil && !e.dryRun && !p.diverts() {
			return nil // Check reports it, and it is no reason to leave traffic on the canary
		}
		return added.close()
	})
}

// admit keeps a Rollout from borrowing the fleet's rights to read or redirect another namespace's routes.
func (e *editor) admit(ro *v1alpha1.Rollout, namespace string) error {
	if namespace == ro.Namespace || slices.Contains(e.Shared, namespace) || slices.Contains(e.Shared, "*") {
		return nil
	}
	return misfitf("the routes of namespace %q are not shared; an administrator can add it to --shared-route-namespaces", namespace)
}
