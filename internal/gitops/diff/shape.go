package diff

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// shape is what is known of a place in an object. Of a custom resource, that is only its metadata.
type shape struct {
	meta strategicpatch.LookupPatchMeta
	// merged marks a list whose items are merged one by one: by key, or without one by value.
	merged bool
	key    string
	// quantities marks a map of resource amounts.
	quantities bool
}

func shapeOf(obj *unstructured.Unstructured) shape {
	typed := goType(obj)
	if typed == nil {
		typed = &metav1.PartialObjectMetadata{}
	}
	return shape{meta: strategicpatch.PatchMetaFromStruct{T: reflect.TypeOf(typed).Elem()}}
}

// field returns the shape of the field that holds value.
func (s shape) field(name string, value any) shape {
	switch value.(type) {
	case map[string]any:
		child := shape{quantities: name == "limits" || name == "requests"}
		if s.meta != nil {
			if meta, _, err := s.meta.LookupPatchMetadataForStruct(name); err == nil {
				child.meta = meta
			}
		}
		return child
	case []any:
		if s.meta != nil {
			if meta, patch, err := s.meta.LookupPatchMetadataForSlice(name); err == nil {
				return shape{meta: meta, merged: slices.Contains(patch.GetPatchStrategies(), "merge"), key: patch.GetPatchMergeKey()}
			}
		}
		return shape{}
	}
	return shape{quantities: s.quantities}
}

func (s shape) item() shape { return shape{meta: s.meta} }

// identity names an item of a merged list. Keys may repeat, as a port does for TCP and UDP.
type identity struct {
	value      any
	occurrence int
}

func (s shape) identities(items []any) []identity {
	ids, seen := make([]identity, len(items)), map[any]int{}
	for i, value := range items {
		if fields, ok := value.(map[string]any); ok {
			value = fields[s.key]
		}
		if !isScalar(value) {
			value = nil
		}
		ids[i] = identity{value, seen[value]}
		seen[value]++
	}
	return ids
}

// counterparts returns, for each of items, the item of others that stands for the same thing, or nil.
func (s shape) counterparts(items []any, others any) []any {
	list, _ := others.([]any)
	if !s.merged && len(list) == len(items) {
		return list
	}
	paired := make([]any, len(items))
	if s.merged {
		index := make(map[identity]any, len(list))
		for i, id := range s.identities(list) {
			index[id] = list[i]
		}
		for i, id := range s.identities(items) {
			paired[i] = index[id]
		}
	}
	return paired
}

func isScalar(value any) bool {
	switch value.(type) {
	case string, int64, float64, bool:
		return true
	}
	return false
}
