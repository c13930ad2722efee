package status

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// ReasonQuarantined is the reason of the Event, and the type of any condition, that reports a quarantine.
const ReasonQuarantined = "Quarantined"

// Quarantined returns the handler that tells the user of a quarantined root, once. mark puts the message into the root's status.
func Quarantined[T client.Object](c client.Client, recorder *events.Recorder, mark func(root T, message string)) func(context.Context, T) error {
	return quarantined(recorder, mark, func(ctx context.Context, root T, patch client.Patch) error { return c.Status().Patch(ctx, root, patch) })
}

// QuarantinedInline is Quarantined for a kind that has no status subresource.
func QuarantinedInline[T client.Object](c client.Client, recorder *events.Recorder, mark func(root T, message string)) func(context.Context, T) error {
	return quarantined(recorder, mark, func(ctx context.Context, root T, patch client.Patch) error { return c.Patch(ctx, root, patch) })
}

func quarantined[T client.Object](recorder *events.Recorder, mark func(T, string), store func(context.Context, T, client.Patch) error) func(context.Context, T) error {
	return func(ctx context.Context, root T) error {
		before, _ := root.DeepCopyObject().(T)
		if mark(root, shard.QuarantineMessage); equality.Semantic.DeepEqual(before, root) {
			return nil
		}
		err := store(ctx, root, reconcile.MergeFrom(before))
		if err == nil {
			recorder.Warning(ctx, root, ReasonQuarantined, shard.QuarantineMessage)
		}
		return err
	}
}
