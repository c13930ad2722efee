package rollout

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/rollout/tolerant"
)

// reconcileMalformed handles a value that the CRD lets through and the types do not, such as a malformed quantity.
// That is an InvalidSpec, with one exception: Argo Rollouts runs such Rollouts, so a malformed resource request is left
// out, and named in the status, as long as that replaces no pod.
func (r *reconciler) reconcileMalformed(ctx context.Context, root *metav1.PartialObjectMetadata, _ error) error {
	key, object := client.ObjectKeyFromObject(root), tolerant.Blank()
	if err := r.client.Get(ctx, key, object); err != nil {
		return client.IgnoreNotFound(err)
	}
	ro, lenient := &v1alpha1.Rollout{}, *r
	var err error
	if lenient.leftOut, err = tolerant.Decode(object, ro); err != nil {
		return err
	}
	lenient.client = tolerant.Client(watchless{r.client})
	again, err := r.notifier.After(lenient.reconcile, lenient.client)(ctx, ro)
	if again > 0 {
		time.AfterFunc(again, func() { r.wake(key) })
	}
	return err
}

// watchless lets a client pass for one that can watch, where nothing does.
type watchless struct{ client.Client }

func (watchless) Watch(context.Context, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
	return nil, errors.ErrUnsupported
}

// unreadable reports whether more than resource requests had to be left out.
func (r *reconciler) unreadable() bool {
	return slices.ContainsFunc(r.leftOut, func(e *field.Error) bool { return !strings.Contains(e.Field, ".resources.requests.") })
}

// mend leaves out an ephemeral container with its request, as no ReplicaSet can hold one.
func (r *reconciler) mend(ro *v1alpha1.Rollout) error {
	if r.unreadable() {
		return invalidSpec{r.leftOut.ToAggregate()}
	}
	if slices.ContainsFunc(r.leftOut, func(e *field.Error) bool { return strings.Contains(e.Field, ".ephemeralContainers[") }) {
		ro.Spec.Template.Spec.EphemeralContainers = nil
	}
	return nil
}

// replacesNothing reports whether the template is the Rollout's first, or is stable already.
func replacesNothing(o plan.Observed) bool {
	stable := o.Rollout.Status.StableRS
	return stable == "" || o.Current != nil && o.Current.Labels[v1alpha1.LabelPodTemplateHash] == stable
}
