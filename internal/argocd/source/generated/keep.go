package generated

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// renew marks the fields that differ in a render in which the lost values have other stand-ins.
func (d *deployment) renew(second, varied *output) {
	pairs := pair(second.objects, varied.objects)
	for _, h := range d.holders {
		if j := pairs[h.index]; j >= 0 {
			content := varied.objects[j].content()
			for _, f := range h.fields {
				f.renewed = !f.lookedUp && !reflect.DeepEqual(f.second, f.path.get(content))
			}
		}
	}
}

// renewOrdered marks the fields in which nothing varies but the order of a mapping's keys. A marked object was synced
// with those sorted, so whatever else it holds is drift.
func (d *deployment) renewOrdered(second, sorted *output) {
	pairs := pair(second.objects, sorted.objects)
	for _, h := range d.holders {
		if j := pairs[h.index]; j >= 0 && h.marked() {
			content := sorted.objects[j].content()
			for _, f := range h.fields {
				f.renewed = f.renewed || !f.lookedUp && reflect.DeepEqual(f.first, f.path.get(content))
			}
		}
	}
}

// keep puts into the final render the live fields that no recovered value accounts for, such as hashes and times, and
// marks their objects with the release.
func (d *deployment) keep(second, final *output, recovered map[string]string) (_ [][]byte, err error) {
	var replacements []string
	for _, dr := range second.draws {
		if value, ok := recovered[dr.id]; ok {
			replacements = append(replacements, dr.value, value)
		}
	}
	replay, shared := strings.NewReplacer(replacements...), d.sharedTexts()
	texts, pairs := final.encoded(), pair(second.objects, final.objects)
	for _, h := range d.holders {
		j := pairs[h.index]
		if j < 0 {
			continue
		}
		content := final.objects[j].content()
		for _, f := range h.fields {
			probe, _ := f.second.(string)
			switch other, isShared := shared[probe]; {
			case f.replayed(replay, f.path.get(content)):
			case h.keeps(f):
				f.path.set(content, f.live)
			case isShared && !f.lookedUp:
				f.path.set(content, other)
			}
		}
		if !h.unmarked {
			mark := strings.Join(append([]string{d.release}, h.recipes...), " ")
			apply.Annotate(&unstructured.Unstructured{Object: content}, v1alpha1.AnnotationGeneratedFor, mark)
		}
		if texts[j], err = json.Marshal(content); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// sharedTexts gives the live text for each kept one of the second probe. A field with the same text there shows the
// same generated value.
func (d *deployment) sharedTexts() map[string]any {
	shared := map[string]any{}
	for _, h := range d.holders {
		for _, f := range h.fields {
			if probe, _ := f.second.(string); probe != "" && !f.lookedUp && h.keeps(f) {
				shared[probe] = f.live
			}
		}
	}
	return shared
}

func (h *holder) keeps(f *field) bool {
	if !h.current && !f.carried || f.live == nil || f.renewed || f.edited() {
		return false
	}
	// What lookup decides follows the object that it finds. But a checksum of a Secret's template is of another
	// password the first time, and mending that would restart the pods.
	return !f.lookedUp || h.unmarked || slices.Contains(f.path, step{Key: "annotations"})
}

// replayed reports whether recovered values account for all that is generated in the field's final value.
func (f *field) replayed(replay *strings.Replacer, final any) bool {
	for depth := range maxEncodings + 1 {
		if probe := decoded(f.second, depth); !f.lookedUp && probe != decoded(final, depth) && replay.Replace(probe) == decoded(final, depth) {
			return true
		}
	}
	return false
}

// edited reports whether the live text lacks a line that holds nothing generated.
func (f *field) edited() bool {
	for depth := range 2 {
		first, live := lines(decoded(f.first, depth)), lines(decoded(f.live, depth))
		for line := range lines(decoded(f.second, depth)) {
			if len(first) > 1 && first[line] && !live[line] && !strings.Contains(line, "-----") {
				return true
			}
		}
	}
	return false
}

func lines(text string) map[string]bool {
	all := map[string]bool{}
	for line := range strings.Lines(text) {
		all[strings.TrimSpace(line)] = true
	}
	return all
}
