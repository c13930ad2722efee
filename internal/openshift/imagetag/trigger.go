package imagetag

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/plan"
)

// AnnotationTriggers holds the JSON list of triggers by which an ordinary workload follows tags.
const AnnotationTriggers = "image.openshift.io/triggers"

var pathPattern = regexp.MustCompile(`^\.?(.+)\.(containers|initContainers)\[(?:(\d{1,6})|\?\(@\.name\s*==\s*["']([^"']+)["']\))\]\.image$`)

// Trigger ties one container's image to a tag.
type Trigger struct {
	From Ref

	fieldPath string
	list      []string // the path of the list of containers
	name      string   // of the container; index counts only without one
	index     int
}

// ParseTriggers returns the triggers that are not paused. podSpec is where the workload's kind has its pod spec.
func ParseTriggers(annotation, namespace, podSpec string) ([]Trigger, error) {
	var entries []struct { // unknown keys pass: older versions of `oc set triggers` write a stray one
		From      corev1.ObjectReference `json:"from"`
		FieldPath string                 `json:"fieldPath"`
		Paused    bool                   `json:"paused"`
	}
	if err := json.Unmarshal([]byte(annotation), &entries); err != nil {
		return nil, fmt.Errorf("not a JSON list of triggers: %w", err)
	}
	var triggers []Trigger
	seen := map[string]bool{}
	for i, entry := range entries {
		from, err := Parse(entry.From, namespace)
		match := pathPattern.FindStringSubmatch(entry.FieldPath)
		switch {
		case err != nil:
			return nil, fmt.Errorf("[%d].from: %w", i, err)
		case match == nil || match[1] != podSpec:
			return nil, fmt.Errorf(`[%d].fieldPath: must be like %s.containers[?(@.name=="app")].image`, i, podSpec)
		case seen[entry.FieldPath]:
			return nil, fmt.Errorf("[%d].fieldPath: is repeated", i)
		}
		seen[entry.FieldPath] = true
		if !entry.Paused {
			index, _ := strconv.Atoi(match[3]) // digits, or nothing
			triggers = append(triggers, Trigger{From: from, fieldPath: entry.FieldPath, list: append(strings.Split(podSpec, "."), match[2]), name: match[4], index: index})
		}
	}
	return triggers, nil
}

// TriggerWrites returns what the workload lacks. A tag with no image is skipped, and so is a trigger that the error names.
func TriggerWrites(workload map[string]any, triggers []Trigger, images map[Ref]string) (plan.Fields, error) {
	var writes plan.Fields
	var errs []error
	seen := map[string]bool{}
	for _, t := range triggers {
		path, current := t.Find(workload)
		switch image := images[t.From]; {
		case path == "":
			errs = append(errs, fmt.Errorf("%s matches no container", t.fieldPath))
		case seen[path]: // by name and by index: they would overwrite each other for ever
			errs = append(errs, fmt.Errorf("%s names the same container as another trigger", t.fieldPath))
		case image != "" && image != current:
			writes = append(writes, plan.Field{Path: path, Value: image})
		}
		seen[path] = true
	}
	return writes, errors.Join(errs...)
}

// Find returns the JSON pointer and the value of the trigger's image field, or nothing.
func (t Trigger) Find(workload map[string]any) (path, image string) {
	list, _, _ := unstructured.NestedFieldNoCopy(workload, t.list...)
	containers, _ := list.([]any)
	field := func(container any, key string) string {
		fields, _ := container.(map[string]any)
		value, _ := fields[key].(string)
		return value
	}
	i := t.index
	if t.name != "" {
		i = slices.IndexFunc(containers, func(container any) bool { return field(container, "name") == t.name })
	}
	if i < 0 || i >= len(containers) {
		return "", ""
	}
	return fmt.Sprintf("/%s/%d/image", strings.Join(t.list, "/"), i), field(containers[i], "image")
}
