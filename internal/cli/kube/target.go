package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

// reconnectDelay spaces the attempts to watch again after a watch has ended.
const reconnectDelay = 500 * time.Millisecond

// A Target is the object that a command was asked about. T is a pointer to a type in the client's scheme.
type Target[T client.Object] struct {
	Client client.WithWatch
	// Key has no name when the command lists.
	Key client.ObjectKey
	Out io.Writer
}

// Connect returns a Target in the user's namespace, with a client for the kinds that the AddToScheme functions register.
func Connect[T client.Object](cmd *cobra.Command, flags *Flags, kinds ...func(*runtime.Scheme) error) (t Target[T], err error) {
	t.Out = cmd.OutOrStdout()
	if t.Key.Namespace, err = flags.Namespace(); err == nil {
		t.Client, err = flags.Client(kinds...)
	}
	return t, err
}

func (Target[T]) empty() T { return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T) }

// Get reads the object.
func (t Target[T]) Get(ctx context.Context) (T, error) {
	obj := t.empty()
	return obj, t.Client.Get(ctx, t.Key, obj)
}

// Edit changes the object by compare-and-swap, so that a command never lands on a state that it has not seen.
func (t Target[T]) Edit(ctx context.Context, edit func(T) error) error {
	return reconcile.RetryOnConflict(func() error {
		obj, err := t.Get(ctx)
		if err != nil {
			return err
		}
		patch := reconcile.MergeFrom(obj.DeepCopyObject().(T))
		if err := edit(obj); err != nil {
			return err
		}
		return t.Client.Patch(ctx, obj, patch)
	})
}

// Print writes an object or a list of them, with the kinds that typed clients drop, and without managed fields.
func (t Target[T]) Print(format Output, obj runtime.Object) error {
	var all []*unstructured.Unstructured
	add := func(obj runtime.Object) error {
		item := &unstructured.Unstructured{}
		err := t.Client.Scheme().Convert(obj, item, nil)
		item.SetManagedFields(nil)
		all = append(all, item)
		return err
	}
	if meta.IsListType(obj) {
		if err := meta.EachListItem(obj, add); err != nil {
			return err
		}
		return format.PrintList(t.Out, all)
	}
	if err := add(obj); err != nil {
		return err
	}
	return format.Print(t.Out, all[0])
}

// Follow shows done the object's current state and every later one, until done returns true or an error. It outlasts a
// restart of the API server. A deleted object is an error, and so is the end of the time-out (0 means none), which
// carries ExitTimeout.
func (t Target[T]) Follow(ctx context.Context, timeout time.Duration, done func(T) (bool, error)) error {
	ctx, cancel := watchtools.ContextWithOptionalTimeout(ctx, timeout)
	defer cancel()
	f := follower[T]{Target: t, done: done}
	err := wait.PollUntilContextCancel(ctx, reconnectDelay, true, f.connect)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &ExitError{Code: ExitTimeout, Err: fmt.Errorf("timed out after %s waiting for %s", timeout, t.Key.Name)}
	}
	return err
}

type follower[T client.Object] struct {
	Target[T]
	done func(T) (bool, error)
	seen string // the last resourceVersion shown to done
}

// connect follows the object for as long as one watch lasts. An informer would need the right to list, and would hide a refusal.
func (f *follower[T]) connect(ctx context.Context) (finished bool, err error) {
	obj := f.empty()
	kind, err := f.Client.GroupVersionKindFor(obj)
	if err != nil {
		return false, err
	}
	list, err := f.Client.Scheme().New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err != nil {
		return false, err
	}
	// Watching starts before the read, so that no deletion falls between the two.
	w, err := f.Client.Watch(ctx, list.(client.ObjectList), client.InNamespace(f.Key.Namespace), client.MatchingFields{"metadata.name": f.Key.Name})
	if err != nil {
		return false, f.lasting(err)
	}
	defer w.Stop()
	if err := f.Client.Get(ctx, f.Key, obj); err != nil {
		return false, f.lasting(err)
	}
	if finished, err := f.show(obj); finished || err != nil {
		return finished, err
	}
	_, err = watchtools.UntilWithoutRetry(ctx, w, func(event watch.Event) (bool, error) {
		switch next, ok := event.Object.(T); {
		case !ok:
			return false, watchtools.ErrWatchClosed
		case next.GetUID() != obj.GetUID():
			return false, nil
		case event.Type == watch.Deleted:
			return false, fmt.Errorf("%s %q was deleted", strings.ToLower(kind.Kind), f.Key.Name)
		default:
			// The watch begins with states from before the read.
			if order, err := resourceversion.CompareResourceVersion(next.GetResourceVersion(), f.seen); err == nil && order < 0 {
				return false, nil
			}
			return f.show(next)
		}
	})
	if errors.Is(err, watchtools.ErrWatchClosed) || err != nil && ctx.Err() != nil {
		return false, ctx.Err()
	}
	return true, err
}

func (f *follower[T]) show(obj T) (bool, error) {
	if obj.GetResourceVersion() == f.seen {
		return false, nil
	}
	f.seen = obj.GetResourceVersion()
	return f.done(obj)
}

// lasting drops the errors that another attempt may cure, once the cluster has answered at all.
func (f *follower[T]) lasting(err error) error {
	if f.seen == "" || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return err
	}
	return nil
}
