package rollout

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/optimistic"
	"github.com/flotilla-dev/flotilla/internal/rollout/traffic"
	"github.com/flotilla-dev/flotilla/shard"
)

// releaseOrphans has the objects of a kind that select a revision released once their Rollout is gone, so that they
// lead to whatever takes its place. A finalizer could do that too, but would keep a Rollout from being deleted without us.
func (r *reconciler) releaseOrphans(kind schema.GroupVersionKind, release func(ctx context.Context, key client.ObjectKey, holder string) error) {
	held := func(object metav1.Object) bool { return len(holders(object)) > 0 }
	shard.Scan(r.fleet, kind, held, shard.ControllerOptions[*metav1.PartialObjectMetadata]{
		Name: "rollout-" + strings.ToLower(kind.Kind), Workers: 4, Precondition: r.rolloutsServed,
		Reconcile: func(ctx context.Context, object *metav1.PartialObjectMetadata) (time.Duration, error) {
			var errs []error
			for _, holder := range holders(object) {
				gone, err := r.isGone(ctx, client.ObjectKey{Namespace: object.Namespace, Name: holder})
				if gone {
					err = release(ctx, client.ObjectKeyFromObject(object), holder)
				}
				errs = append(errs, err)
			}
			return 0, errors.Join(errs...)
		},
	})
}

func holders(object metav1.Object) []string {
	return slices.DeleteFunc(traffic.Holders(object), func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) > 0 })
}

func (r *reconciler) isGone(ctx context.Context, key client.ObjectKey) (bool, error) {
	ro := &metav1.PartialObjectMetadata{}
	ro.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Rollout"))
	err := r.fleet.Track(ctx, key, ro)
	if apierrors.IsNotFound(err) {
		// The remembered absence may be older than the annotation.
		err = r.client.Get(ctx, key, ro)
	}
	return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
}

func (r *reconciler) rolloutsServed(context.Context) error {
	_, err := r.client.RESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind("Rollout").GroupKind(), v1alpha1.GroupVersion.Version)
	return err
}

// releaseService takes a Rollout's selector off a Service, unless another Rollout has it by now.
func (r *reconciler) releaseService(ctx context.Context, key client.ObjectKey, holder string) error {
	service := &corev1.Service{}
	err := r.client.Get(ctx, key, service)
	if err != nil || service.Annotations[v1alpha1.AnnotationManagedBy] != holder {
		return client.IgnoreNotFound(err)
	}
	before := service.DeepCopy()
	delete(service.Annotations, v1alpha1.AnnotationManagedBy)
	delete(service.Spec.Selector, v1alpha1.LabelPodTemplateHash)
	return client.IgnoreNotFound(r.client.Patch(ctx, service, optimistic.MergeFrom(before)))
}
