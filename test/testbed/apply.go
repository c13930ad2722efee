package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Decode splits YAML or JSON documents into objects, skipping empty ones.
func Decode(text string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var obj *unstructured.Unstructured
		switch err := decoder.Decode(&obj); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case obj != nil:
			objects = append(objects, obj)
		}
	}
}

// ApplyYAML applies documents on the server, as `kubectl apply --server-side -n namespace`
// would, and waits until the CRDs among them are served.
func (c *Cluster) ApplyYAML(ctx context.Context, namespace, text string) error {
	objects, err := Decode(text)
	if err != nil {
		return err
	}
	for _, obj := range objects {
		if obj.GetNamespace() == "" {
			obj.SetNamespace(namespace) // The client and the server drop it from cluster-scoped objects.
		}
		err := c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner("testbed"), client.ForceOwnership)
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	for _, obj := range objects {
		if obj.GetKind() == "CustomResourceDefinition" {
			if err := Poll(ctx, func() error { return c.serves(ctx, obj) }); err != nil {
				return fmt.Errorf("waiting for CRD %s: %w", obj.GetName(), err)
			}
		}
	}
	return nil
}

func (c *Cluster) serves(ctx context.Context, crd *unstructured.Unstructured) error {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	mapping, err := c.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
	if err != nil {
		return err
	}
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind + "List"))
	return c.Client.List(ctx, &list)
}
