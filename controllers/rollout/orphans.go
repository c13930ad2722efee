package rollout

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
)

// releaseOrphans has the objects of a kind that select a revision released once their Rollout is gone, so that they
// lead to whatever takes its place. A finalizer could do that too, but would keep a Rollout from being deleted without us.
func (r *reconciler) releaseOrphans(kind schema.GroupVersionKind, release func(ctx context.Context, key client.ObjectKey, holder string) error) {
	holder := func(object metav1.Object) string { return object.GetAnnotations()[v1alpha1.AnnotationManagedBy] }
	held := func(object metav1.Object) bool {
		return holder(object) != "" && len(validation.IsDNS1123Subdomain(holder(object))) == 0
	}
	shard.Scan(r.fleet, kind, held, shard.ControllerOptions[*metav1.PartialObjectMetadata]{
		Name: "rollout-" + strings.ToLower(kind.Kind), Workers: 4, Precondition: r.rolloutsServed,
		Reconcile: func(ctx context.Context, object *metav1.PartialObjectMetadata) (time.Duration, error) {
			ro, key := &metav1.PartialObjectMetadata{}, client.ObjectKey{Namespace: object.Namespace, Name: holder(object)}
			ro.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Rollout"))
			if err := r.fleet.Track(ctx, key, ro); !apierrors.IsNotFound(err) {
				return 0, err
			}
			// The remembered absence may be older than the annotation.
			if err := r.client.Get(ctx, key, ro); !apierrors.IsNotFound(err) {
				return 0, err
			}
			return 0, release(ctx, client.ObjectKeyFromObject(object), key.Name)
		},
	})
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
	return client.IgnoreNotFound(r.client.Patch(ctx, service, unlessChanged(before)))
}
