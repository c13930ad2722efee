// Command relax loosens the pod templates in a folder of generated CRDs.
//
// A generated schema refuses what a Deployment accepts, such as `cpu: 0.5`, and fills in defaults inside volumes that
// would change a template's hash. The controllers validate these fields instead.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "relax:", err)
		os.Exit(1)
	}
}

func run(folders []string) error {
	for _, folder := range folders {
		files, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
		if err != nil {
			return err
		}
		for _, file := range files {
			if err := rewrite(file); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	return nil
}

func rewrite(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var crd struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			Name string `json:"name"`
		} `json:"metadata"`
		Spec apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
	}
	if err := yaml.Unmarshal(data, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		relax(version.Schema.OpenAPIV3Schema)
	}
	if data, err = yaml.Marshal(crd); err != nil {
		return err
	}
	return os.WriteFile(file, append([]byte("---\n"), data...), 0o644)
}

func relax(schema *apiextensionsv1.JSONSchemaProps) {
	open := apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}
	for name, field := range schema.Properties {
		switch name {
		case "limits", "requests":
			field = open
		case "volumes":
			field = apiextensionsv1.JSONSchemaProps{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &open}}
		case "selector":
			// Its rule is our own: a Rollout's selector is immutable.
		default:
			// Rules that come with Kubernetes' types are too costly for the API server inside a list.
			field.XValidations = nil
			relax(&field)
		}
		schema.Properties[name] = field
	}
	if schema.Items != nil {
		relax(schema.Items.Schema)
	}
}
