package rollout

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/tolerant"
)

// refuseMalformed halts a Rollout with a value that the CRD lets through and the types do not, such as a malformed quantity.
func (r *reconciler) refuseMalformed(ctx context.Context, root *metav1.PartialObjectMetadata, _ error) error {
	object, ro := tolerant.Blank(), &v1alpha1.Rollout{}
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(root), object); err != nil {
		return client.IgnoreNotFound(err)
	}
	faults, err := tolerant.Decode(object, ro)
	if err != nil || len(faults) == 0 || ro.DeletionTimestamp != nil { // it has been mended or deleted meanwhile
		return err
	}
	tolerating := *r
	tolerating.client = tolerant.Unwatched(r.client)
	tolerating.runner = r.runner.WithClient(tolerating.client)
	again, err := tolerating.run(ctx, ro, decide.Malformed(ro, faults.ToAggregate()))
	if key := client.ObjectKeyFromObject(ro); again > 0 {
		time.AfterFunc(again, func() { r.wake(key) })
	}
	return err
}
