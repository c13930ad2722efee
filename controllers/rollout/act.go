package rollout

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/internal/status"
)

// actor carries out one plan.
type actor struct {
	*reconciler
	// stored follows the API server. resolved is what the plan was made from.
	stored, resolved *v1alpha1.Rollout
	plan             decide.Plan
	halted           bool
	done             []bool
}

func (a *actor) run(ctx context.Context) error {
	a.done = make([]bool, len(a.plan.Steps))
	defer a.tell(ctx)
	var errs []error
	for i, step := range a.plan.Steps {
		if step.Action == nil || !step.Action.Early() {
			continue
		}
		err := a.do(ctx, step.Action)
		// An abort goes on without its route, since the Services and the pods take the traffic away too.
		if route, ok := step.Action.(decide.Route); err != nil && (!ok || !a.plan.Status.Abort || route.Weights.Canary.Weight > 0) {
			return a.growStable(ctx, err)
		}
		a.done[i], errs = err == nil, append(errs, err)
	}
	if err := status.Patch(ctx, a.client, a.stored, a.stored.Status, a.plan.Status); err != nil {
		return err
	}
	a.metrics.finished(a.plan.Finished)

	// Late actions do not depend on each other, so one that keeps failing holds up none of the rest.
	for i, step := range a.plan.Steps {
		if step.Action == nil || !step.Action.Early() {
			err := a.do(ctx, step.Action)
			a.done[i], errs = err == nil, append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// growStable gives the service the pods that it needs, although the rest of the plan has failed.
func (a *actor) growStable(ctx context.Context, cause error) error {
	if apierrors.IsConflict(cause) || errors.Is(cause, errRestart) || errors.As(cause, &invalidSpec{}) || errors.As(cause, &createRefused{}) {
		return cause // another decision follows at once
	}
	for i, step := range a.plan.Steps {
		if update, ok := step.Action.(decide.UpdateReplicaSet); ok && update.GrowsStable {
			err := a.do(ctx, update)
			a.done[i] = err == nil
			return errors.Join(cause, err)
		}
	}
	return cause
}

func (a *actor) do(ctx context.Context, action decide.Action) error {
	switch action := action.(type) {
	case nil:
		return nil
	case decide.CreateReplicaSet:
		return a.createReplicaSet(ctx, action.ReplicaSet)
	case decide.UpdateReplicaSet:
		return a.updateReplicaSet(ctx, *action.From, *action.To)
	case decide.Annotate:
		return a.annotate(ctx, action.Annotations)
	case decide.SwitchService:
		return a.switchService(ctx, a.stored, action.Service, action.Hash)
	case decide.ReleaseService:
		return a.releaseService(ctx, client.ObjectKey{Namespace: a.stored.Namespace, Name: action.Name}, a.stored.Name)
	case decide.Route:
		return a.route(ctx, action)
	case decide.ReleaseRoute:
		return a.releaseRoute(ctx, action.Route)
	case decide.RelabelPods:
		return a.relabelPods(ctx, action)
	case decide.Evict:
		return a.evict(ctx, action.Pod)
	case decide.CreateRun:
		return a.warnOf(ctx, "AnalysisRunCreateError", a.createRun(ctx, action))
	case decide.CreateExperiment:
		return a.warnOf(ctx, "ExperimentCreateError", a.createExperiment(ctx, action))
	case decide.Terminate:
		return client.IgnoreNotFound(a.client.Patch(ctx, action.Object, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"terminate":true}}`))))
	case decide.Delete:
		return children.Delete(ctx, a.client, action.Object)
	case decide.ScaleWorkload:
		return a.client.Patch(ctx, action.To, reconcile.MergeFrom(action.From))
	}
	return fmt.Errorf("no way to carry out a %T", action)
}

func (a *actor) annotate(ctx context.Context, changes map[string]string) error {
	before, after := &v1alpha1.Rollout{ObjectMeta: a.stored.ObjectMeta}, &v1alpha1.Rollout{ObjectMeta: *a.stored.ObjectMeta.DeepCopy()}
	for key, value := range changes {
		if metav1.SetMetaDataAnnotation(&after.ObjectMeta, key, value); value == "" {
			delete(after.Annotations, key)
		}
	}
	if err := a.client.Patch(ctx, after, reconcile.MergeFrom(before)); err != nil {
		return err
	}
	*a.stored = *after
	return nil
}

// warnOf shows the user a failure that would otherwise look like a release standing still.
func (a *actor) warnOf(ctx context.Context, reason string, err error) error {
	if _, taken := errors.AsType[nameTaken](err); err != nil && !taken && !apierrors.IsConflict(err) && ctx.Err() == nil {
		a.record(ctx, a.stored, events.Event{Warning: true, Reason: reason, Message: err.Error()})
	}
	return err
}

// tell records the Events of the steps that were done.
func (a *actor) tell(ctx context.Context) {
	var told []events.Event
	for i, step := range a.plan.Steps {
		if a.done[i] && step.Event.Reason != "" {
			told = append(told, step.Event)
		}
	}
	a.record(ctx, a.stored, told...)
}
