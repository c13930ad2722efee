package compare

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Images returns the images of a Pod or of a workload's pod template, sorted.
func Images(obj *unstructured.Unstructured) (images []string) {
	for _, podSpec := range [][]string{{"spec"}, {"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}} {
		for _, list := range []string{"initContainers", "containers"} {
			value, _, _ := unstructured.NestedFieldNoCopy(obj.Object, append(podSpec, list)...)
			containers, _ := value.([]any)
			for _, container := range containers {
				fields, _ := container.(map[string]any)
				if image, _ := fields["image"].(string); image != "" {
					images = append(images, image)
				}
			}
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}
