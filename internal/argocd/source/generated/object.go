package generated

import (
	"encoding/base64"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// object is a rendered object, which is decoded only as far as needed. The JSON is the renderer's own, and so is valid.
type object struct {
	json    []byte
	decoded *head
}

type head struct {
	render.Object
	hook bool
}

func (o *object) head() head {
	if o.decoded == nil {
		var top struct {
			APIVersion string         `json:"apiVersion"`
			Kind       string         `json:"kind"`
			Metadata   map[string]any `json:"metadata"`
		}
		_ = json.Unmarshal(o.json, &top)
		u := &unstructured.Unstructured{Object: map[string]any{"metadata": top.Metadata}}
		o.decoded = &head{render.Object{APIVersion: top.APIVersion, Kind: top.Kind, Namespace: u.GetNamespace(), Name: u.GetName()}, argocd.IsHook(u)}
	}
	return *o.decoded
}

// content decodes the object, with a Secret's stringData moved into its data, where the API server keeps it.
func (o *object) content() (content map[string]any) {
	_ = json.Unmarshal(o.json, &content)
	texts, _ := content["stringData"].(map[string]any)
	data, isMap := content["data"].(map[string]any)
	if len(texts) == 0 || !isSecret(o.head().Object) || !isMap && content["data"] != nil {
		return content
	}
	if data == nil {
		data = map[string]any{}
	}
	for key, value := range texts {
		if text, ok := value.(string); ok {
			data[key] = base64.StdEncoding.EncodeToString([]byte(text))
			delete(texts, key)
		}
	}
	if content["data"] = data; len(texts) == 0 {
		delete(content, "stringData")
	}
	return content
}

func isSecret(o render.Object) bool { return o.APIVersion == "v1" && o.Kind == "Secret" }

// pair finds each object of one render in another, or gives -1. Those whose names are generated go by kind and order.
func pair(from, to []object) []int {
	unpaired := map[render.Object][]int{}
	take := func(key render.Object) (j int) {
		if len(unpaired[key]) == 0 {
			return -1
		}
		j, unpaired[key] = unpaired[key][0], unpaired[key][1:]
		return j
	}
	pairs, taken := slices.Repeat([]int{-1}, len(from)), make([]bool, len(to))
	for _, keyOf := range []func(*object) render.Object{
		func(o *object) render.Object { return o.head().Object },
		func(o *object) render.Object { return render.Object{Kind: o.head().Kind} },
	} {
		clear(unpaired)
		for j := range to {
			if key := keyOf(&to[j]); !taken[j] {
				unpaired[key] = append(unpaired[key], j)
			}
		}
		for i := range from {
			if pairs[i] < 0 {
				if pairs[i] = take(keyOf(&from[i])); pairs[i] >= 0 {
					taken[pairs[i]] = true
				}
			}
		}
	}
	return pairs
}

// A path leads to a field.
type path []step

// A step is a key of a mapping, or else an element of a list. An element goes by its name if it has one, since
// admission may insert others before it.
type step struct {
	Key     string `json:"key,omitempty"`
	Element bool   `json:"element,omitempty"`
	Name    string `json:"name,omitempty"`
	Index   int    `json:"index,omitempty"`
}

func (s step) indexIn(list []any) int {
	if s.Name != "" {
		return slices.IndexFunc(list, func(element any) bool { return nameOf(element) == s.Name })
	}
	if s.Index < len(list) {
		return s.Index
	}
	return -1
}

func nameOf(element any) string {
	fields, _ := element.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

// get returns nil for a field that is not there.
func (p path) get(value any) any {
	for _, s := range p {
		fields, _ := value.(map[string]any)
		list, _ := value.([]any)
		if value = fields[s.Key]; s.Element && s.indexIn(list) >= 0 {
			value = list[s.indexIn(list)]
		}
	}
	return value
}

// set changes a field only if it is there.
func (p path) set(root, value any) {
	last := p[len(p)-1]
	switch parent := p[:len(p)-1].get(root).(type) {
	case map[string]any:
		if _, ok := parent[last.Key]; ok {
			parent[last.Key] = value
		}
	case []any:
		if i := last.indexIn(parent); last.Element && i >= 0 {
			parent[i] = value
		}
	}
}

// differences lists the smallest fields that hold all that differs between two values.
func differences(a, b any, at path) (found []path) {
	if reflect.DeepEqual(a, b) {
		return nil
	}
	at = slices.Clip(at)
	fieldsA, _ := a.(map[string]any)
	fieldsB, _ := b.(map[string]any)
	listA, _ := a.([]any)
	listB, _ := b.([]any)
	keys := slices.Sorted(maps.Keys(fieldsA))
	// An object's own metadata has keys of the server's and of ours, which are not to be taken over as a whole.
	switch ownMetadata := len(at) == 0 || at[0].Key == "metadata"; {
	case fieldsA != nil && fieldsB != nil && (ownMetadata || slices.Equal(keys, slices.Sorted(maps.Keys(fieldsB)))):
		for _, key := range keys {
			found = append(found, differences(fieldsA[key], fieldsB[key], append(at, step{Key: key}))...)
		}
	case listA != nil && slices.EqualFunc(listA, listB, func(x, y any) bool { return nameOf(x) == nameOf(y) }):
		for i := range listA {
			s := step{Element: true, Name: nameOf(listA[i]), Index: i}
			if s.indexIn(listA) != i { // the name is not unique
				s.Name = ""
			}
			found = append(found, differences(listA[i], listB[i], append(at, s))...)
		}
	default:
		found = []path{at}
	}
	return found
}

func withoutDifferences(a, b object) []byte {
	content := a.content()
	for _, p := range differences(content, b.content(), nil) {
		p.set(content, nil)
	}
	text, _ := json.Marshal(content) // it came from JSON
	return text
}
