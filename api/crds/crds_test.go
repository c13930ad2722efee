package crds

import (
	"bytes"
	"testing"

	"sigs.k8s.io/yaml"
)

// kubectl apply stores a copy of each object in an annotation, and annotations are limited to 256 KiB.
func TestEveryCRDFitsClientSideApply(t *testing.T) {
	documents := bytes.Split(YAML(), []byte("---\n"))[1:]
	if len(documents) < 5 {
		t.Fatalf("got %d CRDs", len(documents))
	}
	for i, document := range documents {
		data, err := yaml.YAMLToJSON(document)
		if err != nil || len(data) > 250<<10 {
			t.Errorf("CRD %d: %d bytes, error %v", i, len(data), err)
		}
	}
}

func TestFamily(t *testing.T) {
	data, err := Family("rollouts")
	if n := bytes.Count(data, []byte("kind: CustomResourceDefinition\n")); err != nil || n != 5 {
		t.Errorf("rollouts: %d CRDs, error %v", n, err)
	}
	if _, err := Family("*"); err == nil {
		t.Error("an unknown family was accepted")
	}
}
