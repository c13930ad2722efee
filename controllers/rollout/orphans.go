package rollout

// Services and routes carry the name of the Rollout that holds them, and controllers of their own give them back once it
// is gone. A finalizer could do that too, but would keep a Rollout, and its namespace, from being deleted without us.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/tolerant"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/shard"
)

const serviceKind = "Service"

// orphans finds the Services and route objects that bear the mark of a Rollout which does not use them.
type orphans struct {
	*reconciler
	// served selects the Rollouts of this fleet. What another controller's Rollout stops using is that one's to give back.
	served labels.Selector
}

func (r *reconciler) releaseOrphans(selector string) error {
	served, err := labels.Parse(selector)
	if err != nil {
		return err
	}
	o := orphans{r, served}
	var last schema.GroupVersionKind
	for _, kind := range append(traffic.Kinds(), corev1.SchemeGroupVersion.WithKind(serviceKind)) {
		name, precondition := "rollout-"+strings.ToLower(kind.Kind), o.rolloutsServed
		if newer := last; newer.Kind == kind.Kind {
			name += "-" + kind.Version
			precondition = func(ctx context.Context) error {
				if o.serves(newer) == nil {
					return fmt.Errorf("the cluster serves %s", newer.GroupVersion())
				}
				return o.rolloutsServed(ctx)
			}
		}
		last = kind
		shard.Scan(r.fleet, kind, func(object metav1.Object) bool { return len(traffic.Holders(object)) > 0 },
			shard.ControllerOptions[*metav1.PartialObjectMetadata]{Name: name, Workers: 4, Precondition: precondition, Reconcile: o.reconcileObject})
	}
	return nil
}

func (o orphans) serves(kind schema.GroupVersionKind) error {
	_, err := o.client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	return err
}

func (o orphans) rolloutsServed(context.Context) error {
	return o.serves(v1alpha1.GroupVersion.WithKind("Rollout"))
}

func (o orphans) reconcileObject(ctx context.Context, object *metav1.PartialObjectMetadata) (again time.Duration, _ error) {
	var errs []error
	for _, holder := range traffic.Holders(object) {
		err := o.releaseIfUnused(ctx, traffic.Ref{Kind: object.Kind, Key: client.ObjectKeyFromObject(object)}, holder)
		if errors.Is(err, errOrphanedPods) {
			again, err = orphanedPodsPoll, nil
		}
		errs = append(errs, err)
	}
	return again, errors.Join(errs...)
}

func (o orphans) releaseIfUnused(ctx context.Context, ref traffic.Ref, holder client.ObjectKey) error {
	if ref.Kind == serviceKind && holder.Namespace != ref.Key.Namespace {
		return nil
	}
	// The Rollout's metadata settles the usual case, at no cost.
	metadata := &metav1.PartialObjectMetadata{}
	metadata.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Rollout"))
	err := o.fleet.Track(ctx, holder, metadata)
	if client.IgnoreNotFound(err) != nil || err == nil && !losingPods(metadata) && (!o.served.Matches(labels.Set(metadata.Labels)) || records(metadata, ref)) {
		return err
	}

	// What is remembered may be older than the mark.
	object, ro := tolerant.Blank(), &v1alpha1.Rollout{}
	switch err := o.client.Get(ctx, holder, object); {
	case apierrors.IsNotFound(err) || err == nil && losingPods(object):
		if err := o.checkOrphanedPods(ctx, ref, holder); err != nil {
			return err
		}
		if ref.Kind == serviceKind {
			return o.releaseService(ctx, ref.Key, holder.Name)
		}
		return o.release(ctx, ref, &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: holder.Namespace, Name: holder.Name}})
	case err != nil:
		return err
	}
	faults, err := tolerant.Decode(object, ro)
	if err != nil || len(faults) > 0 || !traffic.Obeyed(ro) || !o.served.Matches(labels.Set(ro.Labels)) || records(ro, ref) {
		return err
	}
	return o.releaseIfUnnamed(ctx, ref, ro)
}

// releaseIfUnnamed covers what a Rollout stopped naming under a controller that kept no record of it.
func (o orphans) releaseIfUnnamed(ctx context.Context, ref traffic.Ref, ro *v1alpha1.Rollout) error {
	if ref.Kind == serviceKind {
		if slices.ContainsFunc(rolloutspec.Services(ro), func(named rolloutspec.ServiceRef) bool { return named.Name == ref.Key.Name }) {
			return nil
		}
		return o.releaseService(ctx, ref.Key, ro.Name)
	}
	if routes, err := o.rollouts.Routes(ctx, ro, traffic.Inputs{}); slices.Contains(routes.Named, ref) || err != nil {
		return err
	}
	return o.release(ctx, ref, ro)
}

// losingPods reports a Rollout whose pods are deleted before it is.
func losingPods(ro metav1.Object) bool {
	return ro.GetDeletionTimestamp() != nil && slices.Contains(ro.GetFinalizers(), metav1.FinalizerDeleteDependents)
}

// records reports that a Rollout knows that it holds an object, and so will give it back itself.
func records(ro metav1.Object, ref traffic.Ref) bool {
	if ref.Kind == serviceKind {
		return slices.Contains(strings.Split(ro.GetAnnotations()[decide.AnnotationServices], ","), ref.Key.Name)
	}
	return slices.Contains(traffic.Recorded(ro), ref)
}
