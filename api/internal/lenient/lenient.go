// Package lenient decodes the parts of an object that its CRD leaves open. It reports what it cannot read instead of
// failing, so that one bad object neither breaks a list nor goes unexplained.
package lenient

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	strictjson "sigs.k8s.io/json"

	"github.com/flotilla-dev/flotilla/internal/quantity"
)

// maxDepth bounds the search for a bad field. No type that is decoded here nests as deeply.
const maxDepth = 16

// Decode reads what it can of data, and names each field that is unknown or of the wrong type by its path under root.
// An unknown field with an empty value, such as the `capabilities: {}` of old manifests, asks for nothing and passes.
func Decode[T any](data []byte, root string) (value T, problems []string) {
	data = quantity.DefuseJSON(data)
	unknown, err := strictjson.UnmarshalStrict(data, &value, strictjson.DisallowUnknownFields)
	if err == nil && len(unknown) == 0 {
		return value, nil
	}
	var tree any
	if err := utiljson.Unmarshal(data, &tree); err != nil {
		return value, []string{root + ": " + err.Error()}
	}
	if err != nil {
		return value, []string{root + locate[T](tree, func(whole any) any { return whole }, maxDepth) + ": " + reason(err)}
	}
	unknown, _ = decodeTree[T](withoutEmpty(tree))
	for _, err := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](err); ok {
			problems = append(problems, root+"."+field.FieldPath()+": unknown field")
		}
	}
	return value, problems
}

func decodeTree[T any](tree any) (unknown []error, err error) {
	data, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	return strictjson.UnmarshalStrict(data, new(T), strictjson.DisallowUnknownFields)
}

// locate finds the field that does not decode by trying each one alone: the errors of types that decode themselves,
// such as quantities, carry no path. place puts a value where node is in an otherwise empty document.
func locate[T any](node any, place func(any) any, depth int) string {
	fails := func(v any) bool {
		_, err := decodeTree[T](place(v))
		return err != nil
	}
	switch node := node.(type) {
	case map[string]any:
		if depth == 0 || fails(map[string]any{}) {
			return ""
		}
		for _, key := range slices.Sorted(maps.Keys(node)) {
			if fails(map[string]any{key: node[key]}) {
				return "." + key + locate[T](node[key], func(v any) any { return place(map[string]any{key: v}) }, depth-1)
			}
		}
	case []any:
		if depth == 0 || fails([]any{}) {
			return ""
		}
		for i, item := range node {
			if fails([]any{item}) {
				return fmt.Sprintf("[%d]", i) + locate[T](item, func(v any) any { return place([]any{v}) }, depth-1)
			}
		}
	}
	return ""
}

// reason leaves the value out, as it may be a password that lacks its quotes.
func reason(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return "must be of type " + mismatch.Type.String()
	}
	return err.Error()
}

// withoutEmpty returns nil for a value that holds nothing. Arrays keep their length, for the sake of paths.
func withoutEmpty(node any) any {
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			if node[key] = withoutEmpty(value); node[key] == nil {
				delete(node, key)
			}
		}
		if len(node) == 0 {
			return nil
		}
	case []any:
		for i, item := range node {
			node[i] = withoutEmpty(item)
		}
		if len(node) == 0 {
			return nil
		}
	case string:
		if node == "" {
			return nil
		}
	}
	return node
}
