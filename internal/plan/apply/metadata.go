package apply

import (
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Unlike the accessors of Unstructured, these copy nothing, and leave a neighbour that is not a string in
// place for the server to refuse.

// Annotation returns one annotation of obj, or "".
func Annotation(obj *unstructured.Unstructured, key string) string {
	value, _, _ := unstructured.NestedString(obj.Object, "metadata", "annotations", key)
	return value
}

// Label returns one label of obj, or "".
func Label(obj *unstructured.Unstructured, key string) string {
	value, _, _ := unstructured.NestedString(obj.Object, "metadata", "labels", key)
	return value
}

// Annotate sets one annotation, in place.
func Annotate(obj *unstructured.Unstructured, key, value string) {
	section(section(obj.Object, "metadata"), "annotations")[key] = value
}

// SetLabel sets one label, in place.
func SetLabel(obj *unstructured.Unstructured, key, value string) {
	section(section(obj.Object, "metadata"), "labels")[key] = value
}

func section(parent map[string]any, name string) map[string]any {
	child, _ := parent[name].(map[string]any)
	if child == nil {
		child = map[string]any{}
		parent[name] = child
	}
	return child
}

// Differ reports whether two states of an object, such as the live one and a dry run's answer, differ in
// anything but their status and the server's bookkeeping.
func Differ(a, b *unstructured.Unstructured) bool {
	if a == nil || b == nil {
		return a != b
	}
	a, b = Portable(a), Portable(b)
	delete(a.Object, "status")
	delete(b.Object, "status")
	return !equality.Semantic.DeepEqual(a.Object, b.Object)
}

// Portable copies obj without the metadata that the server sets. Manifests saved from a cluster carry it,
// and the server would refuse them or take it for a precondition.
func Portable(obj *unstructured.Unstructured) *unstructured.Unstructured {
	shallow := &unstructured.Unstructured{Object: maps.Clone(obj.Object)}
	if metadata, ok := obj.Object["metadata"].(map[string]any); ok {
		metadata = maps.Clone(metadata)
		for _, field := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"} {
			delete(metadata, field)
		}
		shallow.Object["metadata"] = metadata
	}
	return shallow.DeepCopy()
}
