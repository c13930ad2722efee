package reconcile

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/shard"
)

// StatusOf returns the Store of a root whose status is in the field stored.
func StatusOf[S any](r *Runner, root client.Object, stored *S) func(context.Context, *S) error {
	return func(ctx context.Context, status *S) error { return r.PatchStatus(ctx, root, stored, status) }
}

// PatchStatus changes a status from before to after, unless they are the same, and leaves the server's reply in object.
//
// It patches, so that fields that we do not know survive, and only over the version that was read, so that a user's
// command in the status is never undone from a stale copy.
func (r *Runner) PatchStatus(ctx context.Context, object client.Object, before, after any) error {
	from, err := json.Marshal(before)
	if err != nil {
		return err
	}
	to, err := json.Marshal(after)
	if err != nil || bytes.Equal(from, to) {
		return err
	}
	change, err := jsonpatch.CreateMergePatch(from, to)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":%s}`, object.GetResourceVersion(), change)
	return r.writeStatus(ctx, object, client.RawPatch(types.MergePatchType, patch))
}

func (r *Runner) writeStatus(ctx context.Context, object client.Object, patch client.Patch) error {
	if r.InlineStatus {
		return ifGone(r.client.Patch(ctx, object, patch))
	}
	// NotFound may also mean a CRD that lacks the subresource, which must not pass in silence.
	return r.client.Status().Patch(ctx, object, patch)
}

// Quarantined returns the handler that tells the user of a quarantined root, once. mark puts the message into the root's status.
func Quarantined[T client.Object](r *Runner, mark func(root T, message string)) func(context.Context, T) error {
	return func(ctx context.Context, root T) error {
		before, _ := root.DeepCopyObject().(T)
		if mark(root, shard.QuarantineMessage); equality.Semantic.DeepEqual(before, root) {
			return nil
		}
		err := r.writeStatus(ctx, root, MergeFrom(before))
		if err == nil {
			r.Record(ctx, root, plan.Event{Warning: true, Reason: plan.ReasonQuarantined, Message: shard.QuarantineMessage})
		}
		return err
	}
}
