package composition

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
)

// stepLimit ends a step on a resource whose webhook or aggregated server does not answer.
// It leaves room for a dry run and a write that each wait 30 s for a webhook.
const stepLimit = 75 * time.Second

// stuckAfter is how long a wanted object that is being deleted holds up the others. Most are gone by then.
const stuckAfter = time.Minute

var (
	errNoNamespace = errors.New("metadata.namespace is missing, and none is filled in")
	errTerminating = errors.New("it is being deleted, and will be created again once it has gone")
)

// take carries out a step, and records what came of it in the entry's state.
func (r *round) take(ctx context.Context, e *resource.Entry, step resource.Step, s resource.Settings) error {
	ctx, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	now := time.Now()
	switch step {
	case resource.Spare:
		markDone(e, now, true)
		return nil
	case resource.Remove:
		gone, err := r.remove(ctx, e, s)
		if err != nil && e.FailOpen && !s.Foreground && !errors.Is(err, context.Canceled) {
			gone, err = true, fmt.Errorf("it is left in place, as it is fail-open: %w", err)
		}
		// A tombstone that is on its way out does not keep its Composition from being ready.
		if gone || err == nil && e.Tombstone {
			markDone(e, now, gone)
		}
		return err
	}

	var live *unstructured.Unstructured
	err := e.Fault
	if err == nil {
		live, err = r.converge(ctx, e, s)
	}
	e.State.Reconciled = e.State.Reconciled || err == nil || e.FailOpen
	if err == nil && !s.Disabled && live != nil && live.GetDeletionTimestamp() != nil {
		err = errTerminating // which has it looked at again
	}
	if e.State.Reconciled && e.State.Ready == nil {
		if since, ready := r.checker.Ready(ctx, e.Checks, live, now); ready {
			e.State.Ready = &metav1.Time{Time: since}
		}
	}
	return err
}

func markDone(e *resource.Entry, now time.Time, deleted bool) {
	e.State.Reconciled, e.State.Deleted = true, deleted
	if e.State.Ready == nil {
		e.State.Ready = &metav1.Time{Time: now}
	}
}

// converge writes what the settings allow, and returns the live object, or nil if there is none.
func (r *round) converge(ctx context.Context, e *resource.Entry, s resource.Settings) (*unstructured.Unstructured, error) {
	if s.Disabled && len(e.Checks) == 0 {
		return nil, nil
	}
	desired := e.Object
	if err := r.place(desired); err != nil {
		return nil, err
	}
	live, err := r.applier.Get(ctx, desired)
	switch {
	case err != nil || s.Disabled:
		return live, err
	case live == nil:
		return r.applier.Apply(ctx, desired)
	case live.GetDeletionTimestamp() != nil && time.Since(live.GetDeletionTimestamp().Time) < stuckAfter:
		return nil, errTerminating
	case s.CreateOnly:
		return live, nil
	}
	write := func(applier applier.Client) (*unstructured.Unstructured, error) {
		if s.Replace {
			return applier.Replace(ctx, desired, live)
		}
		return applier.Apply(ctx, desired)
	}
	if predicted, err := write(r.applier.DryRun()); err != nil || !apply.Differ(live, predicted) && managed(live) {
		return live, err
	}
	return write(r.applier)
}

// managed reports whether an object was ever written as ours. One that is adopted has to be, even if it is
// already right, or a field that a later output drops would stay.
func managed(live *unstructured.Unstructured) bool {
	fields := live.GetManagedFields()
	return len(fields) == 0 || slices.ContainsFunc(fields, func(f metav1.ManagedFieldsEntry) bool { return f.Manager == fieldManager })
}

func (r *round) remove(ctx context.Context, e *resource.Entry, s resource.Settings) (gone bool, err error) {
	target := e.Object
	err = r.place(target)
	if meta.IsNoMatchError(err) {
		// The manifest's version may be gone while the object lives on in another.
		var mapping *meta.RESTMapping
		if mapping, err = r.client.RESTMapper().RESTMapping(e.Key.GroupKind()); err == nil {
			target.SetGroupVersionKind(mapping.GroupVersionKind)
			err = r.place(target)
		}
	}
	switch {
	case meta.IsNoMatchError(err) || errors.Is(err, errNoNamespace):
		return true, nil // it cannot exist
	case err != nil:
		return false, err
	case e.Tombstone && target.GetNamespace() == "" && r.stillWanted(e.Key):
		return true, nil
	}
	live, err := r.applier.Get(ctx, target)
	if err != nil || live == nil {
		return err == nil, err
	}
	if !e.Applied() && !managed(live) {
		return true, nil // it only shares the name
	}
	if live.GetDeletionTimestamp() == nil {
		// As under Eno, no policy is given: what the object or its kind would orphan stays.
		err = client.IgnoreNotFound(r.client.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())}))
	}
	return err == nil && !s.Foreground, err
}

// stillWanted reports whether the output has a cluster-scoped object under any namespace, which means nothing for it.
func (r *round) stillWanted(key apply.Key) bool {
	return slices.ContainsFunc(r.entries, func(e *resource.Entry) bool {
		return !e.Tombstone && e.Key.GroupKind() == key.GroupKind() && e.Key.Name == key.Name
	})
}

func (r *round) place(obj *unstructured.Unstructured) error {
	switch namespaced, err := r.client.IsObjectNamespaced(obj); {
	case err != nil:
		return err
	case !namespaced:
		obj.SetNamespace("")
	case obj.GetNamespace() == "":
		return errNoNamespace
	}
	return nil
}
