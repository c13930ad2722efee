package kube

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// reconnectDelay spaces the attempts to watch again after a watch has ended.
const reconnectDelay = 500 * time.Millisecond

// Follow shows done the object's current state and every later one, until done
// returns true or an error. It outlasts a restart of the API server. A deleted
// object is an error, and so is the end of the time-out (0 means none), which
// carries ExitTimeout. T is a pointer to a type in the client's scheme.
func Follow[T client.Object](ctx context.Context, c client.WithWatch, key client.ObjectKey, timeout time.Duration, done func(T) (bool, error)) error {
	ctx, cancel := watchtools.ContextWithOptionalTimeout(ctx, timeout)
	defer cancel()
	f := follower[T]{client: c, key: key, done: done}
	err := wait.PollUntilContextCancel(ctx, reconnectDelay, true, f.connect)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &ExitError{Code: ExitTimeout, Err: fmt.Errorf("timed out after %s waiting for %s", timeout, key.Name)}
	}
	return err
}

type follower[T client.Object] struct {
	client client.WithWatch
	key    client.ObjectKey
	done   func(T) (bool, error)
	seen   string // the last resourceVersion shown to done
}

// connect follows the object for as long as one watch lasts. An informer would need the right to list, and would hide a refusal.
func (f *follower[T]) connect(ctx context.Context) (finished bool, err error) {
	obj := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
	kind, err := f.client.GroupVersionKindFor(obj)
	if err != nil {
		return false, err
	}
	list, err := f.client.Scheme().New(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err != nil {
		return false, err
	}
	// Watching starts before the read, so that no deletion falls between the two.
	w, err := f.client.Watch(ctx, list.(client.ObjectList), client.InNamespace(f.key.Namespace), client.MatchingFields{"metadata.name": f.key.Name})
	if err != nil {
		return false, f.lasting(err)
	}
	defer w.Stop()
	if err := f.client.Get(ctx, f.key, obj); err != nil {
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
			return false, fmt.Errorf("%s %q was deleted", strings.ToLower(kind.Kind), f.key.Name)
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
