package health

import (
	"maps"
	"slices"
	"strings"
)

// fields reads an object by dotted paths. Rules run on every watch event, and converting to a typed object would cost
// far more than the few fields that they need. What is absent reads as zero.
type fields map[string]any

var (
	healthy    = verdict{Status: Healthy}
	unobserved = verdict{Status: Progressing, Message: "Waiting for the controller to see the latest change"}
)

func (f fields) get(path string) any {
	var value any = map[string]any(f)
	for name := range strings.SplitSeq(path, ".") {
		parent, _ := value.(map[string]any)
		value = parent[name]
	}
	return value
}

// all is get for a path in which * stands for each item of a list or a map. It leaves out what is absent.
func (f fields) all(path string) []any {
	values := []any{map[string]any(f)}
	for name := range strings.SplitSeq(path, ".") {
		var children []any
		for _, value := range values {
			items, _ := value.([]any)
			parent, _ := value.(map[string]any)
			if name != "*" {
				children = append(children, parent[name])
				continue
			}
			children = append(children, items...)
			for _, key := range slices.Sorted(maps.Keys(parent)) {
				children = append(children, parent[key])
			}
		}
		values = slices.DeleteFunc(children, func(child any) bool { return child == nil })
	}
	return values
}

// objects is all without what is not a map.
func (f fields) objects(path string) (objects []fields) {
	for _, value := range f.all(path) {
		if object, ok := value.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

func (f fields) has(path string) bool { return f.get(path) != nil }

func (f fields) flag(path string) bool { return f.get(path) == true }

func (f fields) text(path string) string {
	text, _ := f.get(path).(string)
	return text
}

func (f fields) number(path string) int64 {
	switch number := f.get(path).(type) {
	case int64:
		return number
	case float64:
		return int64(number)
	}
	return 0
}

func (f fields) list(path string) []fields {
	items, _ := f.get(path).([]any)
	list := make([]fields, len(items))
	for i, item := range items {
		list[i], _ = item.(map[string]any)
	}
	return list
}

// condition returns nil when the object has none of that type.
func (f fields) condition(conditionType string) fields {
	for _, condition := range f.list("status.conditions") {
		if condition.text("type") == conditionType {
			return condition
		}
	}
	return nil
}

// is tells a condition's status.
func (f fields) is(status string) bool { return f.text("status") == status }

// as gives a status with a condition's message.
func (f fields) as(status Status) verdict { return verdict{Status: status, Message: f.text("message")} }

func (f fields) observed() bool {
	return f.number("status.observedGeneration") >= f.number("metadata.generation")
}

func (f fields) desiredReplicas() int64 {
	if !f.has("spec.replicas") {
		return 1
	}
	return f.number("spec.replicas")
}
