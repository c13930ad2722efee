package rollout

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

func (a *actor) route(ctx context.Context, route decide.Route) error {
	split := traffic.Split{
		Weight: route.Weights.Canary.Weight, Experiments: route.Weights.Additional, Steps: route.Reached, StablePingPong: route.StablePingPong,
		CanaryHash: route.Weights.Canary.PodTemplateHash, StableHash: route.Weights.Stable.PodTemplateHash,
	}
	wrote, err := a.editRoutes(ctx, a.resolved, nil, func(e *traffic.Editor) (plan.Actions, error) { return e.Apply(split) })
	if err == nil && wrote && ptr.Deref(route.Weights.Verified, false) && !a.plan.Status.Abort {
		return errRestart // what the router had accepted was something else
	}
	if a.halted && traffic.IsMisfit(err) {
		return nil // the status names it
	}
	return a.warnOf(ctx, v1alpha1.ReasonTrafficRoutingError, err)
}

// releaseRoute does not hold up an abort. What it fails to give back then is left to releaseOrphans.
func (a *actor) releaseRoute(ctx context.Context, route traffic.Ref) error {
	err := a.warnOf(ctx, v1alpha1.ReasonTrafficRoutingError, a.release(ctx, route, a.resolved))
	if a.plan.Status.Abort {
		return nil
	}
	return err
}

func (r *reconciler) release(ctx context.Context, ref traffic.Ref, ro *v1alpha1.Rollout) error {
	_, err := r.editRoutes(ctx, ro, []traffic.Ref{ref}, func(e *traffic.Editor) (plan.Actions, error) { return e.Release(ref) })
	return err
}

// editRoutes plans anew after each edit that fails.
func (r *reconciler) editRoutes(ctx context.Context, ro *v1alpha1.Rollout, also []traffic.Ref, edits func(*traffic.Editor) (plan.Actions, error)) (wrote bool, err error) {
	inputs := traffic.Inputs{Also: also}
	if also == nil {
		if inputs.Experiments, err = r.experiments.Of(ro); err != nil {
			return false, err
		}
	}
plans:
	for {
		routes, _ := r.rollouts.Routes(ctx, ro, inputs) // the Editor reports what it could not read
		actions, unmade := edits(routes.Editor())
		for _, action := range actions {
			if err := r.rollouts.WriteRoute(ctx, action.Change.(traffic.Edit)); err != nil {
				inputs.Tried = append(inputs.Tried, plan.Outcome{Change: action.Change, Err: err})
				continue plans
			}
			wrote = true
		}
		return wrote, unmade
	}
}
