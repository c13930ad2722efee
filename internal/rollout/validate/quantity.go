package validate

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Quantities finds the malformed quantities in a value that would not decode, as the decoder does not say where they are.
func Quantities(value any, path *field.Path) field.ErrorList { return quantities(value, path, false) }

func quantities(value any, path *field.Path, expected bool) (errs field.ErrorList) {
	switch value := value.(type) {
	case string:
		if _, err := resource.ParseQuantity(value); expected && err != nil {
			errs = append(errs, field.Invalid(path, value, "must be a quantity such as 100m or 64Mi"))
		}
	case []any:
		for i, item := range value {
			errs = append(errs, quantities(item, path.Index(i), false)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			errs = append(errs, quantities(value[key], path.Child(key), expected || key == "limits" || key == "requests" || key == "sizeLimit")...)
		}
	}
	return errs
}
