package deploymentconfig

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/controllers/deploymentconfig/internal/decide"
)

const (
	// maxEffects is more than one reconcile ever needs, unless a webhook undoes what it writes.
	maxEffects = 8
	// leftoverPoll is how often to try a name that a deleted config's child still has. Its end wakes nobody.
	leftoverPoll = time.Second
)

func (r *reconciler) reconcile(ctx context.Context, dc *dcv1.DeploymentConfig) (time.Duration, error) {
	if dc.DeletionTimestamp != nil {
		return 0, nil
	}
	o, err := r.observe(ctx, dc)
	if err != nil {
		return 0, ignoreGone(err)
	}
	for range maxEffects {
		plan := decide.Decide(o.Observed, time.Now())
		if plan.Effect == nil {
			if err := r.act(ctx, o.Config, plan); err != nil {
				return 0, err
			}
			return again(o, plan)
		}
		if err := r.carryOut(ctx, o, plan.Effect); err != nil {
			return 0, ignoreGone(err)
		}
		if _, ok := plan.Effect.(decide.Create); ok && o.CreateError == nil {
			// The version is under way. When a tag wakes many configs, all start before any reports it.
			return time.Millisecond, nil
		}
	}
	return 0, errors.New("the config does not keep the images that its triggers write")
}

// again returns when to come back, and the failure to back off for. One that only a new spec can cure needs neither.
func again(o *observation, plan decide.Plan) (time.Duration, error) {
	for _, err := range []error{o.CreateError, o.LaunchError, o.ImagesError} {
		switch {
		case apierrors.IsAlreadyExists(err):
			return min(cmp.Or(plan.Again, leftoverPoll), leftoverPoll), nil
		case err != nil && !apierrors.IsInvalid(err):
			return plan.Again, err
		}
	}
	return plan.Again, nil
}
