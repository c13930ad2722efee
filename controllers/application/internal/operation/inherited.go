package operation

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// ConditionInherited names the drift that an upgrade or a takeover has revealed. It is also the record of that
// drift, since Argo CD's schema has no field for one, and so it must outlast a comparison that fails.
const ConditionInherited v1alpha1.ConditionType = "InheritedDriftWarning"

const (
	// digestsFollow comes before a message's entries. The first is the takeover, and each other is the digest of an
	// object, a colon, and that of its drift.
	digestsFollow = " Digests: "
	// entriesPerMessage keeps a message from being cut short.
	entriesPerMessage = 200
)

// ExcuseInherited returns c's items without the drift that an upgrade must not act on, and the conditions that record it.
// takenOver says that app's status is the last one of an earlier release or of Argo CD, and is about current too.
func ExcuseInherited(app *v1alpha1.Application, current Target, c *compare.Comparison, takenOver bool, now time.Time) ([]compare.Item, []v1alpha1.ApplicationCondition) {
	recorded, at := recordedDrift(app)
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
	return items, conditionsOf(inherited, at)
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
	_, at := recordedDrift(app)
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

// A takeover is the first comparison after an earlier release's.
type takeover struct {
	since time.Time
	// settled is the digest of the target, unless that was still to be synced.
	settled string
}

type inheritedDrift struct {
	key   apply.Key
	entry string
}

func conditionsOf(inherited []inheritedDrift, at takeover) (conditions []v1alpha1.ApplicationCondition) {
	for part := range slices.Chunk(inherited, entriesPerMessage) {
		what := part[0].key.String()
		if len(part) > 1 {
			what += fmt.Sprintf(" and %d more", len(part)-1)
		}
		entries := []string{fmt.Sprintf("%d:%s", at.since.Unix(), at.settled)}
		for _, drift := range part {
			entries = append(entries, drift.entry)
		}
		conditions = append(conditions, v1alpha1.ApplicationCondition{
			Type: ConditionInherited,
			Message: what + ": drift that the upgrade has revealed starts no automated sync before the next commit. Review the diff, and sync." +
				digestsFollow + strings.Join(entries, " "),
		})
	}
	return conditions
}

func recordedDrift(app *v1alpha1.Application) (recorded map[string]string, at takeover) {
	recorded = map[string]string{}
	for _, c := range app.Status.Conditions {
		if c.Type != ConditionInherited {
			continue
		}
		_, entries, _ := strings.Cut(c.Message, digestsFollow)
		first, entries, _ := strings.Cut(entries, " ")
		since, settled, _ := strings.Cut(first, ":")
		seconds, _ := strconv.ParseInt(since, 10, 64)
		at = takeover{time.Unix(seconds, 0), settled}
		for entry := range strings.FieldsSeq(entries) {
			id, drift, _ := strings.Cut(entry, ":")
			recorded[id] = drift
		}
	}
	return recorded, at
}
