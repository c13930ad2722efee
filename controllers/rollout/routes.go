package rollout

import (
	"context"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

func (a *actor) route(ctx context.Context, route decide.Route) error {
	written, err := a.routers.Apply(ctx, a.resolved, traffic.Split{
		Weight: route.Weights.Canary.Weight, Experiments: route.Weights.Additional, Steps: route.Reached, StablePingPong: route.StablePingPong,
		CanaryHash: route.Weights.Canary.PodTemplateHash, StableHash: route.Weights.Stable.PodTemplateHash,
	})
	if err == nil && len(written) > 0 && ptr.Deref(route.Weights.Verified, false) && !a.plan.Status.Abort {
		return errRestart // what the router had accepted was something else
	}
	if a.halted && traffic.IsMisfit(err) {
		return nil // the status names it
	}
	return a.warnOf(ctx, v1alpha1.ReasonTrafficRoutingError, err)
}

// releaseRoute does not hold up an abort. What it fails to give back then is left to releaseOrphans.
func (a *actor) releaseRoute(ctx context.Context, route traffic.Ref) error {
	err := a.warnOf(ctx, v1alpha1.ReasonTrafficRoutingError, a.routers.Release(ctx, route, a.resolved))
	if a.plan.Status.Abort {
		return nil
	}
	return err
}
