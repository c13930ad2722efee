// Package tolerant reads and writes Rollouts that hold a value which their CRD lets through and the types do not, such
// as a malformed quantity. A typed client fails on such a Rollout, and on every list that has one.
package tolerant

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/quantity"
)

// Blank returns an empty Rollout that any stored one can be read into.
func Blank() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Rollout"))
	return object
}

// Decode fills ro with all of object that fits, and says what it has left out. It changes object.
func Decode(object *unstructured.Unstructured, ro *v1alpha1.Rollout) (leftOut field.ErrorList, err error) {
	convert := func() error {
		*ro = v1alpha1.Rollout{}
		return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, ro)
	}
	if quantity.Defuse(object.Object); convert() == nil {
		return nil, nil
	}
	leftOut = rolloutspec.StripQuantities(object.Object["spec"], field.NewPath("spec"))
	err = convert()
	for _, path := range [][]string{{"spec", "template"}, {"spec"}} {
		if err != nil {
			leftOut = field.ErrorList{field.Invalid(field.NewPath(path[0], path[1:]...), field.OmitValueType{}, err.Error())}
			unstructured.RemoveNestedField(object.Object, path...)
			err = convert()
		}
	}
	return leftOut, err
}
