package applier

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// patchTo makes live into target, unless live has changed since it was read. It returns live if the two are equal.
// Each section that differs is sent whole, so that the server has nothing left to merge.
func (a Client) patchTo(ctx context.Context, live, target *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	from, to := apply.Portable(live).Object, apply.Portable(target).Object
	fromMetadata, _ := from["metadata"].(map[string]any)
	toMetadata, _ := to["metadata"].(map[string]any)
	operations := replacements("/metadata/", fromMetadata, toMetadata)
	delete(from, "metadata")
	delete(to, "metadata")
	if operations = append(operations, replacements("/", from, to)...); len(operations) == 0 {
		return live, nil
	}
	// A dry run can overwrite nothing, and must not lose a race with each update of the status.
	if !a.dryRun {
		operations = append(operations, operation{"add", "/metadata/resourceVersion", live.GetResourceVersion()})
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return nil, err
	}
	return a.patch(ctx, live, client.RawPatch(types.JSONPatchType, patch))
}

// replacements returns a JSON patch that applies to any object, so that one which has changed fails as a conflict.
func replacements(prefix string, from, to map[string]any) (operations []operation) {
	path := func(name string) string { return prefix + strings.NewReplacer("~", "~0", "/", "~1").Replace(name) }
	for _, name := range slices.Sorted(maps.Keys(to)) {
		if old, exists := from[name]; !exists || !reflect.DeepEqual(old, to[name]) {
			operations = append(operations, operation{"add", path(name), to[name]})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(from)) {
		if _, stays := to[name]; !stays {
			operations = append(operations, operation{"add", path(name), ""}, operation{Op: "remove", Path: path(name)})
		}
	}
	return operations
}

// PatchMetadata merges fields into the metadata of live, unless live has changed since it was read.
func (a Client) PatchMetadata(ctx context.Context, live *unstructured.Unstructured, fields map[string]any) (*unstructured.Unstructured, error) {
	metadata := map[string]any{"resourceVersion": live.GetResourceVersion()}
	maps.Copy(metadata, fields)
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return nil, err
	}
	return a.patch(ctx, live, client.RawPatch(types.MergePatchType, patch))
}

func (a Client) patch(ctx context.Context, live *unstructured.Unstructured, patch client.Patch) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(live.GroupVersionKind())
	obj.SetNamespace(live.GetNamespace())
	obj.SetName(live.GetName())
	return answer(obj, a.client.Patch(ctx, obj, patch))
}
