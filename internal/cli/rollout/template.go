package rollout

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// templateSource is the object that holds a Rollout's pod template: itself, or its workloadRef.
type templateSource struct {
	object   client.Object
	template *corev1.PodTemplateSpec
	path     string // of the template within the object
}

func (t target) templateSource(ctx context.Context, ro *v1alpha1.Rollout) (templateSource, error) {
	ref := ro.Spec.WorkloadRef
	if ref == nil {
		return templateSource{ro, &ro.Spec.Template, "/spec/template"}, nil
	}
	var source templateSource
	switch ref.Kind {
	case "Deployment":
		d := &appsv1.Deployment{}
		source = templateSource{d, &d.Spec.Template, "/spec/template"}
	case "ReplicaSet":
		rs := &appsv1.ReplicaSet{}
		source = templateSource{rs, &rs.Spec.Template, "/spec/template"}
	case "PodTemplate":
		pt := &corev1.PodTemplate{}
		source = templateSource{pt, &pt.Template, "/template"}
	default:
		return source, fmt.Errorf("spec.workloadRef.kind %q is not supported", ref.Kind)
	}
	return source, t.Client.Get(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: ref.Name}, source.object)
}

// patchTemplate sets paths below the template, unless its source has changed since it was read.
func (t target) patchTemplate(ctx context.Context, source templateSource, values fields) error {
	ops := []fields{{"op": "replace", "path": "/metadata/resourceVersion", "value": source.object.GetResourceVersion()}}
	for path, value := range values {
		ops = append(ops, fields{"op": "add", "path": source.path + path, "value": value})
	}
	patch, err := json.Marshal(ops)
	if err != nil {
		return err
	}
	return t.Client.Patch(ctx, source.object, client.RawPatch(types.JSONPatchType, patch))
}
