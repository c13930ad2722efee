package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// FieldManager is the field manager of syncs. It is Argo CD's, so that objects can move between the two.
const FieldManager = "argocd-controller"

// TrackingMethod is where the mark goes.
type TrackingMethod string

// The tracking methods. Under TrackByBoth the label is only for other tools.
const (
	TrackByAnnotation TrackingMethod = "annotation"
	TrackByLabel      TrackingMethod = "label"
	TrackByBoth       TrackingMethod = "annotation+label"
)

// Check refuses an unknown method.
func (m TrackingMethod) Check() error {
	if m != TrackByAnnotation && m != TrackByLabel && m != TrackByBoth {
		return fmt.Errorf("application.resourceTrackingMethod: %q is none of annotation, label, annotation+label", m)
	}
	return nil
}

// Tracking is how one installation marks objects.
type Tracking struct {
	Method TrackingMethod
	// Label is the key of the instance label.
	Label          string
	InstallationID string
}

// Stamp marks obj as instance's. The id of a cluster-scoped object carries the destination's namespace.
// CustomResourceDefinitions stay unmarked, so that no Application ever prunes one.
func (s Tracking) Stamp(obj *unstructured.Unstructured, instance, namespace string) error {
	if _, crd := apply.Defines(obj); crd {
		return nil
	}
	if s.Method != TrackByLabel {
		key := apply.KeyOf(obj)
		id := fmt.Sprintf("%s:%s/%s:%s/%s", instance, key.Group, key.Kind, cmp.Or(key.Namespace, namespace), key.Name)
		apply.Annotate(obj, v1alpha1.AnnotationTrackingID, id)
		if s.InstallationID != "" {
			apply.Annotate(obj, v1alpha1.AnnotationInstallationID, s.InstallationID)
		}
	}
	if s.Method == TrackByAnnotation {
		return nil
	}
	if limit := validation.LabelValueMaxLength; len(instance) > limit {
		if s.Method == TrackByLabel {
			return fmt.Errorf("the name %q is too long for tracking by label: the limit is %d characters", instance, limit)
		}
		instance = strings.TrimRight(instance[:limit], "-_.")
	}
	apply.SetLabel(obj, s.Label, instance)
	return nil
}

// Owner returns the instance that tracks a live object, or "". Controllers copy marks from parents to
// children: an id that names some other object, or a label on an object with an owner, is such a copy.
func (s Tracking) Owner(obj *unstructured.Unstructured) string {
	if s.Method == TrackByLabel {
		if len(obj.GetOwnerReferences()) > 0 || followsService(obj) {
			return ""
		}
		return apply.Label(obj, s.Label)
	}
	if s.InstallationID != "" && apply.Annotation(obj, v1alpha1.AnnotationInstallationID) != s.InstallationID {
		return ""
	}
	parts := strings.SplitN(apply.Annotation(obj, v1alpha1.AnnotationTrackingID), ":", 3)
	if len(parts) < 3 {
		return ""
	}
	key := apply.KeyOf(obj)
	namespace, name, _ := strings.Cut(parts[2], "/")
	if parts[1] != key.Group+"/"+key.Kind || name != key.Name || (key.Namespace != "" && namespace != key.Namespace) {
		return ""
	}
	return parts[0]
}

// followsService reports Endpoints that no sync wrote. They have their Service's labels, and no owner.
func followsService(obj *unstructured.Unstructured) bool {
	return obj.GetKind() == "Endpoints" && obj.GetAPIVersion() == "v1" && !WrittenBySync(obj)
}

// WrittenBySync reports whether a sync may have written a live object.
func WrittenBySync(obj *unstructured.Unstructured) bool {
	return apply.Annotation(obj, corev1.LastAppliedConfigAnnotation) != "" ||
		slices.ContainsFunc(obj.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == FieldManager })
}

// Outdated reports whether live was marked as instance's by label, before the method became annotation.
// That is not drift: the next sync replaces the mark.
func (s Tracking) Outdated(live *unstructured.Unstructured, instance string) bool {
	return s.Method != TrackByLabel && apply.Label(live, s.Label) == instance &&
		apply.Annotation(live, v1alpha1.AnnotationTrackingID) == ""
}
