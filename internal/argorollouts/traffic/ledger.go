package traffic

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// ledgerAnnotation lists what each Rollout has added to a route object, as {"namespace/name": ["sort:name"]}.
// It is written with the additions, so no crash and no edit of the Rollout can orphan them. It is a stored format.
const ledgerAnnotation = "flotilla.dev/added-by-rollouts"

// entry is one addition.
type entry string

func serviceEntry(name string) entry       { return entry("service:" + name) }
func routeEntry(name string) entry         { return entry("route:" + name) }
func subsetEntry(name string) entry        { return entry("subset:" + name) }
func labelEntry(key string) entry          { return entry("label:" + key) }
func annotationEntry(key string) entry     { return entry("annotation:" + key) }
func followsEntry(route string) entry      { return entry("follows:" + route) }
func headerEntry(name, value string) entry { return entry("header:" + name + "=" + value) }

// valuesOf returns what follows the prefix, in the entries that have it.
func valuesOf(entries []entry, prefix string) (values []string) {
	for _, e := range entries {
		if value, ok := strings.CutPrefix(string(e), prefix); ok {
			values = append(values, value)
		}
	}
	return values
}

// ledger is one Rollout's view of the annotation during one edit. What is not noted again is struck off.
type ledger struct {
	object metav1.Object
	owner  client.ObjectKey
	others map[string][]entry
	before []entry
	after  []entry
	// inferred has the pairs that were split before there was a ledger.
	inferred []pair
	// garbled is why the annotation cannot be read.
	garbled error
}

func readLedger(obj metav1.Object, owner client.ObjectKey) *ledger {
	l := &ledger{object: obj, owner: owner, others: map[string][]entry{}}
	l.garbled = readAnnotation(obj, ledgerAnnotation, l.others)
	l.before = l.others[owner.String()]
	delete(l.others, owner.String())
	return l
}

func openLedger(obj metav1.Object, ro *v1alpha1.Rollout) *ledger {
	l := readLedger(obj, client.ObjectKeyFromObject(ro))
	l.before = append(l.before, impliedEntries(ro)...) // Argo Rollouts keeps no ledger
	return l
}

// ours reports an addition of this Rollout, from before or from this edit.
func (l *ledger) ours(e entry) bool {
	return slices.Contains(l.before, e) || slices.Contains(l.after, e)
}

// dropped reports an addition from before that this edit has not noted again.
func (l *ledger) dropped(e entry) bool {
	return slices.Contains(l.before, e) && !slices.Contains(l.after, e)
}

// namesService reports a list item that is named after a Service which this Rollout added.
func (l *ledger) namesService(item node) bool { return l.ours(serviceEntry(item.text("name"))) }

// theirs reports an addition of another Rollout.
func (l *ledger) theirs(e entry) bool {
	for _, entries := range l.others {
		if slices.Contains(entries, e) {
			return true
		}
	}
	return false
}

func (l *ledger) note(e entry) {
	if !slices.Contains(l.after, e) {
		l.after = append(l.after, e)
	}
}

// strike takes an addition away from another Rollout.
func (l *ledger) strike(owner string, e entry) {
	l.others[owner] = slices.DeleteFunc(l.others[owner], func(other entry) bool { return other == e })
	if len(l.others[owner]) == 0 {
		delete(l.others, owner)
	}
}

func (l *ledger) close() error {
	if l.garbled != nil {
		return l.garbled
	}
	if len(l.after) > 0 {
		l.others[l.owner.String()] = l.after
	}
	return writeAnnotation(l.object, ledgerAnnotation, l.others)
}

// readAnnotation adds the members of an annotation that holds a JSON object to into.
func readAnnotation[T any](obj metav1.Object, key string, into map[string]T) error {
	if text := obj.GetAnnotations()[key]; text != "" {
		if err := json.Unmarshal([]byte(text), &into); err != nil {
			return misfitf("annotation %s: %w", key, err)
		}
	}
	return nil
}

func writeAnnotation[T any](obj metav1.Object, key string, members map[string]T) error {
	var text []byte
	if len(members) > 0 {
		var err error
		if text, err = json.Marshal(members); err != nil {
			return err
		}
	}
	obj.SetAnnotations(withValue(obj.GetAnnotations(), key, string(text)))
	return nil
}

// withValue sets a key, or removes it if the value is empty. A map with nothing in it becomes nil.
func withValue(m map[string]string, key, value string) map[string]string {
	switch {
	case value == "":
		delete(m, key)
	case m == nil:
		m = map[string]string{key: value}
	default:
		m[key] = value
	}
	if len(m) == 0 {
		return nil
	}
	return m
}
