package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// withoutInherited returns the items as the automated policy is to see them, and conditions that name what it leaves out.
// It must be called before c is written into the status.
func withoutInherited(app *v1alpha1.Application, c *Comparison, now time.Time) ([]compare.Item, []v1alpha1.ApplicationCondition) {
	takenOver := app.Status.ObservedAt == nil && comparedBefore(app, c.Target)
	items, conditions := excuseInherited(app, c.Target, c.Comparison, takenOver, now)
	// An earlier release drops the conditions but keeps this field. While it is unset, that is a new takeover.
	if app.Status.ObservedAt == nil && len(conditions) == 0 {
		app.Status.ObservedAt = stamp(now)
	}
	return items, conditions
}

// comparedBefore reports whether app's status has a verdict on target. One from a backup says nothing of this cluster.
func comparedBefore(app *v1alpha1.Application, target Target) bool {
	judged := app.Status.Sync.Status == v1alpha1.Synced || len(app.Status.Resources) > 0
	return judged && Current(app) && slices.Equal(Revisions(app), target.Revisions) && !restored(app)
}

// excuseInherited returns c's items without the drift that an upgrade must not act on, and the conditions that record it.
// takenOver says that app's status is the last one of an earlier release or of Argo CD, and is about current too.
func excuseInherited(app *v1alpha1.Application, current Target, c *compare.Comparison, takenOver bool, now time.Time) ([]compare.Item, []v1alpha1.ApplicationCondition) {
	recorded, at := decodeTakeover(app)
	if takenOver = takenOver && len(recorded) == 0; !takenOver && (len(recorded) == 0 || syncedByHand(app, at.since)) {
		return c.Items, nil
	}
	reported := map[apply.Key]bool{}
	for _, r := range app.Status.Resources {
		reported[compare.KeyOf(r)] = r.Status == v1alpha1.OutOfSync
	}
	// An object's digest covers the target, so a new commit leaves nothing recorded.
	about := current.digest()
	if takenOver {
		at = takeover{since: now.Truncate(time.Second), settled: about}
		if slices.ContainsFunc(c.Items, func(item compare.Item) bool { return reported[item.Key] && awaitsSync(app, item) }) {
			at.settled = ""
		}
	}
	var inherited []inheritedDrift
	// An empty drift is one that cannot be told just now.
	excuse := func(key apply.Key, drift string) bool {
		id := digest(about, key.Group, key.Kind, key.Namespace, key.Name)
		was, known := recorded[id]
		excused := (takenOver && !reported[key]) || (known && (was == drift || was == "" || drift == ""))
		if excused {
			inherited = append(inherited, inheritedDrift{key, id + ":" + cmp.Or(drift, was)})
		}
		return excused
	}
	var items []compare.Item
	for _, item := range c.Items {
		switch {
		case item.Hook, item.Doubt == nil && !item.Drifted():
		case !excuse(item.Key, driftOf(item, at.since)):
		case item.Surplus():
			continue
		default:
			item.Diff.Modified, item.Refusal = false, nil
		}
		items = append(items, item)
	}
	for _, r := range c.Unread {
		excuse(compare.KeyOf(r), "")
	}
	return items, encodeTakeover(inherited, at)
}

func (t Target) digest() string { return digest(t.Sources, t.Revisions, t.Destination) }

// awaitsSync reports whether an automated sync, once it is allowed, would do something about item.
func awaitsSync(app *v1alpha1.Application, item compare.Item) bool {
	if app.Spec.AutoSync() == nil {
		return item.Drifted() && !item.Surplus()
	}
	return len(fixable(app, []compare.Item{item})) > 0
}

// settledAtTakeover reports whether app has inherited drift, and was owed no sync of current when it was taken over.
func settledAtTakeover(app *v1alpha1.Application, current Target) bool {
	_, at := decodeTakeover(app)
	return at.settled == current.digest()
}

// syncedByHand reports whether someone has asked for a full sync since the first comparison.
func syncedByHand(app *v1alpha1.Application, since time.Time) bool {
	last := app.Status.OperationState
	if last == nil || last.Operation.Sync == nil || last.Operation.InitiatedBy.Automated {
		return false
	}
	return !last.Operation.Sync.DryRun && len(last.Operation.Sync.Resources) == 0 && last.StartedAt.After(since)
}
