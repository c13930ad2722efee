package apply

import (
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Key identifies an object in a cluster. It has no version, since all versions are views of one object.
type Key struct {
	Group, Kind, Namespace, Name string
}

// KeyOf returns the identity of obj.
func KeyOf(obj *unstructured.Unstructured) Key {
	gvk := obj.GroupVersionKind()
	return Key{Group: gvk.Group, Kind: gvk.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// GroupKind returns the key's kind.
func (k Key) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: k.Group, Kind: k.Kind}
}

// String reads like "Deployment.apps prod/web".
func (k Key) String() string {
	return k.GroupKind().String() + " " + path.Join(k.Namespace, k.Name)
}

// Defines returns the kind that obj defines, if it is a CustomResourceDefinition.
func Defines(obj *unstructured.Unstructured) (kind schema.GroupKind, ok bool) {
	if KeyOf(obj).GroupKind() != (schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}) {
		return kind, false
	}
	kind.Group, _, _ = unstructured.NestedString(obj.Object, "spec", "group")
	kind.Kind, _, _ = unstructured.NestedString(obj.Object, "spec", "names", "kind")
	return kind, true
}
