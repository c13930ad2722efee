package apply

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// idField holds an item's identity while a list is merged. With a merge key that repeats, a strategic merge
// patch would change or delete the wrong items.
const idField = "flotilla.dev/id"

// mergeStrategic is kubectl's three-way strategic merge. last may be nil.
func mergeStrategic(last, desired, live map[string]any, s Schema) (map[string]any, error) {
	last, desired, live = rewrite(last, s, dropEmpty, identify), rewrite(desired, s, dropUnset, identify), rewrite(live, s, identify)
	var documents [3][]byte
	var err error
	for i, fields := range []map[string]any{last, desired, live} {
		if documents[i], err = json.Marshal(fields); err != nil {
			return nil, err
		}
	}
	data, err := strategicpatch.CreateThreeWayMergePatch(documents[0], documents[1], documents[2], byIdentity(s), true)
	if err != nil {
		return nil, err
	}
	var patch map[string]any
	if err := kjson.Unmarshal(data, &patch); err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(live, patch, byIdentity(s))
	if err != nil {
		return nil, err
	}
	dropRivals(merged, desired, s)
	return rewrite(merged, s, dropDirectives), nil
}

// rewrite copies fields, as far down as a merge goes, and has each edit change each of the copied maps.
func rewrite(fields map[string]any, s Schema, edits ...func(map[string]any, Schema)) map[string]any {
	out := make(map[string]any, len(fields))
	maps.Copy(out, fields)
	for name, value := range fields {
		switch value := value.(type) {
		case map[string]any:
			out[name] = rewrite(value, s.Field(name), edits...)
		case []any:
			if list := s.Field(name); list.MergeKey() != "" {
				items := make([]any, len(value))
				for i, item := range value {
					itemFields, _ := item.(map[string]any)
					items[i] = rewrite(itemFields, list, edits...)
				}
				out[name] = items
			}
		}
	}
	for _, edit := range edits {
		edit(out, s)
	}
	return out
}

// dropUnset reads a null as an empty list, or else as a field that is left out. A template that writes
// "replicas:" or "annotations:" with nothing after it does not mean to undo the work of others.
func dropUnset(fields map[string]any, s Schema) {
	for name, value := range fields {
		if value == nil && s.Field(name).isList() {
			fields[name], value = []any{}, []any{}
		}
		if value == nil || isEmpty(value) && filledByCluster(fields, name, s) {
			delete(fields, name)
		}
	}
}

// dropEmpty takes out of an earlier manifest what set nothing, so that there is nothing to remove for it.
func dropEmpty(fields map[string]any, s Schema) {
	dropUnset(fields, s)
	for name, value := range fields {
		if isEmpty(value) && (s.Field(name).isList() || s.Field(name).is(reflect.Map)) {
			delete(fields, name)
		}
	}
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == ""
}

func identify(fields map[string]any, s Schema) {
	for name, value := range fields {
		if items, ok := value.([]any); ok && s.Field(name).MergeKey() != "" {
			for i, id := range s.Field(name).identities(items) {
				item, _ := items[i].(map[string]any)
				item[idField] = id
			}
		}
	}
}

// dropDirectives also covers those of a patch, which stay in any part that the live object lacked.
func dropDirectives(fields map[string]any, _ Schema) {
	maps.DeleteFunc(fields, func(name string, _ any) bool {
		return name == idField || name == "$retainKeys" || strings.HasPrefix(name, "$setElementOrder/")
	})
}

// byIdentity is a Schema for strategicpatch. Its lists are merged by idField or else replaced, and it has every field.
type byIdentity Schema

func (b byIdentity) Name() string { return "object" }

func (b byIdentity) LookupPatchMetadataForStruct(name string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	field := Schema(b).Field(name)
	return byIdentity(field), field.patch, nil
}

func (b byIdentity) LookupPatchMetadataForSlice(name string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	field := Schema(b).Field(name)
	var patch strategicpatch.PatchMeta
	if field.MergeKey() != "" {
		patch = field.patch
		patch.SetPatchMergeKey(idField)
	}
	return byIdentity(field), patch, nil
}
