package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
)

// ControllerOptions describes a controller of roots of type T. Name and Reconcile are required.
type ControllerOptions[T client.Object] struct {
	// Name appears in logs, metrics and the fleet's status. A controller
	// named "a-b" is a part of "a": it is frozen and guarded with it.
	Name string
	// Selector is a label selector for the roots to serve.
	Selector string
	// Namespaces replaces the fleet's watched namespaces for the roots.
	Namespaces []string
	// Claims is for a controller that leaves the roots of some of those namespaces alone. It names, or matches as
	// globs, the ones that it serves, so that another fleet can serve the rest.
	Claims []string
	// Workers replaces the fleet's default.
	Workers int

	// Reconcile gets its own copy of a root, and is never run twice at once for one root.
	// It is run again when something that it has read changes, after the time that it returns if
	// that is positive, and after an error or a panic with a back-off that is capped at that time.
	// ctx ends when the slot leaves.
	Reconcile func(ctx context.Context, root T) (again time.Duration, err error)
	// Invalid is run instead of Reconcile for a stored object that does not decode into T.
	// Without it, that is logged as the object's error.
	Invalid func(ctx context.Context, root *metav1.PartialObjectMetadata, cause error) error
	// Urgent reports a root whose user has given a command that must get through, such as an abort. Such a root is
	// tried again if it is quarantined, and can be excepted from a freeze. It must leave the root alone.
	Urgent func(root T) bool
	// Quarantined is run instead of Reconcile, once a minute, for a root at which its owners kept dying. It should tell
	// the root's user, and do no more.
	Quarantined func(ctx context.Context, root T) error
	// Forget is run when a root has been deleted or has left with its slot. It cannot write. A root that is
	// deleted and at once created again may skip it, so compare UIDs.
	Forget func(key client.ObjectKey)
	// Precondition keeps the controller from starting for as long as it returns an error,
	// which is logged as the reason. It is asked again whenever a CRD changes.
	Precondition func(ctx context.Context) error
}

func (o ControllerOptions[T]) validate(fleet *Fleet) error {
	switch {
	case o.Name == "" || o.Reconcile == nil:
		return errors.New("it needs a Name and a Reconcile")
	case o.Workers < 0:
		return fmt.Errorf("it cannot have %d Workers", o.Workers)
	case slices.ContainsFunc(fleet.runners, func(r *runner) bool { return r.name == o.Name }):
		return fmt.Errorf("the name %q is taken", o.Name)
	}
	return nil
}

// QuarantineMessage tells the user of a quarantined root what has happened.
const QuarantineMessage = "Quarantined: replicas kept dying while they reconciled this object, so it is left as it is; a change to its spec frees it"

// A Controller reconciles the roots of type T that are in this replica's slots.
type Controller[T client.Object] struct{ runner *runner }

// NewController adds a controller to a fleet that is not running yet. It starts
// once the API server serves its root and child kinds.
func NewController[T client.Object](fleet *Fleet, opts ControllerOptions[T]) *Controller[T] {
	return newController(fleet.kindFor(newObject[T](), CacheOptions{Selector: opts.Selector, Namespaces: opts.Namespaces}), opts)
}

// Scan adds a controller for a kind whose objects are not ours to label, and of which few concern us.
// Every replica streams the kind's metadata, and keeps the objects of its own slots that pass keep.
// If the fleet also serves the kind as a root, objects that are labelled for other replicas are not sent.
func Scan(fleet *Fleet, gvk schema.GroupVersionKind, keep func(metav1.Object) bool,
	opts ControllerOptions[*metav1.PartialObjectMetadata],
) *Controller[*metav1.PartialObjectMetadata] {
	empty := &metav1.PartialObjectMetadata{}
	empty.SetGroupVersionKind(gvk)
	selector, err := labels.Parse(opts.Selector)
	fleet.mistake("selector of "+gvk.Kind, err)
	k := &kind{
		fleet: fleet, gvk: gvk, empty: empty, selector: selector,
		opts: CacheOptions{Namespaces: opts.Namespaces, Trim: func(object client.Object) { object.GetObjectKind().SetGroupVersionKind(gvk) }},
		keep: func(object client.Object) bool { return keep(object) },
	}
	fleet.kinds = append(fleet.kinds, k)
	return newController(k, opts)
}

func newController[T client.Object](root *kind, opts ControllerOptions[T]) *Controller[T] {
	root.fleet.mistake("controller of "+root.gvk.Kind, opts.validate(root.fleet))
	r := newRunner(root, opts.Name, cmp.Or(opts.Workers, root.fleet.opts.Workers))
	r.forget, r.precondition, r.claims = opts.Forget, opts.Precondition, opts.Claims
	if len(r.claims) == 0 {
		r.claims = opts.Namespaces
	}
	r.urgent = func(entry *informer.Entry) bool {
		object, ok := entry.Object.(T)
		return ok && opts.Urgent != nil && opts.Urgent(object)
	}
	r.quarantined = func(ctx context.Context, entry *informer.Entry) error {
		object, err := copyOf[T](entry)
		if err != nil || opts.Quarantined == nil {
			return err
		}
		return opts.Quarantined(ctx, object)
	}
	r.reconcile = func(ctx context.Context, entry *informer.Entry) (time.Duration, error) {
		object, err := copyOf[T](entry)
		if err == nil {
			return opts.Reconcile(ctx, object)
		}
		if metadata, ok := entry.Object.(*metav1.PartialObjectMetadata); ok && opts.Invalid != nil {
			return 0, opts.Invalid(ctx, metadata.DeepCopy(), entry.Err)
		}
		return 0, err
	}
	return &Controller[T]{r}
}

// Enqueue has a root reconciled, if it is this replica's. Use it when background work ends.
func (c *Controller[T]) Enqueue(key client.ObjectKey) { c.runner.wake(key) }

// Each visits the roots that this replica serves, for metrics that only the owner should
// export. The objects are the cache's own, and must not be changed.
func (c *Controller[T]) Each(visit func(T)) {
	r := c.runner
	if !r.active.Load() || !r.fleet.holder.Fresh() {
		return
	}
	held, failures := r.fleet.holder.Held(), r.root.sliced.Failures()
	for _, entry := range r.root.sliced.All() {
		if root, ok := entry.Object.(T); ok && held.Has(entry.Slot) && !r.root.mislabelled(entry) && failures[root.GetNamespace()] == nil {
			visit(root)
		}
	}
}
