package compare

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// checkTakeover refuses to write generated values over those of a Secret that was hidden from the chart, as after
// an Application has been renamed.
func (s *Subject) checkTakeover(desired, live *unstructured.Unstructured) error {
	owner := s.Settings.Tracking.Owner(live)
	hidden := owner != s.Instance && (owner != "" || s.Settings.Impersonate)
	if !hidden || apply.KeyOf(live).GroupKind().String() != "Secret" || apply.Annotation(desired, v1alpha1.AnnotationGeneratedFor) == "" {
		return nil
	}
	wanted, _, _ := unstructured.NestedStringMap(desired.Object, "data")
	deployed, _, _ := unstructured.NestedStringMap(live.Object, "data")
	for key, value := range wanted {
		if old := deployed[key]; old != "" && old != value {
			return fmt.Errorf("it is not marked as %s's, so the chart has generated new values for it: "+
				"give it this Application's tracking mark to keep its values, or delete it to replace them", s.Instance)
		}
	}
	return nil
}
