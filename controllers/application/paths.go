package application

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
)

const annotationPaths = "argocd.argoproj.io/manifest-generate-paths"

// automate asks the policy. Under manifest-generate-paths, a commit that is not about the Application counts as the
// revision that was last synced: it runs no hooks, and overwrites no drift unless self-heal is on.
func (f *refresh) automate(ctx context.Context, c report.Comparison) operation.Decision {
	decision := operation.Automate(f.app, c.Target, c.Items, f.now)
	if decision.Start == nil || f.app.Annotations[annotationPaths] == "" || f.app.Status.OperationState == nil {
		return decision
	}
	last := operation.TargetOf(f.app)
	if len(last.Revisions) == 0 || slices.Contains(last.Revisions, "") || slices.Equal(last.Revisions, c.Target.Revisions) ||
		!equality.Semantic.DeepEqual(last.Sources, c.Target.Sources) {
		return decision
	}
	// Any other failure means that the last revision is gone or broken, and so unlike this one.
	switch same, err := f.sameAs(ctx, last, c.Target); {
	case pending(err) || ctx.Err() != nil:
		return operation.Decision{Wait: retryPause}
	case err != nil && !final(renderError{err}):
		f.within(retryPause)
		return operation.Decision{Refusal: fmt.Sprintf("Skipping sync attempt: the last synced revision cannot be compared for %s: %v", annotationPaths, err)}
	case !same:
		return decision
	}
	c.Target.Like = last.Revisions
	return operation.Automate(f.app, c.Target, c.Items, f.now)
}

// sameAs compares the manifests too, in case the annotation leaves out a file that they are made from.
func (f *refresh) sameAs(ctx context.Context, last, current operation.Target) (bool, error) {
	paths := f.app.Annotations[annotationPaths]
	question := fmt.Sprint(paths, last.Revisions, current.Revisions)
	if f.memory.refresh.sameRevisions == question {
		return true, nil
	}
	var rendered [2]source.Result
	for i, target := range []operation.Target{last, current} {
		var err error
		if rendered[i], err = f.render(ctx, target, demand{}); err != nil {
			return false, err
		}
	}
	if !slices.EqualFunc(rendered[0].Encoded, rendered[1].Encoded, bytes.Equal) {
		return false, nil
	}
	changed, err := f.renderer.Changed(ctx, source.Request{
		Project: f.app.Spec.ProjectName(), Sources: current.Sources, Revisions: current.Revisions, Settings: f.sources,
	}, last.Revisions, paths)
	if err != nil || changed {
		return false, err
	}
	f.memory.refresh.sameRevisions = question
	return true, nil
}
