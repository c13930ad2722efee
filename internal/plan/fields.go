package plan

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Field is a value for a JSON pointer.
type Field struct{ Path, Value string }

// Fields is a patch of single fields inside lists, which a merge patch could only replace whole. It is a conflict
// unless the object is still as it was read.
type Fields []Field

// Type implements client.Patch.
func (Fields) Type() types.PatchType { return types.JSONPatchType }

// Data implements client.Patch.
func (f Fields) Data(obj client.Object) ([]byte, error) {
	operations := []map[string]string{{"op": "replace", "path": "/metadata/resourceVersion", "value": obj.GetResourceVersion()}}
	for _, field := range f {
		operations = append(operations, map[string]string{"op": "add", "path": field.Path, "value": field.Value})
	}
	return json.Marshal(operations)
}
