package health

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestBuiltInRulesGiveArgoCDsStatuses(t *testing.T) {
	for _, kind := range []string{"argoproj.io/Rollout", "argoproj.io/AnalysisRun", "argoproj.io/Experiment", "apps.openshift.io/DeploymentConfig"} {
		checkCases(t, filepath.Join(customizations(t), kind), NewRules(nil, ""))
	}
}

func TestArgoCDsScripts(t *testing.T) {
	if scripts, _ := filepath.Glob(filepath.Join(customizations(t), "*/*/health.lua")); len(scripts) == 0 {
		t.Skip("FLOTILLA_ARGOCD_HEALTH has Argo CD's cases, but not its scripts")
	}
	checkCases(t, customizations(t), NewRules(nil, customizations(t)))
}

func customizations(t *testing.T) string {
	folder := os.Getenv("FLOTILLA_ARGOCD_HEALTH")
	if folder == "" {
		t.Skip("set FLOTILLA_ARGOCD_HEALTH to Argo CD's resource_customizations folder")
	}
	return folder
}

// checkCases runs every health_test.yaml under the folder. As in Argo CD, they test the rules themselves, apart from
// the override for objects that are being deleted.
func checkCases(t *testing.T, folder string, rules *Rules) {
	count := 0
	err := filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "health_test.yaml" {
			return err
		}
		var cases struct {
			Tests []struct {
				InputPath    string
				HealthStatus verdict
			}
		}
		readYAML(t, file, &cases)
		for _, c := range cases.Tests {
			obj, input := &unstructured.Unstructured{}, filepath.Join(filepath.Dir(file), c.InputPath)
			readYAML(t, input, &obj.Object)
			got, scripted := rules.judge(obj), rules.scripts.find(obj.GroupVersionKind().GroupKind()) != nil
			if got.Status != c.HealthStatus.Status || scripted && got != c.HealthStatus {
				t.Errorf("%s: got %v, want %v", input, got, c.HealthStatus)
			}
			count++
		}
		return nil
	})
	if err != nil || count == 0 {
		t.Fatalf("%d cases, %v", count, err)
	}
	t.Logf("%d cases", count)
}

func readYAML[T any](t *testing.T, file string, into *T) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err == nil {
		err = yaml.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(file, err)
	}
}
