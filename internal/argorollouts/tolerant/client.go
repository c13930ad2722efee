// Package tolerant reads and writes Rollouts that hold a value which their CRD lets through and the types do not, such
// as a malformed quantity. A typed client fails on such a Rollout, and on every list that has one.
package tolerant

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/lenient"
)

// Blank returns an empty Rollout that any stored one can be read into.
func Blank() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Rollout"))
	return object
}

// Decode fills ro with all of object that fits, and says what it has left out. It changes object.
func Decode(object *unstructured.Unstructured, ro *v1alpha1.Rollout) (leftOut field.ErrorList, err error) {
	return lenient.Convert(object.Object, ro)
}

// Client returns a client whose gets, lists, watches and patches of Rollouts go through Decode.
func Client(c client.WithWatch) client.WithWatch {
	return interceptor.NewClient(c, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, opts ...client.GetOption) error {
			return loosely(object, func(into client.Object) error { return c.Get(ctx, key, into, opts...) })
		},
		Patch: func(ctx context.Context, c client.WithWatch, object client.Object, patch client.Patch, opts ...client.PatchOption) error {
			return loosely(object, func(into client.Object) error { return c.Patch(ctx, into, patchOf{patch, object}, opts...) })
		},
		SubResourcePatch: func(ctx context.Context, c client.Client, name string, object client.Object, patch client.Patch, opts ...client.SubResourcePatchOption) error {
			return loosely(object, func(into client.Object) error {
				return c.SubResource(name).Patch(ctx, into, patchOf{patch, object}, opts...)
			})
		},
		List: list, Watch: follow,
	})
}

// Unwatched is Client for a client that cannot watch.
func Unwatched(c client.Client) client.Client { return Client(unwatched{c}) }

type unwatched struct{ client.Client }

func (unwatched) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	return nil, errors.ErrUnsupported
}

// loosely makes a call with an unstructured stand-in for a Rollout, and with any other object as it is.
func loosely(object client.Object, call func(client.Object) error) error {
	ro, ok := object.(*v1alpha1.Rollout)
	if !ok {
		return call(object)
	}
	loose := Blank()
	loose.SetNamespace(ro.Namespace)
	loose.SetName(ro.Name)
	if err := call(loose); err != nil {
		return err
	}
	_, err := Decode(loose, ro)
	return err
}

// patchOf works out a patch from the caller's object rather than from its stand-in.
type patchOf struct {
	client.Patch
	object client.Object
}

func (p patchOf) Data(client.Object) ([]byte, error) { return p.Patch.Data(p.object) }

func blankList() *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("RolloutList"))
	return list
}

func list(ctx context.Context, c client.WithWatch, into client.ObjectList, opts ...client.ListOption) error {
	rollouts, ok := into.(*v1alpha1.RolloutList)
	if !ok {
		return c.List(ctx, into, opts...)
	}
	loose := blankList()
	err := c.List(ctx, loose, opts...)
	rollouts.Items = make([]v1alpha1.Rollout, len(loose.Items))
	for i := 0; i < len(loose.Items) && err == nil; i++ {
		_, err = Decode(&loose.Items[i], &rollouts.Items[i])
	}
	return err
}

func follow(ctx context.Context, c client.WithWatch, kind client.ObjectList, opts ...client.ListOption) (watch.Interface, error) {
	if _, ok := kind.(*v1alpha1.RolloutList); !ok {
		return c.Watch(ctx, kind, opts...)
	}
	events, err := c.Watch(ctx, blankList(), opts...)
	if err != nil {
		return nil, err
	}
	return watch.Filter(events, func(event watch.Event) (watch.Event, bool) {
		if loose, ok := event.Object.(*unstructured.Unstructured); ok && event.Type != watch.Error {
			ro := &v1alpha1.Rollout{}
			if _, err := Decode(loose, ro); err == nil {
				event.Object = ro
			}
		}
		return event, true
	}), nil
}
