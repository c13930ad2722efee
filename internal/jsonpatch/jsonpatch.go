// Package jsonpatch sets single fields inside lists, which a merge patch could only replace whole.
package jsonpatch

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Field is a value for a JSON pointer.
type Field struct{ Path, Value string }

// Set is a patch that fails with a conflict unless the object is as it was read, since its paths hold indexes.
type Set []Field

// Type implements client.Patch.
func (Set) Type() types.PatchType { return types.JSONPatchType }

// Data implements client.Patch.
func (s Set) Data(obj client.Object) ([]byte, error) {
	operations := []map[string]string{{"op": "replace", "path": "/metadata/resourceVersion", "value": obj.GetResourceVersion()}}
	for _, field := range s {
		operations = append(operations, map[string]string{"op": "add", "path": field.Path, "value": field.Value})
	}
	return json.Marshal(operations)
}
