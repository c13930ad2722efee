package apply

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Recorded returns a copy of desired that carries itself in kubectl's last-applied annotation, if that fits.
func Recorded(desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj := Portable(desired)
	return obj, record(obj, desired)
}

// record notes desired in the annotation of obj. The server limits the size of an object's annotations, so a
// large one goes without.
func record(obj, desired *unstructured.Unstructured) error {
	manifest := Portable(desired)
	delete(section(section(manifest.Object, "metadata"), "annotations"), corev1.LastAppliedConfigAnnotation)
	text, err := manifest.MarshalJSON()
	if err != nil {
		return err
	}
	Annotate(obj, corev1.LastAppliedConfigAnnotation, string(text))
	if validation.ValidateAnnotationsSize(obj.GetAnnotations()) != nil {
		unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	}
	return nil
}

// LastApplied returns what was last applied to live on the client side, or nil.
func LastApplied(live *unstructured.Unstructured) *unstructured.Unstructured {
	var last map[string]any
	if kjson.Unmarshal([]byte(Annotation(live, corev1.LastAppliedConfigAnnotation)), &last) != nil || last == nil {
		return nil
	}
	return &unstructured.Unstructured{Object: last}
}

// Target returns the object that a client-side apply creates, or makes Live into.
func (c Change) Target() (target *unstructured.Unstructured, err error) {
	if c.Live == nil {
		target = Portable(c.Desired)
	} else if target, err = c.Merged(); err != nil {
		return nil, err
	}
	if err := record(target, c.Desired); err != nil {
		return nil, err
	}
	for key, value := range c.Labels {
		SetLabel(target, key, value)
	}
	return target, nil
}
