// Package optimistic makes patches that fail with a conflict unless the object is still as it was read.
package optimistic

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MergeFrom returns a merge patch of what has changed since before.
func MergeFrom(before client.Object) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// Field is a value for a JSON pointer.
type Field struct{ Path, Value string }

// Set is a patch of single fields inside lists, which a merge patch could only replace whole.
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
