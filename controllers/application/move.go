package application

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// conditionLeftBehind names the objects that stay in a cluster which is no longer the destination.
const conditionLeftBehind v1alpha1.ConditionType = "LeftBehindWarning"

// resolved returns a destination by its server, so that two ways of naming one cluster are equal.
// One that cannot be resolved keeps its name, and ok is false.
func (v *visit) resolved(dest v1alpha1.ApplicationDestination) (_ v1alpha1.ApplicationDestination, ok bool) {
	cluster, err := settings.ResolveCluster(dest, v.Secrets, true)
	if err != nil {
		return v1alpha1.ApplicationDestination{Server: cmp.Or(strings.TrimRight(dest.Server, "/"), dest.Name), Namespace: dest.Namespace}, false
	}
	return v1alpha1.ApplicationDestination{Server: cluster.Server, Namespace: dest.Namespace}, true
}

// noteDestination comes before an operation begins.
func (v *visit) noteDestination() {
	to, ok := v.resolved(v.app.Spec.Destination)
	if !ok {
		to.Server = ""
	}
	operation.SetDestination(v.app, to)
}

// moved says how the running operation's destination has changed, or is "". A Secret that has gone is no change.
func (v *visit) moved() string {
	if !argocd.Running(v.app) {
		return ""
	}
	from, known := operation.Destination(v.app.Status.OperationState)
	to, ok := v.resolved(v.app.Spec.Destination)
	if !known || to == from || (!ok && v.app.Spec.Destination == v.app.Status.Sync.ComparedTo.Destination) {
		return ""
	}
	describe := func(d v1alpha1.ApplicationDestination) string {
		return fmt.Sprintf("%s (namespace %q)", d.Server, d.Namespace)
	}
	return fmt.Sprintf("%s from %s to %s", operation.Moved, describe(from), describe(to))
}

// locateOperation is Locate for the place where the running operation has written.
func (v *visit) locateOperation() (*compare.Subject, error) {
	if v.moved() == "" {
		return v.Locate(v.app)
	}
	before := v.app.DeepCopy()
	before.Spec.Destination, _ = operation.Destination(v.app.Status.OperationState)
	return v.Locate(before)
}

// repeatAfterMove asks again for a sync that a move has ended. An automated one is left to the policy. One whose
// sources have changed too is not repeated, since its revision might deploy the old sources to the new place.
func repeatAfterMove(app *v1alpha1.Application) {
	state, compared := app.Status.OperationState, app.Status.Sync.ComparedTo
	sameSources := equality.Semantic.DeepEqual(app.Spec.Sources, compared.Sources) &&
		(app.Spec.MultiSource() || equality.Semantic.DeepEqual(app.Spec.Source, &compared.Source))
	byPolicy := state.Operation.InitiatedBy == v1alpha1.OperationInitiator{Automated: true}
	if operation.EndedByMove(state) && app.Operation == nil && app.DeletionTimestamp == nil && !byPolicy && sameSources {
		app.Operation = state.Operation.DeepCopy()
	}
}

// awaitsComparison holds a new operation back until the results of one that a move has ended have been reported.
func awaitsComparison(app *v1alpha1.Application) bool {
	state := app.Status.OperationState
	return state != nil && operation.EndedByMove(state) && app.Status.Sync.ComparedTo.Destination != app.Spec.Destination
}

// leftBehind returns the conditions about former clusters, given the Application as it was before this comparison.
// Nothing watches those clusters any more, so a hard refresh is how a person dismisses them.
func (f *refresh) leftBehind() (conditions []v1alpha1.ApplicationCondition, fresh string) {
	was := f.stored.Status
	if was.Sync.ComparedTo.Destination == f.app.Spec.Destination && !slices.ContainsFunc(was.Conditions, isLeftBehind) {
		return nil, ""
	}
	opening := func(server string) string { return "Cluster " + server + " is no longer the destination" }
	from, _ := f.resolved(was.Sync.ComparedTo.Destination)
	to, _ := f.resolved(f.app.Spec.Destination)
	for _, c := range was.Conditions {
		if isLeftBehind(c) && !strings.HasPrefix(c.Message, opening(to.Server)) && (!f.demand.hard || !f.demand.requested) {
			conditions = append(conditions, c)
		}
	}
	// While an Application cannot be compared, its status goes on listing the objects of the cluster before.
	inherited := was.Sync.Status == v1alpha1.SyncUnknown && slices.ContainsFunc(was.Conditions, isLeftBehind)
	if objects := deployed(f.stored, from.Server); from.Server != "" && from.Server != to.Server && len(objects) > 0 && !inherited {
		fresh = fmt.Sprintf("%s, and these objects stay there: %s. A hard refresh dismisses this.", opening(from.Server), namesOf(objects))
		conditions = append(conditions, v1alpha1.ApplicationCondition{Type: conditionLeftBehind, Message: fresh})
	}
	return conditions, fresh
}

func isLeftBehind(c v1alpha1.ApplicationCondition) bool { return c.Type == conditionLeftBehind }

// reportLeftBehind adds those conditions to the ones that the comparison has set, and returns what to do once they are stored.
func (f *refresh) reportLeftBehind() (stored func(context.Context)) {
	conditions, fresh := f.leftBehind()
	for _, c := range conditions {
		c.LastTransitionTime = cmp.Or(c.LastTransitionTime, operation.Stamp(f.now))
		f.app.Status.Conditions = append(f.app.Status.Conditions, c)
	}
	slices.SortStableFunc(f.app.Status.Conditions, func(a, b v1alpha1.ApplicationCondition) int { return cmp.Compare(a.Type, b.Type) })
	if fresh == "" {
		fresh = f.outOfReach()
	}
	return func(ctx context.Context) {
		if fresh != "" {
			f.events.Warning(ctx, f.app, "ResourcesLeftBehind", fresh)
		}
	}
}

// deployed returns the objects that app's status shows to exist on a server: those that the last comparison
// found or could not look for, and those that a sync has applied there since.
func deployed(app *v1alpha1.Application, server string) (keys []apply.Key) {
	exists := map[apply.Key]bool{}
	everSynced := app.Status.OperationState != nil || len(app.Status.History) > 0
	for _, r := range app.Status.Resources {
		unread := r.Status == v1alpha1.SyncUnknown && everSynced
		exists[compare.KeyOf(r)] = unread || r.Health == nil || r.Health.Status != v1alpha1.HealthMissing
	}
	if state := app.Status.OperationState; state != nil && state.SyncResult != nil && state.Operation.Sync != nil && !state.Operation.Sync.DryRun {
		if to, _ := operation.Destination(state); to.Server == server && state.Phase != v1alpha1.OperationSucceeded {
			for _, r := range state.SyncResult.Resources {
				key := compare.ResultRef(r).Key
				exists[key] = exists[key] || (r.Status == v1alpha1.ResultSynced && r.HookType == "")
			}
		}
	}
	for key, there := range exists {
		if there {
			keys = append(keys, key)
		}
	}
	return keys
}

func namesOf(keys []apply.Key) string {
	const most = 20
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Kind + " " + path.Join(key.Namespace, key.Name)
	}
	if slices.Sort(names); len(names) > most {
		names = append(names[:most], fmt.Sprintf("and %d more", len(keys)-most))
	}
	return strings.Join(names, ", ")
}
