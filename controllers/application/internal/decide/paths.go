package decide

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
)

// AnnotationPaths names the files that an Application is made from. A commit that changes none of them counts as the
// revision that was last synced: it runs no hooks, and overwrites no drift unless self-heal is on.
const AnnotationPaths = "argocd.argoproj.io/manifest-generate-paths"

// A RevisionCheck says whether the revisions that were last synced are, under [AnnotationPaths], like the compared ones.
type RevisionCheck struct {
	Alike bool
	// Pending says that the answer is on its way, and Err why it cannot be had for now.
	Pending bool
	Err     error
}

// NeedsRevisionCheck reports whether the policy may start a sync for a commit that lies outside [AnnotationPaths].
func NeedsRevisionCheck(app *v1alpha1.Application, c *Comparison) bool {
	if app.Annotations[AnnotationPaths] == "" || app.Status.OperationState == nil {
		return false
	}
	last := TargetOf(app)
	if len(last.Revisions) == 0 || slices.Contains(last.Revisions, "") || slices.Equal(last.Revisions, c.Target.Revisions) ||
		!equality.Semantic.DeepEqual(last.Sources, c.Target.Sources) {
		return false
	}
	_, due := outOfSync(app, c.Items)
	return due
}

// askPolicy returns the automated policy's verdict on the items that it may act on.
func (d *refresh) askPolicy(items []compare.Item) policyVerdict {
	app, target := d.edit(), d.Comparison.Target
	verdict := automate(app, target, items, d.now)
	switch check := d.Revisions; {
	case verdict.Start == nil:
	case check.Pending:
		d.WaitFor("Rendering", "the last synced revision to be rendered, for "+AnnotationPaths)
		return policyVerdict{Wait: RetryPause}
	case check.Err != nil:
		return policyVerdict{Wait: RetryPause, Refusal: fmt.Sprintf("Skipping sync attempt: the last synced revision cannot be compared for %s: %v", AnnotationPaths, check.Err)}
	case check.Alike:
		target.Like = TargetOf(app).Revisions
		return automate(app, target, items, d.now)
	}
	return verdict
}
