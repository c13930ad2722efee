package apply

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
