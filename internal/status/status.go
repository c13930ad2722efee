// Package status writes an object's status without losing what others have written.
//
// It patches, so that fields that we do not know survive, and only over the version that
// was read, so that a user's command in the status is never undone from a stale copy.
package status

import (
	"bytes"
	"context"
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Patch changes the status subresource from before to after, and leaves the server's reply in
// object. It makes no request if they are the same, and returns a conflict if object is out of date.
func Patch[S any](ctx context.Context, c client.Client, object client.Object, before, after S) error {
	patch, err := between(object, before, after)
	if patch == nil {
		return err
	}
	return c.Status().Patch(ctx, object, patch)
}

// PatchInline is Patch for a kind that has no status subresource.
func PatchInline[S any](ctx context.Context, c client.Client, object client.Object, before, after S) error {
	patch, err := between(object, before, after)
	if patch == nil {
		return err
	}
	return c.Patch(ctx, object, patch)
}

func between[S any](object client.Object, before, after S) (client.Patch, error) {
	from, err := json.Marshal(before)
	if err != nil {
		return nil, err
	}
	to, err := json.Marshal(after)
	if err != nil || bytes.Equal(from, to) {
		return nil, err
	}
	change, err := jsonpatch.CreateMergePatch(from, to)
	if err != nil {
		return nil, err
	}
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Status json.RawMessage `json:"status"`
	}
	patch.Metadata.ResourceVersion, patch.Status = object.GetResourceVersion(), change
	data, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return client.RawPatch(types.MergePatchType, data), nil
}
