package v1alpha1

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const upstreamCRDs = "../../../../shared/upstream/crds"

// A manifest must be accepted, pruned and defaulted alike under both sets of CRDs, or its hash would differ.
func TestSchemasMatchArgoRollouts(t *testing.T) {
	if _, err := os.Stat(upstreamCRDs); err != nil {
		t.Skipf("Argo Rollouts' CRDs are not in %s", upstreamCRDs)
	}
	for plural, file := range map[string]string{
		"rollouts": "rollout", "experiments": "experiment", "analysisruns": "analysis-run",
		"analysistemplates": "analysis-template", "clusteranalysistemplates": "cluster-analysis-template",
	} {
		ours := fieldsOf(t, "../../crds/rollouts/argoproj.io_"+plural+".yaml")
		theirs := fieldsOf(t, filepath.Join(upstreamCRDs, file+"-crd.yaml"))
		for path, want := range theirs {
			got, ok := ours[path]
			switch {
			case !ok && !below(path, ours):
				t.Errorf("%s: %s is missing", plural, path)
			case ok && !want.open && !got.open && (got.kind != want.kind || got.required && !want.required):
				t.Errorf("%s: %s is %+v, want %+v", plural, path, got, want)
			}
		}
		for path := range ours {
			// Kubernetes' own types have more fields in our newer libraries.
			embedded := strings.Contains(path, ".template.") || strings.Contains(path, ".job.")
			if _, ok := theirs[path]; !ok && !embedded {
				t.Errorf("%s: %s is ours alone", plural, path)
			}
		}
	}
}

type field struct {
	kind           string // type and default
	required, open bool
}

// below reports whether path lies inside a field that keeps unknown fields.
func below(path string, fields map[string]field) bool {
	for i := range path {
		if fields[path[:i]].open {
			return true
		}
	}
	return false
}

func fieldsOf(t *testing.T, file string) map[string]field {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(data, &crd); err != nil {
		t.Fatal(err)
	}
	fields := map[string]field{}
	var walk func(path string, s *apiextensionsv1.JSONSchemaProps, required bool)
	walk = func(path string, s *apiextensionsv1.JSONSchemaProps, required bool) {
		f := field{kind: s.Type, required: required, open: s.XPreserveUnknownFields != nil}
		if s.Default != nil {
			f.kind += fmt.Sprintf(" = %s", s.Default.Raw)
		}
		fields[path] = f
		for name, child := range s.Properties {
			walk(path+"."+name, &child, slices.Contains(s.Required, name))
		}
		if s.Items != nil {
			walk(path+"[]", s.Items.Schema, false)
		}
		if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
			walk(path+".*", s.AdditionalProperties.Schema, false)
		}
	}
	walk("", crd.Spec.Versions[0].Schema.OpenAPIV3Schema, false)
	return fields
}
