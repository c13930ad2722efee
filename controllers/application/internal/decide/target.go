package decide

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// Target is what to render: sources, and by position the revisions that replace their targetRevision.
type Target struct {
	Sources   []v1alpha1.ApplicationSource
	Revisions []string
	// Like, if set, are earlier revisions from which nothing has changed that concerns the Application.
	Like []string
	// Multi says that status uses its plural fields.
	Multi bool
	// Destination is where a comparison has looked, by its server.
	Destination v1alpha1.ApplicationDestination
}

func newTarget(one *v1alpha1.ApplicationSource, many []v1alpha1.ApplicationSource, revision string, revisions []string) Target {
	if len(many) > 0 {
		return Target{Sources: many, Revisions: revisions, Multi: true}
	}
	if one == nil {
		return Target{}
	}
	return Target{Sources: []v1alpha1.ApplicationSource{*one}, Revisions: []string{revision}}
}

// Latest is the spec's sources at their newest revisions.
func Latest(app *v1alpha1.Application) Target {
	return newTarget(app.Spec.Source, app.Spec.Sources, "", nil)
}

// TargetOf returns what the current or last operation syncs.
func TargetOf(app *v1alpha1.Application) Target {
	state := app.Status.OperationState
	if r := state.SyncResult; r != nil {
		return newTarget(&r.Source, r.Sources, r.Revision, r.Revisions)
	}
	request := ptr.Deref(state.Operation.Sync, v1alpha1.SyncOperation{})
	// A self-heal runs no hooks, so it must never be the one to bring in a new revision.
	healing := state.Operation.InitiatedBy.Automated && len(request.Resources) > 0
	if state.RetryCount > 0 && state.Operation.Retry.Refresh && !state.Phase.Completed() && !healing {
		if state.Operation.InitiatedBy.Automated {
			return Latest(app)
		}
		request.Revision, request.Revisions = "", nil
	}
	if request.Source == nil && len(request.Sources) == 0 {
		request.Source, request.Sources = app.Spec.Source, app.Spec.Sources
	}
	return newTarget(request.Source, request.Sources, request.Revision, request.Revisions)
}

// same reports whether two targets are the same sources at the same revisions, or at ones that are alike.
func (t Target) same(other Target) bool {
	alike := slices.Equal(t.Revisions, other.Revisions) || (other.Like != nil && slices.Equal(t.Revisions, other.Like))
	return alike && equality.Semantic.DeepEqual(t.Sources, other.Sources)
}

// ask has a request name the target.
func (t Target) ask(request *v1alpha1.SyncOperation) {
	if t.Multi {
		request.Sources, request.Revisions = t.Sources, t.Revisions
	} else {
		request.Source, request.Revision = &t.Sources[0], t.Revisions[0]
	}
}

// LastCompared is the spec's sources at the revisions in app's status.
func LastCompared(app *v1alpha1.Application) Target {
	target := Latest(app)
	target.Revisions = Revisions(app)
	return target
}
