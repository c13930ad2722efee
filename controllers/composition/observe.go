package composition

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/executor"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/shard"
)

// observe reads what every decision needs, and then what the next step needs. A decision that follows a failed action
// gets the same observation.
func (c *reconciliation) observe(ctx context.Context, now time.Time, tried plan.Outcomes) (_ decide.Observed, err error) {
	o := &c.observed
	if o.Tried = tried; len(tried) > 0 {
		return *o, nil
	}
	if o.SymphonyDeleted, err = c.symphonyDeleted(ctx, o.Composition); err != nil {
		return *o, fmt.Errorf("reading its Symphony: %w", err)
	}
	switch o.ReadErr = c.observeCaches(ctx, o, now); {
	case o.ReadErr != nil:
	case o.Composition.DeletionTimestamp != nil && o.NeedsDependents():
		o.StepErr = c.observeDependents(ctx, o)
	case o.Synthesizer == nil:
	case eno.Running(o.Composition.Status.InFlightSynthesis):
		o.Inputs, o.InputsErr = c.trackInputs(ctx, o)
		o.StepErr = c.observeAttempt(ctx, o)
	default:
		o.Inputs, o.InputsErr = c.trackInputs(ctx, o)
		c.queued, o.StepErr = c.observeQueue(ctx, o, now)
	}
	return *o, nil
}

// symphonyDeleted reports whether a deleted Composition has had a Symphony, which is gone or going.
func (r *reconciler) symphonyDeleted(ctx context.Context, comp *enov1.Composition) (bool, error) {
	refs := comp.OwnerReferences
	i := slices.IndexFunc(refs, func(ref metav1.OwnerReference) bool { return ref.Kind == symphonyKind })
	if i < 0 || comp.DeletionTimestamp == nil || decide.SymphonyDeleting(comp) {
		return false, nil
	}
	symphony := metadataOf(symphonyKind)
	err := r.client.Get(ctx, client.ObjectKey{Namespace: comp.Namespace, Name: refs[i].Name}, symphony)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return true, nil
	}
	return err == nil && (symphony.UID != refs[i].UID || symphony.DeletionTimestamp != nil), err
}

// observeCaches reads the Synthesizer, the ledger and the children.
func (r *reconciler) observeCaches(ctx context.Context, o *decide.Observed, now time.Time) (err error) {
	comp := o.Composition
	if ref := comp.Spec.Synthesizer; comp.DeletionTimestamp == nil && ref.LabelSelector == nil && ref.Name != "" {
		if o.Synthesizer, err = r.synthesizers.Get(ctx, client.ObjectKey{Name: ref.Name}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if o.Pods, err = r.pods.Unowned(comp); err != nil {
		return err
	}
	if o.Secrets, err = r.secrets.Unowned(comp); err != nil {
		return err
	}
	if o.Ledger, err = r.ledger.cached(ctx, now, entriesChange(comp.UID)); err != nil {
		return err
	}
	if o.Slices, err = slicesOf(r.slices, comp); err != nil {
		return err
	}
	var missing []string
	o.InForce, missing = decide.SlicesOf(comp.Status.CurrentSynthesis, o.Slices)
	for _, name := range missing {
		// To take a slice for lost is to forget its resources, so the cache's word is not enough.
		live := &enov1.ResourceSlice{}
		if err := r.client.Get(ctx, client.ObjectKey{Namespace: comp.Namespace, Name: name}, live); apierrors.IsNotFound(err) {
			o.SliceMissing = true
		} else if err != nil {
			return err
		} else {
			o.InForce = append(o.InForce, live)
		}
	}
	return nil
}

// slicesOf includes the slices whose owner reference `kubectl delete --cascade=orphan` has removed.
func slicesOf(children *shard.Children[*enov1.ResourceSlice], comp *enov1.Composition) ([]*enov1.ResourceSlice, error) {
	owned, err := children.Of(comp)
	orphaned, orphansErr := children.Unowned(comp)
	return append(owned, orphaned...), cmp.Or(err, orphansErr)
}

// observeAttempt reads the input of a running synthesis that has no pod yet, or what its pod has delivered.
func (r *reconciler) observeAttempt(ctx context.Context, o *decide.Observed) (err error) {
	switch pod, secret := o.Attempt(); {
	case secret != nil:
		if o.Output, err = r.outputIn(secret.Data); err != nil {
			o.Output = resource.Failed(err.Error())
		}
	case pod == nil:
		return r.readStdin(ctx, o)
	}
	return nil
}

func (r *reconciler) outputIn(data map[string][]byte) (*resource.Output, error) {
	if failure, failed := data[executor.FailureKey]; failed {
		return resource.Failed(string(failure)), nil
	}
	packed, delivered := data[executor.OutputKey]
	if !delivered {
		return nil, nil
	}
	stdout, err := executor.Unpack(packed)
	if err != nil {
		return nil, fmt.Errorf("unpacking the output: %w", err)
	}
	return resource.ReadOutput(stdout, r.checker)
}

// observeQueue reads what a synthesis that is due has to wait for. Like a read of a cache, a look at the queue signs the
// Composition up to be woken.
func (r *reconciler) observeQueue(ctx context.Context, o *decide.Observed, now time.Time) (queued bool, err error) {
	cause, key := o.Due(now), client.ObjectKeyFromObject(o.Composition)
	if cause == decide.None || o.ExecutorImage == "" {
		return false, nil
	}
	o.Dependencies = map[enov1.Dependency]*enov1.Composition{}
	if err := r.trackDependencies(ctx, o.Composition, o.Dependencies); err != nil || o.AwaitedDependencies() != nil {
		return false, err
	}
	if !r.queues.join(key, o.Position(cause)) {
		return true, nil
	}
	watched, err := r.ledger.cached(ctx, now, anyChange)
	if err != nil {
		return false, err
	}
	o.Ledger, o.Head, o.UUID = watched, true, string(uuid.NewUUID())
	free, _ := o.Admitted(cause, now)
	failedBefore := o.Composition.Status.InFlightSynthesis != nil
	o.Jitter = r.queues.jitter(key, free && !failedBefore, now)
	return true, nil
}
