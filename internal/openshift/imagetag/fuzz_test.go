package imagetag

import (
	"strings"
	"testing"
)

// FuzzParse checks that an annotation can name nothing but a container of its own pod spec.
func FuzzParseTriggers(f *testing.F) {
	f.Add(`[{"from":{"kind":"ImageStreamTag","name":"a:b"},"fieldPath":"spec.containers[?(@.name==\"web\")].image"}]`)
	f.Add(`[{"from":{"kind":"ImageStream","namespace":"x","name":"a"},"fieldPath":".spec.initContainers[0].image"}]`)
	containers := []any{map[string]any{"name": "web"}}
	workload := map[string]any{"spec": map[string]any{"containers": containers, "initContainers": containers}}
	f.Fuzz(func(t *testing.T, annotation string) {
		triggers, _ := ParseTriggers(annotation, "shop", "spec")
		for _, trigger := range triggers {
			if path, _ := trigger.Find(workload); path != "" && (!strings.HasPrefix(path, "/spec/") || !strings.HasSuffix(path, "ontainers/0/image")) {
				t.Errorf("it would write %s", path)
			}
		}
	})
}
