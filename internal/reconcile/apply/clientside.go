package apply

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Recorded returns a copy of desired that carries itself in kubectl's last-applied annotation, if that fits.
func Recorded(desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj := portable(desired)
	return obj, record(obj, desired)
}

// record notes desired in the annotation of obj. The server limits the size of an object's annotations, so a
// large one goes without.
func record(obj, desired *unstructured.Unstructured) error {
	manifest := portable(desired)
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

// Write makes a change, and returns the resulting object. That is c.Live itself if there was nothing to send.
// A client-side change is a conflict if c.Live is out of date.
func (a Applier) Write(ctx context.Context, c Change) (*unstructured.Unstructured, error) {
	if c.ServerSide {
		return a.writeServerSide(ctx, c)
	}
	target := portable(c.Desired)
	var err error
	if c.Live != nil {
		target, err = c.Merged()
	}
	if err == nil {
		err = record(target, c.Desired)
	}
	if err != nil {
		return nil, err
	}
	for key, value := range c.Labels {
		SetLabel(target, key, value)
	}
	if c.Live == nil {
		return a.Create(ctx, target)
	}
	return a.patchTo(ctx, c.Live, target)
}
