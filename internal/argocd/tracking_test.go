package argocd

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

func role() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "rbac/v1", "kind": "ClusterRole", "metadata": map[string]any{"name": "system:a"}}}
}

func TestAMarkNamesItsOwnerAndACopyDoesNot(t *testing.T) {
	const id = "web:rbac/ClusterRole:prod/system:a"
	for method, want := range map[TrackingMethod]string{TrackByAnnotation: id + " ", TrackByLabel: " web", TrackByBoth: id + " web"} {
		scheme, obj := Tracking{Method: method, Label: "instance"}, role()
		err := scheme.Stamp(obj, "web", "prod")
		if got := obj.GetAnnotations()[v1alpha1.AnnotationTrackingID] + " " + obj.GetLabels()["instance"]; err != nil || got != want || scheme.Owner(obj) != "web" {
			t.Errorf("%s: marks %q, owner %q, error %v", method, got, scheme.Owner(obj), err)
		}
		obj.SetName("child")
		if obj.SetOwnerReferences([]metav1.OwnerReference{{Name: "parent"}}); scheme.Owner(obj) != "" {
			t.Errorf("%s: a copy has an owner", method)
		}
	}
}

func TestAnotherInstallationsObjectsAreNotOurs(t *testing.T) {
	ours, theirs, obj := Tracking{Method: TrackByAnnotation, InstallationID: "a"}, Tracking{Method: TrackByAnnotation, InstallationID: "b"}, role()
	if err := theirs.Stamp(obj, "web", "prod"); err != nil || ours.Owner(obj) != "" || theirs.Owner(obj) != "web" {
		t.Errorf("annotations %v, error %v", obj.GetAnnotations(), err)
	}
}

func TestLongNames(t *testing.T) {
	name, obj := strings.Repeat("a", 62)+"-b", role()
	if (Tracking{Method: TrackByLabel, Label: "instance"}).Stamp(obj, name, "") == nil {
		t.Error("a label was cut, and is all that tracks the object")
	}
	if err := (Tracking{Method: TrackByBoth, Label: "instance"}).Stamp(obj, name, ""); err != nil || obj.GetLabels()["instance"] != name[:62] {
		t.Errorf("labels %v, error %v", obj.GetLabels(), err)
	}
}

func TestEndpointsThatInheritTheLabelAreNotOurs(t *testing.T) {
	for _, c := range []struct{ manager, lastApplied, owner string }{
		{"kube-controller-manager", "", ""}, {FieldManager, "", "web"}, {"kubectl", "{}", "web"},
	} {
		obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Endpoints"}}
		obj.SetLabels(map[string]string{"instance": "web"})
		obj.SetAnnotations(map[string]string{"kubectl.kubernetes.io/last-applied-configuration": c.lastApplied})
		obj.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: c.manager}})
		if got := (Tracking{Method: TrackByLabel, Label: "instance"}).Owner(obj); got != c.owner {
			t.Errorf("%+v: owner %q", c, got)
		}
	}
}
