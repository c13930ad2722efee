package manifest

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// ErrNotObject marks a document that is well-formed but has neither an apiVersion nor a kind.
var ErrNotObject = errors.New("not a Kubernetes object: it has no apiVersion and no kind")

// Parse returns the objects of a file in order, with Lists and arrays replaced by their items.
func Parse(data []byte) ([]*unstructured.Unstructured, error) {
	docs, err := Documents(data)
	if err != nil {
		return nil, err
	}
	var all []*unstructured.Unstructured
	for _, doc := range docs {
		objects, err := doc.Objects()
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// Objects returns the document's object, or the items of its List or array.
func (d Document) Objects() ([]*unstructured.Unstructured, error) {
	var value any
	err := json.Unmarshal(d.JSON, &value)
	var objects []*unstructured.Unstructured
	if err == nil {
		objects, err = flatten(nil, value)
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", d.Line, err)
	}
	return objects, nil
}

func flatten(objects []*unstructured.Unstructured, value any) ([]*unstructured.Unstructured, error) {
	switch value := value.(type) {
	case nil:
		return objects, nil
	case []any:
		for i, item := range value {
			var err error
			if objects, err = flatten(objects, item); err != nil {
				return nil, fmt.Errorf("item %d: %w", i+1, err)
			}
		}
		return objects, nil
	case map[string]any:
		object := &unstructured.Unstructured{Object: value}
		if isList(object) {
			return flatten(objects, value["items"])
		}
		return append(objects, object), check(object)
	}
	return nil, ErrNotObject
}

// isList tells a List from a custom resource that has a field named items, or a kind that ends in List.
func isList(object *unstructured.Unstructured) bool {
	_, hasItems := object.Object["items"]
	kind := object.GetKind()
	return kind == "List" || hasItems && (strings.HasSuffix(kind, "List") || kind != "" && object.Object["metadata"] == nil)
}

func check(object *unstructured.Unstructured) error {
	kind := object.GetKind()
	switch {
	case kind == "" && object.GetAPIVersion() == "":
		return ErrNotObject
	case kind == "":
		return errors.New("the object has no kind")
	case object.GetAPIVersion() == "":
		return fmt.Errorf("the %s has no apiVersion", kind)
	}
	metadata, ok := object.Object["metadata"].(map[string]any)
	if !ok && object.Object["metadata"] != nil {
		return fmt.Errorf("the %s's metadata is not a mapping", kind)
	}
	// Unstructured's getters answer a value of the wrong type with nothing, which would lose it without a word.
	for _, field := range []string{"name", "namespace"} {
		if !isText(metadata[field]) {
			return fmt.Errorf("the %s's metadata.%s is not a string: put it in quotes", kind, field)
		}
	}
	for _, field := range []string{"labels", "annotations"} {
		entries, ok := metadata[field].(map[string]any)
		if !ok && metadata[field] != nil {
			return fmt.Errorf("%s %s: metadata.%s is not a mapping", kind, object.GetName(), field)
		}
		for key, value := range entries {
			if !isText(value) {
				return fmt.Errorf("%s %s: metadata.%s[%q] is not a string: put it in quotes", kind, object.GetName(), field, key)
			}
			if value == nil {
				entries[key] = "" // as the API server reads it
			}
		}
	}
	return nil
}

func isText(value any) bool {
	_, ok := value.(string)
	return ok || value == nil
}
