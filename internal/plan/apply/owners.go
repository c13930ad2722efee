package apply

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// An Owner is an entry of an object's managedFields. Unlike the accessor of Unstructured, it encodes nothing.
type Owner struct {
	Manager, Subresource string
	Operation            metav1.ManagedFieldsOperationType
	// Fields is in the format FieldsV1, and is read only.
	Fields map[string]any

	// time is in UTC and RFC 3339, so it sorts as text.
	time  string
	entry any
}

// Owners returns the managedFields of live.
func Owners(live *unstructured.Unstructured) (owners []Owner) {
	found, _, _ := unstructured.NestedFieldNoCopy(live.Object, "metadata", "managedFields")
	entries, _ := found.([]any)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		text := func(name string) string { s, _ := fields[name].(string); return s }
		owned, _ := fields["fieldsV1"].(map[string]any)
		owners = append(owners, Owner{
			Manager: text("manager"), Subresource: text("subresource"), Operation: metav1.ManagedFieldsOperationType(text("operation")),
			Fields: owned, time: text("time"), entry: entry,
		})
	}
	return owners
}

// WrittenAfter reports whether anyone has written more of live than its metadata and status after t.
func WrittenAfter(live *unstructured.Unstructured, t time.Time) bool {
	return slices.ContainsFunc(Owners(live), func(owner Owner) bool {
		body := slices.ContainsFunc(slices.Collect(maps.Keys(owner.Fields)), func(name string) bool { return name != "f:metadata" && name != "f:status" })
		return body && owner.Subresource == "" && owner.time > t.UTC().Format(time.RFC3339)
	})
}

// FieldsOf returns the fields of live that the chosen owners own.
func FieldsOf(live *unstructured.Unstructured, chosen func(Owner) bool) (*fieldpath.Set, error) {
	all := &fieldpath.Set{}
	for _, owner := range Owners(live) {
		if owner.Fields == nil || !chosen(owner) {
			continue
		}
		var owned fieldpath.Set
		data, err := json.Marshal(owner.Fields)
		if err == nil {
			err = owned.FromJSON(bytes.NewReader(data))
		}
		if err != nil {
			return nil, fmt.Errorf("the fields of manager %q: %w", owner.Manager, err)
		}
		all = all.Union(&owned)
	}
	return all, nil
}

// IndexOf returns the index of the item that an element of a managed field's path stands for, or -1.
func IndexOf(element fieldpath.PathElement, items []any) int {
	return slices.IndexFunc(items, func(item any) bool {
		if element.Value != nil {
			return value.Equals(*element.Value, value.NewValueInterface(item))
		}
		fields, _ := item.(map[string]any)
		return element.Key != nil && fields != nil && !slices.ContainsFunc(*element.Key, func(part value.Field) bool {
			// A manifest may leave a part of the key to its default.
			if fields[part.Name] == nil {
				return part.Name == "protocol" && part.Value.Unstructured() != "TCP"
			}
			return !value.Equals(part.Value, value.NewValueInterface(fields[part.Name]))
		})
	})
}

// child returns what an element of a path stands for in parent.
func child(parent any, element fieldpath.PathElement) (found any, ok bool) {
	if fields, _ := parent.(map[string]any); element.FieldName != nil {
		found, ok = fields[*element.FieldName]
		return found, ok
	}
	items, _ := parent.([]any)
	if i := IndexOf(element, items); i >= 0 {
		return items[i], true
	}
	return nil, false
}

// ownership is who owns what, at one place in an object.
type ownership struct {
	ours, theirs *fieldpath.Set
	schema       Schema
	// merging says that a merge follows, which would not replace a map that is owned as a whole.
	merging bool
}

func (o ownership) below(element fieldpath.PathElement) ownership {
	o.ours, o.theirs = o.ours.WithPrefix(element), o.theirs.WithPrefix(element)
	if element.FieldName != nil {
		o.schema = o.schema.Field(*element.FieldName)
	}
	return o
}

// indivisible reports whether nobody owns a part of a field. Of labels and annotations, that says only that a
// manifest had none.
func (o ownership) indivisible(element fieldpath.PathElement) bool {
	name := element.FieldName
	return name != nil && *name != "labels" && *name != "annotations" && o.ours.Empty() && o.theirs.Empty()
}

// removeDropped removes from live, in place, what is ours alone, is in last, and is not in desired. It returns live.
func (o ownership) removeDropped(last, desired, live any) any {
	elements := slices.DeleteFunc(slices.Collect(o.ours.Children.All()), o.ours.Members.Has)
	elements = slices.AppendSeq(elements, o.ours.Members.All())
	for _, element := range elements {
		have, exists := child(live, element)
		had, applied := child(last, element)
		if !exists || !applied {
			continue
		}
		want, stated := child(desired, element)
		below, wanted := o.below(element), stated && (want != nil || have == nil)
		if _, isMap := have.(map[string]any); isMap && o.merging && below.indivisible(element) && !reflect.DeepEqual(want, have) {
			wanted = false
		}
		whole := below.theirs.Empty() || below.schema.isStruct()
		if element.FieldName == nil {
			whole = o.ours.Members.Has(element)
		}
		fields, _ := live.(map[string]any)
		items, _ := live.([]any)
		switch drop := !wanted && whole && !o.theirs.Members.Has(element); {
		case drop && fields != nil:
			delete(fields, *element.FieldName)
		case drop:
			i := IndexOf(element, items)
			live = slices.Delete(items, i, i+1)
		case fields != nil:
			fields[*element.FieldName] = below.removeDropped(had, want, have)
		case wanted:
			below.removeDropped(had, want, have)
		}
	}
	return live
}
