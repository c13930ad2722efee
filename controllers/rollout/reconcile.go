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
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/optimistic"
	"github.com/flotilla-dev/flotilla/internal/status"
)

// routerRecheck is for a router's CRD, whose arrival wakes nothing.
const routerRecheck = 20 * time.Second

// invalidSpec is a fault that only the user can mend.
type invalidSpec struct{ error }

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
	again, err := r.advance(ctx, ro, nil)
	if invalid, ok := errors.AsType[invalidSpec](err); ok {
		again, err = 0, r.halt(ctx, ro, decide.Refuse(ro, invalid, time.Now()))
		if canary := ro.Spec.Strategy.Canary; canary != nil && canary.TrafficRouting != nil {
			again = routerRecheck
		}
	} else if refused, ok := errors.AsType[createRefused](err); ok {
		err = errors.Join(err, r.halt(ctx, ro, decide.CreateFailed(ro, refused, time.Now())))
	} else if errors.Is(err, errRestart) {
		err = nil
	}
	r.metrics.reconciled(key, time.Since(start), err != nil && !apierrors.IsConflict(err))
	return again, err
}

// advance observes, decides and acts. It keeps ro as the API server has it.
func (r *reconciler) advance(ctx context.Context, ro *v1alpha1.Rollout, taken []string) (time.Duration, error) {
	if ro.Spec.Replicas == nil {
		// The scale subresource, and so an autoscaler, needs the field to be there.
		before := ro.DeepCopy()
		ro.Spec.Replicas = ptr.To[int32](1)
		if err := r.client.Patch(ctx, ro, optimistic.MergeFrom(before)); err != nil {
			return 0, err
		}
	}
	now := time.Now()
	observed, err := r.observe(ctx, ro, now)
	if err != nil {
		return 0, err
	}
	observed.Taken = taken
	p := decide.Decide(observed, now)
	err = (&actor{reconciler: r, stored: ro, resolved: observed.Rollout, plan: p}).run(ctx)
	if name, ok := errors.AsType[nameTaken](err); ok {
		return r.advance(ctx, ro, append(taken, string(name)))
	}
	return p.Again, err
}

// halt records why a Rollout cannot go on. Nothing else is touched, so its pods run as they did.
func (r *reconciler) halt(ctx context.Context, ro *v1alpha1.Rollout, halted v1alpha1.RolloutStatus) error {
	news := halted.Message != ro.Status.Message
	if err := status.Patch(ctx, r.client, ro, ro.Status, halted); err != nil || !news {
		return err
	}
	r.record(ctx, ro, haltEvent(&halted))
	return nil
}

func haltEvent(halted *v1alpha1.RolloutStatus) events.Event {
	condition := halted.Condition(v1alpha1.RolloutInvalidSpec)
	if condition == nil {
		condition = halted.Condition(v1alpha1.RolloutProgressing)
	}
	return events.Event{Warning: true, Reason: condition.Reason, Message: condition.Message}
}

func (r *reconciler) record(ctx context.Context, ro *v1alpha1.Rollout, told ...events.Event) {
	r.events.Record(ctx, ro, decide.Condense(told)...)
	r.metrics.told(client.ObjectKeyFromObject(ro), told)
	r.notifier.Tell(ro, told)
}
