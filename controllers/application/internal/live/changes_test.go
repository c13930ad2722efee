package live

import (
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestOnlyEditsAreToldApart(t *testing.T) {
	first, second, third := configMap("a", "1", "first"), configMap("a", "1", "second"), configMap("a", "1", "third")
	v := &View{}
	v.changes.note(first, second)
	v.changes.note(second, third)
	if got := v.Changes(); len(got) != 1 || got[0] != (Change{first, third}) || v.Changes() != nil {
		t.Errorf("two edits of one object: %v", got)
	}
	moved := third.DeepCopy()
	moved.SetLabels(nil)
	note := func(before, after *unstructured.Unstructured) func() { return func() { v.changes.note(before, after) } }
	for name, happen := range map[string]func(){
		"a creation": note(nil, first), "a deletion": note(first, nil), "a replacement": note(first, configMap("a", "2", "first")),
		"a move to another slot": note(third, moved), "an invalidation": v.Invalidate,
		"many edits": func() {
			for i := range maxChanges {
				v.changes.note(configMap(strconv.Itoa(i), "1", "1"), configMap(strconv.Itoa(i), "1", "2"))
			}
		},
	} {
		v.changes.note(first, second)
		happen()
		v.changes.note(second, third)
		if got := v.Changes(); got != nil {
			t.Errorf("%s is passed over", name)
		}
	}
}
