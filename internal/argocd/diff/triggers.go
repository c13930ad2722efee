package diff

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// triggered selects what the ImageStream triggers of desired write.
func triggered(desired *unstructured.Unstructured) []selector {
	selectors := annotatedImages(desired)
	if key := apply.KeyOf(desired); key.Group != "apps.openshift.io" || key.Kind != "DeploymentConfig" {
		return selectors
	}
	for i, entry := range list(desired.Object, "spec.triggers") {
		fields, _ := entry.(map[string]any)
		if fields["type"] != "ImageChange" {
			continue
		}
		selectors = append(selectors, byPointer("/spec/triggers/"+strconv.Itoa(i)+"/imageChangeParams/lastTriggeredImage"))
		for _, name := range list(fields, "imageChangeParams.containerNames") {
			name, _ := name.(string)
			selectors = append(selectors, imageOf("containers", name), imageOf("initContainers", name))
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

// annotatedImages reads the annotation as the controller does. If that refuses it, it writes no image.
func annotatedImages(desired *unstructured.Unstructured) (selectors []selector) {
	text := apply.Annotation(desired, imagetag.AnnotationTriggers)
	if text == "" {
		return nil
	}
	podSpec := "spec.template.spec"
	switch desired.GetKind() {
	case "Pod":
		podSpec = "spec"
	case "CronJob":
		podSpec = "spec.jobTemplate.spec.template.spec"
	}
	triggers, _ := imagetag.ParseTriggers(text, desired.GetNamespace(), podSpec)
	for _, t := range triggers {
		selectors = append(selectors, func(obj map[string]any) ([][]any, error) {
			pointer, _ := t.Find(obj)
			return byPointer(pointer)(obj)
		})
	}
	return selectors
}

// imageOf selects the image of a container in one of the lists of a pod template.
func imageOf(containers, name string) selector {
	return func(obj map[string]any) ([][]any, error) {
		i := slices.IndexFunc(list(obj, "spec.template.spec."+containers), func(container any) bool {
			fields, _ := container.(map[string]any)
			return fields["name"] == name
		})
		if i < 0 {
			return nil, nil
		}
		return [][]any{{"spec", "template", "spec", containers, i, "image"}}, nil
	}
}

func list(obj map[string]any, dotted string) []any {
	value, _, _ := unstructured.NestedFieldNoCopy(obj, strings.Split(dotted, ".")...)
	items, _ := value.([]any)
	return items
}
