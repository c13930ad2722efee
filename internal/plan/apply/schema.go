package apply

import (
	"cmp"
	"fmt"
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// GoType returns an empty value of the Go type of obj's kind. Of a custom resource, that covers only the metadata.
func GoType(obj *unstructured.Unstructured) (typed runtime.Object, builtIn bool) {
	if _, crd := Defines(obj); crd {
		return &apiextensionsv1.CustomResourceDefinition{}, true
	}
	if typed, err := scheme.Scheme.New(obj.GroupVersionKind()); err == nil {
		return typed, true
	}
	return &metav1.PartialObjectMetadata{}, false
}

// A Schema is what the Go types tell of a place in an object. That of a list also stands for its items.
// The zero value is a place that they lack, as in a custom resource or on a newer server.
type Schema struct {
	goType reflect.Type
	patch  strategicpatch.PatchMeta
}

// SchemaOf returns the schema of obj as a whole.
func SchemaOf(obj *unstructured.Unstructured) Schema {
	typed, _ := GoType(obj)
	return Schema{goType: reflect.TypeOf(typed)}
}

// Field returns the schema of a field.
func (s Schema) Field(name string) Schema {
	parent := s.goType
	if s.is(reflect.Slice) {
		parent = parent.Elem()
	}
	switch {
	case parent == nil:
		return Schema{}
	case parent.Kind() == reflect.Map:
		return Schema{goType: parent.Elem()}
	}
	found, patch, _ := strategicpatch.PatchMetaFromStruct{T: parent}.LookupPatchMetadataForStruct(name)
	field, _ := found.(strategicpatch.PatchMetaFromStruct)
	return Schema{field.T, patch}
}

// Known reports whether the Go types have the place.
func (s Schema) Known() bool { return s.goType != nil }

// MergeKey returns the field by which the items of a list are merged, or "" for a list that is replaced whole.
func (s Schema) MergeKey() string { return s.patch.GetPatchMergeKey() }

func (s Schema) is(kind reflect.Kind) bool { return s.goType != nil && s.goType.Kind() == kind }
func (s Schema) isList() bool              { return s.is(reflect.Slice) && s.goType.Elem().Kind() != reflect.Uint8 }

func (s Schema) isStruct() bool {
	return s.is(reflect.Struct) || s.is(reflect.Pointer) && s.goType.Elem().Kind() == reflect.Struct
}

// identities tells the items of a merged list apart. The merge key alone does not: a port may be listed for TCP
// and UDP, and a variable may be set twice.
func (s Schema) identities(items []any) []string {
	ids, seen := make([]string, len(items)), map[string]int{}
	for i, item := range items {
		fields, _ := item.(map[string]any)
		protocol, _ := fields["protocol"].(string)
		id := fmt.Sprint(fields[s.MergeKey()], "/", cmp.Or(protocol, "TCP"), "/", fields["whenUnsatisfiable"])
		ids[i] = fmt.Sprint(id, "/", seen[id])
		seen[id]++
	}
	return ids
}

// Counterparts returns, for each of items, the item of the list others that stands for the same thing, or nil.
func (s Schema) Counterparts(items []any, others any) []any {
	list, _ := others.([]any)
	if s.MergeKey() == "" && len(list) == len(items) {
		return list
	}
	paired := make([]any, len(items))
	if s.MergeKey() != "" {
		index := make(map[string]any, len(list))
		for i, id := range s.identities(list) {
			index[id] = list[i]
		}
		for i, id := range s.identities(items) {
			paired[i] = index[id]
		}
	}
	return paired
}
