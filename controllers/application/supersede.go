package application

import (
	"context"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
)

// superseded reports whether a sync that is only waiting keeps out a newer commit, which may be the one to mend it.
func (v *visit) superseded(now time.Time) bool {
	compared := operation.Latest(v.app)
	compared.Revisions = report.Revisions(v.app)
	return report.Current(v.app) && operation.Superseded(v.app, compared, now)
}

// giveWay terminates the operation, so that it is not retried.
func (v *visit) giveWay(ctx context.Context) (time.Duration, error) {
	state := v.app.Status.OperationState
	state.Phase, state.Message = v1alpha1.OperationTerminating, terminating+"a newer revision is waiting, and this sync was stuck: "+state.Message
	return soon, v.save(ctx)
}
