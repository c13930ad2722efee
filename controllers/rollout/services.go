package rollout

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/validate"
)

// services reads the Services that the strategy names, and checks that they are the Rollout's to point.
func (r *reconciler) services(ctx context.Context, ro *v1alpha1.Rollout) (map[string]*corev1.Service, error) {
	services := map[string]*corev1.Service{}
	for _, ref := range validate.Services(ro) {
		service := &corev1.Service{}
		if err := r.track(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: ref.Name}, service, ref.Path); err != nil {
			return nil, err
		}
		if err := validate.Service(ro, ref, service); err != nil {
			return nil, invalidSpec{err}
		}
		if holder := service.Annotations[v1alpha1.AnnotationManagedBy]; holder != "" && holder != ro.Name {
			var other v1alpha1.Rollout
			if err := r.fleet.Track(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: holder}, &other); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			if slices.ContainsFunc(validate.Services(&other), func(theirs validate.ServiceRef) bool { return theirs.Name == ref.Name }) {
				return nil, invalidSpec{field.Invalid(ref.Path, ref.Name, fmt.Sprintf("Service %q is managed by another Rollout, %s", ref.Name, holder))}
			}
		}
		services[ref.Name] = service
	}
	return services, nil
}

// switchService leaves the server's reply in service, as one plan may switch it twice.
func (r *reconciler) switchService(ctx context.Context, ro *v1alpha1.Rollout, service *corev1.Service, hash string) error {
	before := service.DeepCopy()
	service.Spec.Selector = labels.Merge(service.Spec.Selector, labels.Set{v1alpha1.LabelPodTemplateHash: hash})
	metav1.SetMetaDataAnnotation(&service.ObjectMeta, v1alpha1.AnnotationManagedBy, ro.Name)
	return r.client.Patch(ctx, service, unlessChanged(before))
}

// releaseService takes the Rollout's selector off a Service, unless another Rollout has it by now.
func (r *reconciler) releaseService(ctx context.Context, ro *v1alpha1.Rollout, name string) error {
	service := &corev1.Service{}
	err := r.client.Get(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: name}, service)
	if err != nil || service.Annotations[v1alpha1.AnnotationManagedBy] != ro.Name {
		return client.IgnoreNotFound(err)
	}
	before := service.DeepCopy()
	delete(service.Annotations, v1alpha1.AnnotationManagedBy)
	delete(service.Spec.Selector, v1alpha1.LabelPodTemplateHash)
	return client.IgnoreNotFound(r.client.Patch(ctx, service, unlessChanged(before)))
}
