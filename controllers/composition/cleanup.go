package composition

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

const symphonyKind = "Symphony"

// run is [reconcile.Run], followed by a second plan if a deletion is stuck in a namespace that was removed by force.
func run[O, S any](ctx context.Context, runner *reconcile.Runner, root client.Object, steps reconcile.Steps[O, S]) (time.Duration, error) {
	again, err := reconcile.Run(ctx, runner, root, steps)
	if !decide.NamespaceMissing(root, err) {
		return again, err
	}
	_, failure := reconcile.Run(ctx, runner, root, reconcile.Steps[string, struct{}]{
		Observe: func(context.Context, time.Time, plan.Outcomes) (string, error) { return root.GetNamespace(), nil },
		Decide:  decide.ForNamespace, Perform: steps.Perform,
	})
	return again, errors.Join(err, failure)
}

// A cleanup is a queue for the deleted objects of one kind that Eno's finalizer still holds.
type cleanup[O any] struct {
	name, kind, selector string
	observe              func(context.Context, *metav1.PartialObjectMetadata) (O, error)
	decide               func(O, time.Time) plan.Plan[struct{}]
}

func (c cleanup[O]) register(fleet *shard.Fleet, r *reconciler) {
	runner := reconcile.NewRunner(fleet, c.name)
	shard.Scan(fleet, enov1.GroupVersion.WithKind(c.kind), decide.AwaitsCleanup, shard.ControllerOptions[*metav1.PartialObjectMetadata]{
		Name: c.name, Selector: c.selector, Workers: 1, Forget: runner.Forget,
		Reconcile: func(ctx context.Context, object *metav1.PartialObjectMetadata) (time.Duration, error) {
			return run(ctx, runner, object, reconcile.Steps[O, struct{}]{
				Observe: func(ctx context.Context, _ time.Time, _ plan.Outcomes) (O, error) { return c.observe(ctx, object) },
				Decide:  c.decide, Perform: r.perform,
			})
		},
	})
}

func (r *reconciler) observeSymphony(ctx context.Context, symphony *metav1.PartialObjectMetadata) (decide.DeletedSymphony, error) {
	o := decide.DeletedSymphony{Symphony: symphony}
	if slices.Contains(symphony.Finalizers, metav1.FinalizerOrphanDependents) {
		return o, nil
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(enov1.GroupVersion.WithKind("CompositionList"))
	for page, err := range reconcile.Pages(ctx, r.client, list, client.InNamespace(symphony.Namespace), client.Limit(pageSize)) {
		if err != nil {
			return o, err
		}
		for _, item := range page.Items {
			if metav1.IsControlledBy(&item, symphony) {
				o.Compositions = append(o.Compositions, item.ObjectMeta)
			}
		}
	}
	return o, nil
}

func (r *reconciler) observeSlice(ctx context.Context, slice *metav1.PartialObjectMetadata) (decide.DeletedSlice, error) {
	o := decide.DeletedSlice{Slice: slice}
	if owner := metav1.GetControllerOfNoCopy(slice); owner != nil {
		comp := metadataOf("Composition")
		o.Err = client.IgnoreNotFound(r.client.Get(ctx, client.ObjectKey{Namespace: slice.Namespace, Name: owner.Name}, comp))
		if o.OwnerExists = comp.UID == owner.UID; o.OwnerExists {
			// In a missing namespace, the Composition may not even get the label by which it is served.
			o.Err = ignoreGone(slice, r.client.Patch(ctx, slice, client.MergeFrom(slice), client.DryRunAll))
		}
	}
	return o, nil
}

func metadataOf(kind string) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(enov1.GroupVersion.WithKind(kind))
	return object
}
