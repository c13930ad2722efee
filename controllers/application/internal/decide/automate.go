package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
)

// Self-heals in a row are 2, 6, 18, 54, 162 and then 300 s apart. A longer calm starts the count anew.
const (
	healFirst   = 2 * time.Second
	healFactor  = 3
	healLongest = 5 * time.Minute
	healCalm    = healLongest + 30*time.Second
)

// retries is the default for automated syncs, and the most for a self-heal, which a new commit must wait for.
const retries = 5

// A policyVerdict is the automated sync policy's verdict. Start and its Reason exclude the other fields.
type policyVerdict struct {
	Start  *v1alpha1.Operation
	Reason string
	// Refusal is the message of a SyncError.
	Refusal string
	// Wait is how long a self-heal is held back.
	Wait time.Duration
}

// automate decides whether to sync app, given its items when compared with current.
func automate(app *v1alpha1.Application, current Target, items []compare.Item, now time.Time) policyVerdict {
	drifted, due := outOfSync(app, items)
	if !due {
		return policyVerdict{}
	}
	policy, op, revisions := app.Spec.AutoSync(), automated(app, current), strings.Join(current.Revisions, ", ")
	reason := "the Application is OutOfSync, and [" + revisions + "] has had no full sync as the spec is now"
	if last := app.Status.OperationState; attempted(app, current) {
		var failure string
		if last.Phase != v1alpha1.OperationSucceeded {
			if failure = fmt.Sprintf("Failed last sync attempt to [%s]: %s", revisions, last.Message); !policy.SelfHeal || !cameTooEarly(last) {
				return policyVerdict{Refusal: failure}
			}
		}
		if reason = "objects have drifted, and selfHeal is on"; !policy.SelfHeal {
			reason = "a prune that the last sync put off can now be made"
			if drifted = postponed(last, drifted); len(drifted) == 0 {
				return policyVerdict{}
			}
		}
		count, wait := healBackoff(last, now)
		if wait > 0 {
			return policyVerdict{Wait: wait, Refusal: failure}
		}
		heal(op, count+1, drifted)
	} else if settledAtTakeover(app, current) && !namespaceOutdated(app) {
		// A full sync would apply the inherited drift too.
		heal(op, 1, drifted)
		reason = "objects have drifted since the takeover"
	}
	if err := checkEmpty(app, op, items); err != nil {
		return policyVerdict{Refusal: fmt.Sprintf("Skipping sync attempt to [%s]: %v", revisions, err)}
	}
	return policyVerdict{Start: op, Reason: reason}
}

// outOfSync reports whether the policy is on, is free to start a sync, and has something to fix.
func outOfSync(app *v1alpha1.Application, items []compare.Item) (drifted []v1alpha1.SyncOperationResource, due bool) {
	if app.Spec.AutoSync() == nil || argocd.Busy(app) {
		return nil, false
	}
	drifted = fixable(app, items)
	return drifted, len(drifted) > 0 || namespaceOutdated(app)
}

// heal limits op to the objects that have drifted.
func heal(op *v1alpha1.Operation, count int64, drifted []v1alpha1.SyncOperationResource) {
	op.Sync.SelfHealAttemptsCount, op.Sync.Resources = count, drifted
	if op.Retry.Limit < 0 || op.Retry.Limit > retries {
		op.Retry.Limit = retries
	}
}

// cameTooEarly reports whether a self-heal has failed for want of a namespace or a kind. In a cluster that is
// being rebuilt, something else is about to bring those, and no new commit will come to start another sync.
func cameTooEarly(last *v1alpha1.OperationState) bool {
	if last.Operation.Sync.SelfHealAttemptsCount == 0 || last.SyncResult == nil {
		return false
	}
	return slices.ContainsFunc(last.SyncResult.Resources, func(r v1alpha1.ResourceResult) bool {
		lacks := func(text string) bool { return strings.Contains(r.Message, text) }
		return r.Status == v1alpha1.ResultSyncFailed && (lacks(fmt.Sprintf("namespaces %q not found", r.Namespace)) || lacks("no matches for kind") || lacks("does not serve"))
	})
}

// postponed returns the prunes that the last sync put off, once some of them are among the drift that can be fixed.
// The others are asked for too, so that the new results go on listing them.
func postponed(last *v1alpha1.OperationState, drifted []v1alpha1.SyncOperationResource) (kept []v1alpha1.SyncOperationResource) {
	for _, r := range ptr.Deref(last.SyncResult, v1alpha1.SyncOperationResult{}).Resources {
		if wasKept(r) {
			kept = append(kept, v1alpha1.SyncOperationResource{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name})
		}
	}
	if !sets.New(drifted...).HasAny(kept...) {
		return nil
	}
	return kept
}

// byPolicy reports whether the automated policy has started an operation. An ApplicationSet's syncs are automated too,
// but name their user, and need no policy.
func byPolicy(state *v1alpha1.OperationState) bool {
	return state.Operation.InitiatedBy == v1alpha1.OperationInitiator{Automated: true}
}

// withdrawn reports whether an automated sync waits for a retry, and its policy has been turned off since.
func withdrawn(app *v1alpha1.Application) bool {
	state := app.Status.OperationState
	return state.FinishedAt != nil && byPolicy(state) && app.Spec.AutoSync() == nil
}

// checkEmpty refuses an automated op that would prune everything, unless app allows that.
func checkEmpty(app *v1alpha1.Application, op *v1alpha1.Operation, items []compare.Item) error {
	policy := app.Spec.SyncPolicy
	allowed := policy != nil && policy.Automated != nil && policy.Automated.AllowEmpty
	wanted := slices.ContainsFunc(items, func(item compare.Item) bool { return !item.Hook && !item.Surplus() })
	pruned := func(item compare.Item) bool {
		return item.Surplus() && !item.Prune(op.Sync.SyncOptions).Spared() && item.Live.GetDeletionTimestamp() == nil
	}
	if allowed || wanted || !op.InitiatedBy.Automated || !op.Sync.Prune || !slices.ContainsFunc(items, pruned) {
		return nil
	}
	return errors.New("auto-sync will wipe out all resources")
}

// fixable returns the drift that an automated sync would do something about.
func fixable(app *v1alpha1.Application, items []compare.Item) (drifted []v1alpha1.SyncOperationResource) {
	for _, item := range items {
		spared := item.Surplus() && (!app.Spec.AutoSync().Prune || item.Prune(app.Spec.SyncPolicy.SyncOptions).Spared() || item.Live.GetDeletionTimestamp() != nil)
		if item.Drifted() && !spared {
			drifted = append(drifted, v1alpha1.SyncOperationResource{Group: item.Group, Kind: item.Kind, Namespace: item.Namespace, Name: item.Name})
		}
	}
	return drifted
}

func automated(app *v1alpha1.Application, current Target) *v1alpha1.Operation {
	policy := app.Spec.SyncPolicy
	op := &v1alpha1.Operation{
		Sync:        &v1alpha1.SyncOperation{Prune: policy.Automated.Prune, SyncOptions: policy.SyncOptions},
		InitiatedBy: v1alpha1.OperationInitiator{Automated: true},
		Retry:       ptr.Deref(policy.Retry, v1alpha1.RetryStrategy{Limit: retries}),
	}
	current.ask(op.Sync)
	return op
}

// attempted reports whether current has had its full sync. A self-heal runs no hooks, so inline manifests
// must not pass for one. Nor must a dry run or a partial sync by hand: then history decides.
func attempted(app *v1alpha1.Application, current Target) bool {
	last := app.Status.OperationState
	if last == nil || last.Operation.Sync == nil || len(last.Operation.Sync.Manifests) > 0 || !TargetOf(app).same(current) || namespaceOutdated(app) || elsewhere(app, current) {
		return false
	}
	if request := last.Operation.Sync; !request.DryRun && (len(request.Resources) == 0 || last.Operation.InitiatedBy.Automated) {
		return true
	}
	if history := app.Status.History; len(history) > 0 {
		h := history[len(history)-1]
		return newTarget(&h.Source, h.Sources, h.Revision, h.Revisions).same(current)
	}
	return false
}

func healBackoff(last *v1alpha1.OperationState, now time.Time) (count int64, wait time.Duration) {
	count = last.Operation.Sync.SelfHealAttemptsCount
	if count <= 0 || last.FinishedAt == nil || now.Sub(last.FinishedAt.Time) > healCalm {
		return 0, 0
	}
	return count, last.FinishedAt.Add(grow(healFirst, healFactor, count-1, healLongest)).Sub(now)
}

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
