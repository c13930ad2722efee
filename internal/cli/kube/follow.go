package kube

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// reconnectDelay spaces the attempts to watch again after a watch has ended.
const reconnectDelay = 500 * time.Millisecond

// Follow shows done the object's current state and every later one, until done
// returns true or an error. It outlasts a restart of the API server. A deleted
// object is an error, and so is the end of the time-out (0 means none), which
// carries ExitTimeout. T is a pointer to a type in the client's scheme.
func Follow[T client.Object](ctx context.Context, c client.WithWatch, key client.ObjectKey, timeout time.Duration, done func(T) (bool, error)) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	f := follower[T]{client: c, key: key, done: done}
	err := f.run(ctx)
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

func (f *follower[T]) run(ctx context.Context) error {
	for {
		if finished, err := f.connect(ctx); finished || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(reconnectDelay):
		}
	}
}

// connect follows the object for as long as one watch lasts.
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
	defer context.AfterFunc(ctx, w.Stop)()
	for event := range w.ResultChan() {
		next, ok := event.Object.(T)
		switch {
		case !ok:
			return false, nil
		case next.GetUID() != obj.GetUID():
			continue
		case event.Type == watch.Deleted:
			return false, fmt.Errorf("%s %q was deleted", strings.ToLower(kind.Kind), f.key.Name)
		case !newer(next.GetResourceVersion(), f.seen):
			continue
		}
		if finished, err := f.show(next); finished || err != nil {
			return finished, err
		}
	}
	return false, nil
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

// newer compares two resourceVersions of one resource, which are decimal numbers.
func newer(a, b string) bool {
	return len(a) > len(b) || len(a) == len(b) && a > b
}
