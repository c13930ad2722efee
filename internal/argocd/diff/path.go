package diff

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// A selector finds places in an object, each as a list of field names and list indexes.
type selector func(obj map[string]any) ([][]any, error)

// path is a place in an object, in terms that hold in another state of that object too.
type path []step

// step is a field, or an item of a list: the one whose key has value, or failing a key the one at index.
type step struct {
	field  string
	isItem bool
	index  int
	key    string
	value  any
}

// locate turns a place that a selector found in value into a path. It fails if there is nothing there.
func locate(value any, place []any, s apply.Schema) (path, bool) {
	var p path
	for _, part := range place {
		switch part := part.(type) {
		case string:
			fields, _ := value.(map[string]any)
			value = fields[part]
			p, s = append(p, step{field: part}), s.Field(part)
		case int:
			items, _ := value.([]any)
			if part < 0 {
				part += len(items)
			}
			if part < 0 || part >= len(items) {
				return nil, false
			}
			value = items[part]
			p = append(p, itemStep(items, part, cmp.Or(s.MergeKey(), "name")))
		}
	}
	return p, value != nil && len(p) > 0
}

func itemStep(items []any, index int, key string) step {
	if fields, _ := items[index].(map[string]any); isScalar(fields[key]) {
		if keyed := (step{isItem: true, index: index, key: key, value: fields[key]}); keyed.find(items) == index {
			return keyed
		}
	}
	return step{isItem: true, index: index}
}

// find returns the index of the step's item, or -1.
func (s step) find(items []any) int {
	if s.key != "" {
		return slices.IndexFunc(items, func(item any) bool {
			fields, _ := item.(map[string]any)
			return sameScalar(s.value, fields[s.key])
		})
	}
	if s.index < len(items) {
		return s.index
	}
	return -1
}

func (p path) entersList() bool { return slices.ContainsFunc(p, func(s step) bool { return s.isItem }) }

// in reports whether obj has a value at a path that enters no list.
func (p path) in(value any) bool {
	for _, s := range p {
		fields, _ := value.(map[string]any)
		value = fields[s.field]
	}
	return value != nil
}

// carry returns a copy of obj that agrees with live wherever the selectors point, in either of the two.
// only, if given, limits the paths that are taken from live.
func carry(obj, live *unstructured.Unstructured, selectors []selector, only func(path) bool) (*unstructured.Unstructured, error) {
	root, out := apply.SchemaOf(obj), any(obj.DeepCopy().Object)
	for _, find := range selectors {
		ours, err := find(object(out).Object)
		if err != nil {
			return nil, err
		}
		theirs, err := find(live.Object)
		if err != nil {
			return nil, err
		}
		// Whole items are taken out from the back and put in from the front, so that indexes hold meanwhile.
		for _, place := range slices.Backward(ours) {
			if p, ok := locate(out, place, root); ok {
				out = align(out, live.Object, p, removeItem)
			}
		}
		for _, place := range theirs {
			if p, ok := locate(live.Object, place, root); ok && (only == nil || only(p)) {
				out = align(out, live.Object, p, insertItem)
			}
		}
	}
	return object(out), nil
}

// align gives ours the value that theirs has at p, in place; nil is absence. A path that ends at a list item
// is left to edit. Below an item that only one side has, nothing changes.
func align(ours, theirs any, p path, edit func(ours, theirs []any, s step) []any) any {
	if len(p) == 0 {
		return runtime.DeepCopyJSONValue(theirs)
	}
	if p[0].isItem {
		return alignItem(ours, theirs, p, edit)
	}
	ourFields, _ := ours.(map[string]any)
	theirFields, _ := theirs.(map[string]any)
	name := p[0].field
	switch value := align(ourFields[name], theirFields[name], p[1:], edit); {
	case value != nil && ourFields == nil:
		return map[string]any{name: value}
	case value != nil:
		ourFields[name] = value
	default:
		delete(ourFields, name)
		if len(ourFields) == 0 && theirs == nil {
			return nil
		}
	}
	return ours
}

func alignItem(ours, theirs any, p path, edit func(ours, theirs []any, s step) []any) any {
	ourItems, _ := ours.([]any)
	theirItems, _ := theirs.([]any)
	if len(p) == 1 {
		if ourItems = edit(ourItems, theirItems, p[0]); len(ourItems) == 0 && (theirs == nil || len(theirItems) > 0) {
			return nil
		}
		return ourItems
	}
	if i, j := p[0].find(ourItems), p[0].find(theirItems); i >= 0 && j >= 0 {
		ourItems[i] = align(ourItems[i], theirItems[j], p[1:], edit)
	}
	return ours
}

func removeItem(ours, _ []any, s step) []any { return slices.Delete(ours, s.index, s.index+1) }

func insertItem(ours, theirs []any, s step) []any {
	if i := s.find(ours); s.key != "" && i >= 0 {
		ours = slices.Delete(ours, i, i+1)
	}
	return slices.Insert(ours, min(s.index, len(ours)), runtime.DeepCopyJSONValue(theirs[s.index]))
}
