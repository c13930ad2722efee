package apply

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Leftovers reports whether a server-side apply alone would fail to remove what has left the manifest.
func (c Change) Leftovers() (bool, error) {
	rest, err := c.WithoutDropped(c.Live)
	if err != nil {
		return false, err
	}
	_, builtIn := GoType(c.Desired)
	if builtIn && alignAccount(rest, c.Desired) {
		return true, nil
	}
	live := Portable(c.Live)
	return !reflect.DeepEqual(rest, live) && (c.TakesOver() || empties(rest.Object, live.Object, SchemaOf(live))), nil
}

// empties reports whether after has an empty object where before has fields. The server would leave a null there.
func empties(after, before any, s Schema) bool {
	switch after := after.(type) {
	case map[string]any:
		fields, _ := before.(map[string]any)
		for name, value := range after {
			if empties(value, fields[name], s.Field(name)) {
				return true
			}
		}
		return len(after) == 0 && len(fields) > 0 && !s.is(reflect.Map)
	case []any:
		for i, item := range s.Counterparts(after, before) {
			if empties(after[i], item, s) {
				return true
			}
		}
	}
	return false
}

// Disowned returns the fields of metadata that end the client-side ownership of applied, so that a later server-side apply can
// remove any of its fields. It returns nil if there is none.
func (c Change) Disowned(applied *unstructured.Unstructured) map[string]any {
	if !slices.ContainsFunc(Owners(applied), c.updated) {
		return nil
	}
	var rest []any
	for _, owner := range slices.DeleteFunc(Owners(applied), c.updated) {
		rest = append(rest, owner.entry)
	}
	fields := map[string]any{"managedFields": rest}
	if len(c.From) > 0 {
		fields["annotations"] = map[string]any{corev1.LastAppliedConfigAnnotation: nil}
	}
	return fields
}
