package rolloutspec

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Workload is the object that a workloadRef names.
type Workload struct {
	Generation int64
	// Deployment is nil for other kinds.
	Deployment *appsv1.Deployment
}

// workload fills in the template, and the selector if it is missing, from the object that workloadRef names.
func (r Resolver) workload(ctx context.Context, ro *v1alpha1.Rollout) (*Workload, error) {
	ref, path := ro.Spec.WorkloadRef, field.NewPath("spec", "workloadRef")
	if ref == nil {
		return nil, nil
	}
	if own := ro.Spec.Template; len(own.Labels)+len(own.Annotations)+len(own.Spec.Containers) > 0 {
		return nil, Fault{field.Forbidden(field.NewPath("spec", "template"), "template must be empty for workload reference rollout")}
	}
	if modes := []string{v1alpha1.ScaleDownNever, v1alpha1.ScaleDownOnSuccess, v1alpha1.ScaleDownProgressively}; ref.ScaleDown != "" && !slices.Contains(modes, ref.ScaleDown) {
		return nil, Fault{field.NotSupported(path.Child("scaleDown"), ref.ScaleDown, modes)}
	}

	var (
		workload Workload
		object   client.Object
		template *corev1.PodTemplateSpec
		selector = new(*metav1.LabelSelector)
	)
	switch schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind().String() {
	case "Deployment.apps":
		d := &appsv1.Deployment{}
		workload.Deployment, object, template, selector = d, d, &d.Spec.Template, &d.Spec.Selector
	case "ReplicaSet.apps":
		rs := &appsv1.ReplicaSet{}
		object, template, selector = rs, &rs.Spec.Template, &rs.Spec.Selector
	case "PodTemplate":
		t := &corev1.PodTemplate{}
		object, template = t, &t.Template
	default:
		return nil, Fault{field.NotSupported(path, ref.APIVersion+" "+ref.Kind, []string{"apps/v1 Deployment", "apps/v1 ReplicaSet", "v1 PodTemplate"})}
	}
	if workload.Deployment == nil && ref.ScaleDown != "" && ref.ScaleDown != v1alpha1.ScaleDownNever {
		return nil, Fault{field.Forbidden(path.Child("scaleDown"), "only a Deployment can be scaled down")}
	}
	if err := r.need(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: ref.Name}, object, path.Child("name")); err != nil {
		return nil, err
	}
	ro.Spec.Template, workload.Generation = *template, object.GetGeneration()
	if ro.Spec.Selector == nil {
		ro.Spec.Selector = *selector
	}
	return &workload, nil
}

// need reads an object that the spec names at path, and that has to exist.
func (r Resolver) need(ctx context.Context, key client.ObjectKey, into client.Object, path *field.Path) error {
	if problems := validation.IsDNS1123Subdomain(key.Name); len(problems) > 0 {
		return Fault{field.Invalid(path, key.Name, "is not the name of an object")}
	}
	err := r.Read(ctx, key, into)
	if apierrors.IsNotFound(err) {
		return Fault{field.Invalid(path, key.Name, err.Error())}
	}
	return err
}
