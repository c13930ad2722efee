package rollout

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

// switchService leaves the server's reply in service, as one plan may switch it twice.
func (r *reconciler) switchService(ctx context.Context, ro *v1alpha1.Rollout, service *corev1.Service, hash string) error {
	before := service.DeepCopy()
	service.Spec.Selector = labels.Merge(service.Spec.Selector, labels.Set{v1alpha1.LabelPodTemplateHash: hash})
	metav1.SetMetaDataAnnotation(&service.ObjectMeta, v1alpha1.AnnotationManagedBy, ro.Name)
	return r.client.Patch(ctx, service, reconcile.MergeFrom(before))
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
	return client.IgnoreNotFound(r.client.Patch(ctx, service, reconcile.MergeFrom(before)))
}
