package diff

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/apply"
)

// imageField is the fieldPath of a trigger annotation: a list of containers, and one of them by name or index.
var imageField = regexp.MustCompile(`^([\w.]+)\[(?:\?\(@\.name==["']([^"']+)["']\)|(\d+))\]\.image$`)

// triggered selects what the ImageStream triggers of desired write.
func triggered(desired *unstructured.Unstructured) []selector {
	var selectors []selector
	var triggers []struct {
		FieldPath string
		Paused    bool
	}
	if text := apply.Annotation(desired, "image.openshift.io/triggers"); text != "" && json.Unmarshal([]byte(text), &triggers) == nil {
		for _, trigger := range triggers {
			if m := imageField.FindStringSubmatch(trigger.FieldPath); m != nil && !trigger.Paused {
				selectors = append(selectors, imageOf(m[1], m[2], m[3]))
			}
		}
	}
	if key := apply.KeyOf(desired); key.Group != "apps.openshift.io" || key.Kind != "DeploymentConfig" {
		return selectors
	}
	for i, trigger := range list(desired.Object, "spec.triggers") {
		fields, _ := trigger.(map[string]any)
		if fields["type"] != "ImageChange" {
			continue
		}
		selectors = append(selectors, byPointer("/spec/triggers/"+strconv.Itoa(i)+"/imageChangeParams/lastTriggeredImage"))
		for _, name := range list(fields, "imageChangeParams.containerNames") {
			name, _ := name.(string)
			selectors = append(selectors, imageOf("spec.template.spec.containers", name, ""), imageOf("spec.template.spec.initContainers", name, ""))
		}
	}
	return selectors
}

// onlyAddedTags reports whether two states of an ImageStream differ in nothing but the tags that hooks and commands
// added. Those outlive an apply, so they are no drift unless desired names them.
func onlyAddedTags(states Result, desired *unstructured.Unstructured) bool {
	var added []struct{ Name string }
	if text := apply.Annotation(states.Live, "flotilla.dev/added-tags"); text == "" || json.Unmarshal([]byte(text), &added) != nil {
		return false
	}
	nameOf := func(tag any) string {
		fields, _ := tag.(map[string]any)
		name, _ := fields["name"].(string)
		return name
	}
	ignored := map[string]bool{}
	for _, tag := range added {
		ignored[tag.Name] = true
	}
	for _, tag := range list(desired.Object, "spec.tags") {
		delete(ignored, nameOf(tag))
	}
	rest := func(stream map[string]any) map[string]any {
		out, spec := maps.Clone(stream), without(stream["spec"], "tags")
		if tags := slices.DeleteFunc(slices.Clone(list(stream, "spec.tags")), func(tag any) bool { return ignored[nameOf(tag)] }); len(tags) > 0 {
			spec["tags"] = tags
		}
		assign(out, "spec", spec)
		return out
	}
	return reflect.DeepEqual(rest(states.Live.Object), rest(states.Predicted.Object))
}

func imageOf(containers, name, index string) selector {
	return func(obj map[string]any) ([][]any, error) {
		i, err := strconv.Atoi(index)
		if err != nil {
			i = slices.IndexFunc(list(obj, containers), func(container any) bool {
				fields, _ := container.(map[string]any)
				return fields["name"] == name
			})
		}
		if i < 0 {
			return nil, nil
		}
		var place []any
		for field := range strings.SplitSeq(containers, ".") {
			place = append(place, field)
		}
		return [][]any{append(place, i, "image")}, nil
	}
}

func list(obj map[string]any, dotted string) []any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj, strings.Split(dotted, ".")...)
	items, _ := value.([]any)
	return items
}
