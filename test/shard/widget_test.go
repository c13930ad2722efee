// Package shard_test tests the library on a real API server, with a kind of its own
// and replicas in one process, whose requests and reconciles a test can hold up.
package shard_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

var bed testbed.Bed

func TestMain(m *testing.M) {
	bed.Main(m, testbed.Options{
		Level: testbed.APIOnly, NoCRDs: true, Audit: true,
		Manifests: []string{crd("Widget")}, Schemes: []func(*runtime.Scheme) error{addToScheme},
	})
}

var group = schema.GroupVersion{Group: "test.flotilla.dev", Version: "v1"}

// crd has no schema, so that a test can store an object that does not decode.
func crd(kind string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]ss.test.flotilla.dev}
spec:
  group: test.flotilla.dev
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]ss}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, kind, strings.ToLower(kind))
}

func addToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(group, &Widget{}, &WidgetList{}, &Gadget{})
	metav1.AddToGroupVersion(scheme, group)
	return nil
}

type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Want              int `json:"want"`
	Have              int `json:"have"`
}

func (w *Widget) DeepCopyObject() runtime.Object {
	copied := *w
	copied.ObjectMeta = *w.DeepCopy()
	return &copied
}

type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Widget `json:"items"`
}

func (l *WidgetList) DeepCopyObject() runtime.Object {
	copied := *l
	copied.Items = slices.Clone(l.Items)
	return &copied
}

// A Gadget is a kind whose CRD is not installed at first.
type Gadget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

func (g *Gadget) DeepCopyObject() runtime.Object { return &Gadget{g.TypeMeta, *g.DeepCopy()} }
