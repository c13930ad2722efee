package decide

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// reportLeftBehind adds the conditions about former clusters to those that the comparison has set, and warns of what
// has just been left. Nothing watches those clusters any more, so a hard refresh is how a person dismisses them.
func (d *refresh) reportLeftBehind() {
	status := &d.edit().Status
	conditions, news := d.leftBehind()
	status.Conditions = append(status.Conditions, conditions...)
	slices.SortStableFunc(status.Conditions, func(a, b v1alpha1.ApplicationCondition) int { return cmp.Compare(a.Type, b.Type) })
	if news == "" {
		news = d.outOfReach()
	}
	if news != "" {
		d.Record(plan.Event{Warning: true, Reason: "ResourcesLeftBehind", Message: news})
	}
}

func (d *refresh) leftBehind() (conditions []v1alpha1.ApplicationCondition, news string) {
	was, reported := d.App.Status, hasCondition(d.App, conditionLeftBehind)
	if was.Sync.ComparedTo.Destination == d.App.Spec.Destination && !reported {
		return nil, ""
	}
	opening := func(server string) string { return "Cluster " + server + " is no longer the destination" }
	from, _ := resolve(was.Sync.ComparedTo.Destination, d.Secrets)
	to, _ := resolve(d.App.Spec.Destination, d.Secrets)
	for _, c := range was.Conditions {
		if c.Type == conditionLeftBehind && !strings.HasPrefix(c.Message, opening(to.Server)) && (!d.Demand.Hard || !d.Demand.Requested) {
			c.LastTransitionTime = cmp.Or(c.LastTransitionTime, stamp(d.now))
			conditions = append(conditions, c)
		}
	}
	// While an Application cannot be compared, its status goes on listing the objects of the cluster before.
	inherited := was.Sync.Status == v1alpha1.SyncUnknown && reported
	if objects := deployed(d.App, from.Server); from.Server != "" && from.Server != to.Server && len(objects) > 0 && !inherited {
		news = fmt.Sprintf("%s, and these objects stay there: %s. A hard refresh dismisses this.", opening(from.Server), namesOf(objects))
		conditions = append(conditions, v1alpha1.ApplicationCondition{Type: conditionLeftBehind, Message: news, LastTransitionTime: stamp(d.now)})
	}
	return conditions, news
}

// outOfReach words the objects that this comparison has dropped from status without having seen them go, or is "".
// No later prune or cascade will know of them.
func (d *refresh) outOfReach() string {
	if d.Subject == nil || len(d.Subject.Cluster.Namespaces()) == 0 {
		return ""
	}
	cluster := d.Subject.Cluster
	lost := slices.DeleteFunc(deployed(d.App, cluster.Server), func(key apply.Key) bool {
		is := func(r v1alpha1.ResourceStatus) bool { return compare.KeyOf(r) == key }
		return cluster.Manages(key.Namespace) || !slices.ContainsFunc(d.App.Status.Resources, is) || slices.ContainsFunc(d.edit().Status.Resources, is)
	})
	if len(lost) == 0 {
		return ""
	}
	return fmt.Sprintf("These objects have left the sources, but stay, since the Secret of cluster %s no longer covers them: %s", cluster, namesOf(lost))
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
		if to, _ := destinationOf(state); to.Server == server && state.Phase != v1alpha1.OperationSucceeded {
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
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Kind + " " + path.Join(key.Namespace, key.Name)
	}
	slices.Sort(names)
	return joinFirst(20, names, ", ")
}
