package rolloutspec

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-dev/flotilla/internal/quantity"
)

// Quantities finds the malformed quantities in a value that would not decode, as the decoder does not say where they are.
func Quantities(value any, path *field.Path) field.ErrorList {
	return StripQuantities(runtime.DeepCopyJSONValue(value), path)
}

// StripQuantities is Quantities, and takes them out of the value.
func StripQuantities(value any, path *field.Path) field.ErrorList { return strip(value, path, false) }

func strip(value any, path *field.Path, expected bool) (errs field.ErrorList) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			errs = append(errs, strip(item, path.Index(i), false)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			text, isText := value[key].(string)
			if _, err := quantity.Parse(text); err != nil && isText && (expected || key == "sizeLimit") {
				errs = append(errs, field.Invalid(path.Child(key), text, "must be a quantity such as 100m or 64Mi"))
				delete(value, key)
			}
			errs = append(errs, strip(value[key], path.Child(key), key == "limits" || key == "requests")...)
		}
	}
	return errs
}
