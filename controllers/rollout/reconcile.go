package rollout

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/alarm"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/shard"
)

// routerRecheck is for a router's CRD, whose arrival wakes nothing.
const routerRecheck = 20 * time.Second

// invalidSpec is a fault that only the user can mend.
type invalidSpec struct{ error }

// unreadable is a failure to read something that the Rollout names.
type unreadable struct{ error }

func (u unreadable) Unwrap() error { return u.error }

// createRefused is the API server's refusal of a valid ReplicaSet.
type createRefused struct{ error }

// nameTaken is the name of a run or an Experiment that belongs to someone else.
type nameTaken string

func (n nameTaken) Error() string { return "the name " + string(n) + " is taken" }

// errRestart ends a reconcile whose own write has changed the premises, and has woken the Rollout again.
var errRestart = errors.New("the Rollout is to be reconciled anew")

func (r *reconciler) reconcile(ctx context.Context, ro *v1alpha1.Rollout) (time.Duration, error) {
	if ro.DeletionTimestamp != nil {
		return 0, nil
	}
	start, key := time.Now(), client.ObjectKeyFromObject(ro)
	var first attempt
	if shard.UrgentOnly(ctx) {
		first.fault = decide.Frozen()
	}
	again, err := r.advance(ctx, ro, first)
	if invalid, ok := errors.AsType[invalidSpec](err); ok {
		again, err = r.advance(ctx, ro, attempt{fault: decide.Invalid(ro, invalid)})
		if canary := ro.Spec.Strategy.Canary; canary != nil && canary.TrafficRouting != nil {
			alarm.Within(&again, routerRecheck)
		}
	} else if refused, ok := errors.AsType[createRefused](err); ok {
		again, err = r.advance(ctx, ro, attempt{fault: decide.CreateRefused(refused)})
		err = errors.Join(refused, err)
	} else if failure, ok := errors.AsType[unreadable](err); ok && ctx.Err() == nil && !shard.Interrupted(ctx, err) {
		// The release stands still until the next try, but neither an abort nor an autoscaler waits for that.
		again, err = r.advance(ctx, ro, attempt{fault: decide.Frozen()})
		err = errors.Join(failure, err)
	}
	if errors.Is(err, errRestart) {
		err = nil
	}
	r.metrics.reconciled(key, time.Since(start), err != nil && !apierrors.IsConflict(err))
	return again, err
}

// An attempt holds what earlier ones in the same reconcile have found out.
type attempt struct {
	fault *v1alpha1.RolloutCondition
	taken []string
}

// advance observes, decides and acts. It keeps ro as the API server has it.
func (r *reconciler) advance(ctx context.Context, ro *v1alpha1.Rollout, at attempt) (time.Duration, error) {
	if ro.Spec.Replicas == nil && at.fault == nil {
		// The scale subresource, and so an autoscaler, needs the field to be there.
		before := ro.DeepCopy()
		ro.Spec.Replicas = ptr.To[int32](1)
		if err := r.client.Patch(ctx, ro, reconcile.MergeFrom(before)); err != nil {
			return 0, err
		}
	}
	now := time.Now()
	observed, err := r.observe(ctx, ro, at.fault, now)
	if err != nil {
		return 0, err
	}
	observed.Taken = at.taken
	p := decide.Decide(observed, now)
	err = (&actor{reconciler: r, stored: ro, resolved: observed.Rollout, plan: p, halted: at.fault != nil}).run(ctx)
	if name, ok := errors.AsType[nameTaken](err); ok {
		return r.advance(ctx, ro, attempt{at.fault, append(at.taken, string(name))})
	}
	return p.Again, err
}

func (r *reconciler) record(ctx context.Context, ro *v1alpha1.Rollout, told ...events.Event) {
	r.events.Record(ctx, ro, decide.Condense(told)...)
	r.metrics.told(client.ObjectKeyFromObject(ro), told)
	r.notifier.Tell(ro, told)
}
