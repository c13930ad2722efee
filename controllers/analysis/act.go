package analysis

import (
	"context"
	"errors"
	"fmt"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/analysis/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/analysis/internal/measure"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

func (r *reconciler) perform(ctx context.Context, run *v1alpha1.AnalysisRun, change plan.Change) error {
	switch change := change.(type) {
	case decide.Query:
		req, err := r.measurer.Prepare(ctx, r.client, run, change.Metric)
		if errors.Is(err, measure.ErrUnreadable) {
			return err
		}
		r.queries.Start(run, change.Attempt, func(ctx context.Context) v1alpha1.Measurement {
			if err != nil { // the user must mend it, so it is the measurement
				return req.Failure(err)
			}
			return r.measurer.Take(ctx, req)
		})
		return nil
	case decide.CheckSecrets:
		req, err := r.measurer.Prepare(ctx, r.client, run, change.Metric)
		if err == nil || errors.Is(err, measure.ErrUnreadable) {
			return err
		}
		return decide.InvalidSecret(req.Failure(err).Message)
	}
	return fmt.Errorf("no way to %s", change)
}
