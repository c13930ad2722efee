package rollout

// Services and routes carry the name of the Rollout that holds them, and controllers of their own give them back once it
// is gone. A finalizer could do that too, but would keep a Rollout, and its namespace, from being deleted without us.

import (
	"context"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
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
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// orphans finds the Services and route objects that bear the mark of a Rollout which does not use them.
type orphans struct {
	*reconciler
	runner *reconcile.Runner
	// served selects the Rollouts of this fleet. What another controller's Rollout stops using is that one's to give back.
	served labels.Selector
}

func (r *reconciler) releaseOrphans(selector string) error {
	served, err := labels.Parse(selector)
	if err != nil {
		return err
	}
	var last schema.GroupVersionKind
	for _, kind := range append(traffic.Kinds(), corev1.SchemeGroupVersion.WithKind("Service")) {
		name, precondition := "rollout-"+strings.ToLower(kind.Kind), r.rolloutsServed
		if newer := last; newer.Kind == kind.Kind {
			name += "-" + kind.Version
			precondition = func(ctx context.Context) error {
				if r.serves(newer) == nil {
					return fmt.Errorf("the cluster serves %s", newer.GroupVersion())
				}
				return r.rolloutsServed(ctx)
			}
		}
		last = kind
		queue := orphans{r, reconcile.NewRunner(r.fleet, name), served}
		shard.Scan(r.fleet, kind, func(object metav1.Object) bool { return len(traffic.Holders(object)) > 0 },
			shard.ControllerOptions[*metav1.PartialObjectMetadata]{
				Name: name, Workers: 4, Precondition: precondition, Reconcile: queue.reconcile, Forget: queue.runner.Forget,
			})
	}
	return nil
}

func (r *reconciler) serves(kind schema.GroupVersionKind) error {
	_, err := r.client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	return err
}

func (r *reconciler) rolloutsServed(context.Context) error {
	return r.serves(v1alpha1.GroupVersion.WithKind("Rollout"))
}

func (o orphans) reconcile(ctx context.Context, object *metav1.PartialObjectMetadata) (time.Duration, error) {
	ref := traffic.Ref{Kind: object.Kind, Key: client.ObjectKeyFromObject(object)}
	return reconcile.Run(ctx, o.runner, object, reconcile.Steps[[]decide.Mark, struct{}]{
		Observe: func(ctx context.Context, _ time.Time, tried plan.Outcomes) (marks []decide.Mark, _ error) {
			for _, holder := range traffic.Holders(object) {
				mark := decide.Mark{Object: ref}
				mark.Err = o.observe(ctx, &mark, holder, tried)
				marks = append(marks, mark)
			}
			return marks, nil
		},
		Decide: decide.Orphans,
		Perform: func(ctx context.Context, change plan.Change) error {
			return o.rollouts.WriteRoute(ctx, change.(traffic.Edit))
		},
	})
}

func (o orphans) observe(ctx context.Context, mark *decide.Mark, holder client.ObjectKey, tried plan.Outcomes) (err error) {
	if err := o.observeHolder(ctx, mark, holder); err != nil || mark.Holder == nil {
		return err
	}
	var revisions client.ListOption = client.HasLabels{v1alpha1.LabelPodTemplateHash}
	if mark.OnService() {
		service := &corev1.Service{}
		if err := o.client.Get(ctx, mark.Object.Key, service); err != nil {
			return client.IgnoreNotFound(err)
		}
		mark.Service, revisions = service, client.MatchingLabels{v1alpha1.LabelPodTemplateHash: service.Spec.Selector[v1alpha1.LabelPodTemplateHash]}
	} else if mark.Routes, err = o.rollouts.Routes(ctx, mark.Holder, traffic.Inputs{Tried: tried, Also: []traffic.Ref{mark.Object}}); err != nil {
		return err
	}
	if mark.Gone && (mark.OnService() || mark.Object.PinsSubsets()) {
		var list appsv1.ReplicaSetList
		err = o.client.List(ctx, &list, client.InNamespace(holder.Namespace), revisions)
		mark.ReplicaSets = list.Items
	}
	return err
}

// observeHolder leaves out a Rollout that still uses the object, or will give it back itself.
func (o orphans) observeHolder(ctx context.Context, mark *decide.Mark, holder client.ObjectKey) error {
	if mark.OnService() && holder.Namespace != mark.Object.Key.Namespace {
		return nil
	}
	// The Rollout's metadata settles the usual case, at no cost.
	metadata := &metav1.PartialObjectMetadata{}
	metadata.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Rollout"))
	err := o.fleet.Track(ctx, holder, metadata)
	if client.IgnoreNotFound(err) != nil || err == nil && !decide.LosingPods(metadata) && !mark.UnknownTo(metadata, o.served) {
		return err
	}

	// What is remembered may be older than the mark.
	object, ro := tolerant.Blank(), &v1alpha1.Rollout{}
	switch err := o.client.Get(ctx, holder, object); {
	case apierrors.IsNotFound(err) || err == nil && decide.LosingPods(object):
		ro.Namespace, ro.Name = holder.Namespace, holder.Name
		mark.Holder, mark.Gone = ro, true
		return nil
	case err != nil:
		return err
	}
	faults, err := tolerant.Decode(object, ro)
	if err == nil && len(faults) == 0 && traffic.Obeyed(ro) && mark.UnknownTo(ro, o.served) &&
		(!mark.OnService() || !rolloutspec.NamesService(ro, mark.Object.Key.Name)) {
		mark.Holder = ro
	}
	return err
}
