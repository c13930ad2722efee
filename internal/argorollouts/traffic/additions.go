package traffic

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// annotationAdditions lists what each Rollout has added to a route object, as {"namespace/name": ["sort:name"]}.
// It is written with the additions, so no crash and no edit of the Rollout can orphan them. It is a stored format.
const annotationAdditions = "flotilla.dev/added-by-rollouts"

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

// additions is one Rollout's view of the annotation during one edit. What is not noted again is removed from it.
type additions struct {
	object metav1.Object
	owner  client.ObjectKey
	others map[string][]entry
	before []entry
	after  []entry
	// inferred has the pairs that were split before additions were noted.
	inferred []pair
	// garbled is why the annotation cannot be read.
	garbled error
}

func readAdditions(obj metav1.Object, owner client.ObjectKey) *additions {
	a := &additions{object: obj, owner: owner, others: map[string][]entry{}}
	a.garbled = readAnnotation(obj, annotationAdditions, a.others)
	a.before = a.others[owner.String()]
	delete(a.others, owner.String())
	return a
}

func additionsOf(obj metav1.Object, ro *v1alpha1.Rollout) *additions {
	a := readAdditions(obj, client.ObjectKeyFromObject(ro))
	a.before = append(a.before, impliedEntries(ro)...) // Argo Rollouts notes no additions
	return a
}

// ours reports an addition of this Rollout, from before or from this edit.
func (a *additions) ours(e entry) bool {
	return slices.Contains(a.before, e) || slices.Contains(a.after, e)
}

// dropped reports an addition from before that this edit has not noted again.
func (a *additions) dropped(e entry) bool {
	return slices.Contains(a.before, e) && !slices.Contains(a.after, e)
}

// namesService reports a list item that is named after a Service which this Rollout added.
func (a *additions) namesService(item node) bool { return a.ours(serviceEntry(item.text("name"))) }

// theirs reports an addition of another Rollout.
func (a *additions) theirs(e entry) bool {
	for _, entries := range a.others {
		if slices.Contains(entries, e) {
			return true
		}
	}
	return false
}

func (a *additions) note(e entry) {
	if !slices.Contains(a.after, e) {
		a.after = append(a.after, e)
	}
}

// takeFrom takes an addition away from another Rollout.
func (a *additions) takeFrom(owner string, e entry) {
	a.others[owner] = slices.DeleteFunc(a.others[owner], func(other entry) bool { return other == e })
	if len(a.others[owner]) == 0 {
		delete(a.others, owner)
	}
}

func (a *additions) close() error {
	if a.garbled != nil {
		return a.garbled
	}
	if len(a.after) > 0 {
		a.others[a.owner.String()] = a.after
	}
	return writeAnnotation(a.object, annotationAdditions, a.others)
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
