package decide

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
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

// conditionInherited names the drift that an upgrade or a takeover has revealed. It is also the record of that
// drift, since Argo CD's schema has no field for one, and so it must outlast a comparison that fails.
const conditionInherited v1alpha1.ConditionType = "InheritedDriftWarning"

const (
	// digestsFollow comes before a message's entries. The first is the takeover, and each other is the digest of an
	// object, a colon, and that of its drift.
	digestsFollow = " Digests: "
	// entriesPerMessage keeps a message from being cut short.
	entriesPerMessage = 200
)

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

// encodeTakeover writes the record into conditions.
func encodeTakeover(inherited []inheritedDrift, at takeover) (conditions []v1alpha1.ApplicationCondition) {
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
			Type: conditionInherited,
			Message: what + ": drift that the upgrade has revealed starts no automated sync before the next commit. Review the diff, and sync." +
				digestsFollow + strings.Join(entries, " "),
		})
	}
	return conditions
}

// decodeTakeover reads the record back. recorded holds the digest of each drift by that of its object.
func decodeTakeover(app *v1alpha1.Application) (recorded map[string]string, at takeover) {
	recorded = map[string]string{}
	for _, c := range app.Status.Conditions {
		if c.Type != conditionInherited {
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

// driftOf is a digest of how an object differs, or "" if that is in doubt. Edits of other fields leave it as it is.
func driftOf(item compare.Item, since time.Time) string {
	switch {
	case item.Doubt != nil || item.Rejection != nil:
		return ""
	case item.Diff.Live == nil || item.Diff.Predicted == nil:
		return digest(item.Live == nil, item.Surplus())
	}
	fields := map[string]any{}
	differing(fields, "", item.Diff.Live.Object, item.Diff.Predicted.Object)
	if item.GroupKind().String() == "Secret" {
		// A digest of its values would let them be guessed.
		return digest(slices.Sorted(maps.Keys(fields)), apply.WrittenAfter(item.Live, since))
	}
	return digest(fields)
}

// differing notes, by their paths, the live values that a sync would change.
func differing(found map[string]any, path string, live, predicted any) {
	switch live := live.(type) {
	case map[string]any:
		if fields, ok := predicted.(map[string]any); ok {
			names := maps.Clone(live)
			maps.Copy(names, fields)
			for name := range names {
				differing(found, path+"/"+name, live[name], fields[name])
			}
			return
		}
	case []any:
		if items, ok := predicted.([]any); ok && len(items) == len(live) {
			for i := range live {
				differing(found, fmt.Sprint(path, "/", i), live[i], items[i])
			}
			return
		}
	}
	if !reflect.DeepEqual(live, predicted) {
		found[path] = live
	}
}

func digest(values ...any) string {
	text, _ := json.Marshal(values) // They have all come from JSON.
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:5])
}
