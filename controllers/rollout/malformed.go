package rollout

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/rollout/tolerant"
	"github.com/flotilla-dev/flotilla/internal/status"
)

// refuseMalformed reports a value that the CRD lets through and the types do not, such as a malformed quantity.
func (r *reconciler) refuseMalformed(ctx context.Context, root *metav1.PartialObjectMetadata, _ error) error {
	object, ro := tolerant.Blank(), &v1alpha1.Rollout{}
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(root), object); err != nil {
		return client.IgnoreNotFound(err)
	}
	faults, err := tolerant.Decode(object, ro)
	if err != nil || len(faults) == 0 { // it has been mended meanwhile
		return err
	}
	halted := decide.Refuse(ro, faults.ToAggregate(), time.Now())
	if err := status.Patch(ctx, r.client, object, ro.Status, halted); err != nil || halted.Message == ro.Status.Message {
		return err
	}
	r.record(ctx, ro, haltEvent(&halted))
	return nil
}
