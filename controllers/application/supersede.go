package application

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
)

// superseded reports whether a sync that is only waiting keeps out a newer commit, which may be the one to mend it.
func (v *visit) superseded(ctx context.Context, now time.Time) bool {
	compared := operation.Latest(v.app)
	compared.Revisions = report.Revisions(v.app)
	if !report.Current(v.app) || !operation.Superseded(v.app, compared, now) {
		return false
	}
	running, paths := operation.TargetOf(v.app), v.app.Annotations[annotationPaths]
	if paths == "" || !equality.Semantic.DeepEqual(running.Sources, compared.Sources) {
		return true
	}
	// The policy starts no sync for a commit outside these paths.
	changed, err := v.renderer.Changed(ctx, source.Request{
		Project: v.app.Spec.ProjectName(), Sources: compared.Sources, Revisions: compared.Revisions, Settings: v.sources,
	}, running.Revisions, paths)
	return err == nil && changed
}

// giveWay terminates the operation, so that it is not retried.
func (v *visit) giveWay(ctx context.Context) (time.Duration, error) {
	state := v.app.Status.OperationState
	state.Phase, state.Message = v1alpha1.OperationTerminating, terminating+"a newer revision is waiting, and this sync was stuck: "+state.Message
	return soon, v.save(ctx)
}
