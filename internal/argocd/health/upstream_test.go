package health

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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

// checkCases tests the rules themselves, as Argo CD does, apart from the override for objects that are being deleted.
func checkCases(t *testing.T, folder string, rules *Rules) {
	for _, c := range readCases(t, folder) {
		got, scripted := rules.judge(c.obj), rules.scripts.find(c.obj.GroupVersionKind().GroupKind()) != nil
		if got.Status != c.want.Status || scripted && got != c.want {
			t.Errorf("%s: got %v, want %v", c.file, got, c.want)
		}
	}
}

func TestTheCatalogAgreesWithMostOfArgoCDsCases(t *testing.T) {
	cases := readCases(t, customizations(t))
	s := scoreOf(cases, NewRules(nil, ""), t.Logf)
	t.Logf("all rules: %+v", s)
	if s.right*100 < s.cases*80 || s.degradedAsHealthy*100 > s.degraded*5 {
		t.Error("at least 80% must be right, and at most 5% of the Degraded ones may count as Healthy")
	}

	general := NewRules(nil, "")
	text, _, _ := strings.Cut(catalogText, "\nrules:")
	general.catalog = newCatalog(text)
	t.Logf("the built-in rules and the general steps alone: %+v", scoreOf(cases, general, func(string, ...any) {}))
}

type score struct{ cases, right, wrongWithoutStatus, degraded, degradedAsHealthy, healthyAsWorse int }

// scoreOf does not take an object with no health for right, though it counts as Healthy where that is harmful.
func scoreOf(cases []upstreamCase, rules *Rules, logf func(string, ...any)) score {
	s := score{cases: len(cases)}
	for _, c := range cases {
		got := rules.judge(c.obj).Status
		passes := got == Healthy || got == ""
		switch status, _ := c.obj.Object["status"].(map[string]any); {
		case got == c.want.Status:
			s.right++
		case len(status) == 0:
			s.wrongWithoutStatus++
		default:
			logf("%s: got %q, want %s", c.file, got, c.want.Status)
		}
		switch {
		case c.want.Status == Degraded && passes:
			s.degradedAsHealthy++
			fallthrough
		case c.want.Status == Degraded:
			s.degraded++
		case c.want.Status == Healthy && !passes:
			s.healthyAsWorse++
		}
	}
	return s
}

type upstreamCase struct {
	file string
	obj  *unstructured.Unstructured
	want verdict
}

// readCases reads every health_test.yaml under the folder.
func readCases(t *testing.T, folder string) (cases []upstreamCase) {
	err := filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "health_test.yaml" {
			return err
		}
		var listed struct {
			Tests []struct {
				InputPath    string
				HealthStatus verdict
			}
		}
		readYAML(t, file, &listed)
		for _, c := range listed.Tests {
			obj, input := &unstructured.Unstructured{}, filepath.Join(filepath.Dir(file), c.InputPath)
			readYAML(t, input, &obj.Object)
			cases = append(cases, upstreamCase{strings.TrimPrefix(input, folder), obj, c.HealthStatus})
		}
		return nil
	})
	if err != nil || len(cases) == 0 {
		t.Fatalf("%d cases, %v", len(cases), err)
	}
	return cases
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
