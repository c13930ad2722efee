package rolloutspec

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

// EmptyWorkload returns an object to read a Rollout's workloadRef into, or the reference's Fault.
func EmptyWorkload(ro *v1alpha1.Rollout) (object client.Object, _ error) {
	ref, path := ro.Spec.WorkloadRef, field.NewPath("spec", "workloadRef")
	if own := ro.Spec.Template; len(own.Labels)+len(own.Annotations)+len(own.Spec.Containers) > 0 {
		return nil, Fault{field.Forbidden(field.NewPath("spec", "template"), "template must be empty for workload reference rollout")}
	}
	if modes := []string{v1alpha1.ScaleDownNever, v1alpha1.ScaleDownOnSuccess, v1alpha1.ScaleDownProgressively}; ref.ScaleDown != "" && !slices.Contains(modes, ref.ScaleDown) {
		return nil, Fault{field.NotSupported(path.Child("scaleDown"), ref.ScaleDown, modes)}
	}
	switch schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind().String() {
	case "Deployment.apps":
		return &appsv1.Deployment{}, nil
	case "ReplicaSet.apps":
		object = &appsv1.ReplicaSet{}
	case "PodTemplate":
		object = &corev1.PodTemplate{}
	default:
		return nil, Fault{field.NotSupported(path, ref.APIVersion+" "+ref.Kind, []string{"apps/v1 Deployment", "apps/v1 ReplicaSet", "v1 PodTemplate"})}
	}
	if ref.ScaleDown != "" && ref.ScaleDown != v1alpha1.ScaleDownNever {
		return nil, Fault{field.Forbidden(path.Child("scaleDown"), "only a Deployment can be scaled down")}
	}
	return object, nil
}

// UseWorkload fills in a Rollout's template, and its selector if that is missing, from the object that workloadRef names.
func UseWorkload(ro *v1alpha1.Rollout, object client.Object) *Workload {
	workload, spec := &Workload{Generation: object.GetGeneration()}, &ro.Spec
	switch object := object.(type) {
	case *appsv1.Deployment:
		workload.Deployment, spec.Template, spec.Selector = object, object.Spec.Template, cmp.Or(spec.Selector, object.Spec.Selector)
	case *appsv1.ReplicaSet:
		spec.Template, spec.Selector = object.Spec.Template, cmp.Or(spec.Selector, object.Spec.Selector)
	case *corev1.PodTemplate:
		spec.Template = object.Template
	}
	return workload
}
