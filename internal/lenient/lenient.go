// Package lenient decodes the parts of an object that its CRD leaves open. It reports what it cannot read instead of
// failing, so that one bad object neither breaks a list nor goes unexplained.
package lenient

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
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
		first := append(prune[T](tree, field.NewPath(root)), fault{path: field.NewPath(root), err: err})[0]
		return value, []string{first.path.String() + ": " + reason(first.err)}
	}
	unknown, _ = decodeTree[T](withoutEmpty(tree))
	for _, err := range unknown {
		if named, ok := errors.AsType[strictjson.FieldError](err); ok {
			problems = append(problems, root+"."+named.FieldPath()+": unknown field")
		}
	}
	return value, problems
}

// Convert fills in a value with all of an object that fits, and says which fields it has taken out of the object for that.
// Unknown fields pass.
func Convert[T any](object map[string]any, into *T) (leftOut field.ErrorList, _ error) {
	quantity.Defuse(object)
	convert := func() error {
		*into = *new(T)
		return runtime.DefaultUnstructuredConverter.FromUnstructured(object, into)
	}
	if convert() == nil {
		return nil, nil
	}
	for _, f := range prune[T](object, nil) {
		if slices.Contains([]error{resource.ErrFormatWrong, resource.ErrNumeric, resource.ErrSuffix}, f.err) {
			leftOut = append(leftOut, field.Invalid(f.path, f.value, "must be a quantity such as 100m or 64Mi"))
		} else {
			leftOut = append(leftOut, field.Invalid(f.path, field.OmitValueType{}, reason(f.err)))
		}
	}
	return leftOut, convert()
}

func decodeTree[T any](tree any) (unknown []error, err error) {
	data, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	return strictjson.UnmarshalStrict(data, new(T), strictjson.DisallowUnknownFields)
}

// A fault is a field that does not decode.
type fault struct {
	path  *field.Path
	value any
	err   error
}

// prune takes the fields that do not decode out of a tree. It finds them by trying each one alone: the errors of types that
// decode themselves, such as quantities, carry no path.
func prune[T any](tree any, root *field.Path) (faults []fault) {
	// place puts a value where node is in an otherwise empty document.
	var mend func(node any, path *field.Path, place func(any) any, depth int) (fits bool)
	mend = func(node any, path *field.Path, place func(any) any, depth int) bool {
		try := func(value any) error {
			_, err := decodeTree[T](place(value))
			return err
		}
		err, before := try(node), len(faults)
		if err == nil {
			return true
		}
		if object, ok := node.(map[string]any); ok && depth > 0 && try(map[string]any{}) == nil {
			for _, key := range slices.Sorted(maps.Keys(object)) {
				if !mend(object[key], path.Child(key), func(v any) any { return place(map[string]any{key: v}) }, depth-1) {
					delete(object, key)
				}
			}
		} else if items, ok := node.([]any); ok && depth > 0 && try([]any{}) == nil {
			for i, item := range items {
				if !mend(item, path.Index(i), func(v any) any { return place([]any{v}) }, depth-1) {
					return false // the others would move up
				}
			}
		}
		if len(faults) > before {
			return true
		}
		faults = append(faults, fault{path, node, err})
		return false
	}
	mend(tree, root, func(whole any) any { return whole }, maxDepth)
	return faults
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
