package v1alpha1_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"
)

func TestSchemasMatchArgoCD(t *testing.T) {
	for theirs, ours := range map[string]string{"application-crd": "applications", "appproject-crd": "appprojects"} {
		path := "../../../../shared/upstream/crds/" + theirs + ".yaml"
		if _, err := os.Stat(path); err != nil {
			t.Skipf("Argo CD's CRDs are not at hand: %v", err)
		}
		prose := cmpopts.IgnoreMapEntries(func(key string, value any) bool {
			_, text := value.(string)
			return key == "description" && text
		})
		if d := cmp.Diff(spec(t, path), spec(t, "../../crds/applications/argoproj.io_"+ours+".yaml"), prose); d != "" {
			t.Errorf("%s (-theirs +ours):\n%s", ours, d)
		}
	}
}

func spec(t *testing.T, path string) any {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var crd map[string]any
	if err := yaml.Unmarshal(data, &crd); err != nil {
		t.Fatal(err)
	}
	return crd["spec"]
}
