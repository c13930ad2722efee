package analysisrun

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func TestValidateExperiment(t *testing.T) {
	const pods = `selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}}`
	for spec, want := range map[string]string{
		`templates: [{name: a, PODS}], duration: 1m, analyses: [{name: a}]`: "<nil>",
		`templates: []`:       "spec.templates: Required",
		`templates: [{PODS}]`: "spec.templates[0].name",
		`templates: [{name: a, PODS}, {name: a, PODS}]`:                          `spec.templates[1].name: Invalid value: "a": is repeated`,
		`templates: [{name: a}]`:                                                 "spec.templates[0].selector: Required",
		`templates: [{name: a, selector: {}}]`:                                   "spec.templates[0].selector: Required",
		`templates: [{name: a, selector: {matchLabels: {a: b}}}]`:                "does not match the template's labels",
		`templates: [{name: a, replicas: -1, PODS}]`:                             "spec.templates[0].replicas",
		`templates: [{name: a, minReadySeconds: 601, PODS}]`:                     "spec.templates[0].minReadySeconds",
		`templates: [{name: a, PODS}], duration: "60"`:                           "spec.duration",
		`templates: [{name: a, PODS}], scaleDownDelaySeconds: -1`:                "spec.scaleDownDelaySeconds",
		`templates: [{name: a, PODS}], analyses: [{name: Big, templateName: t}]`: "spec.analyses[0].name",
	} {
		var experiment v1alpha1.Experiment
		if err := yaml.UnmarshalStrict([]byte("{metadata: {name: test}, spec: {"+strings.ReplaceAll(spec, "PODS", pods)+"}}"), &experiment); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(ValidateExperiment(&experiment)); !strings.Contains(got, want) {
			t.Errorf("%s: %s", spec, got)
		}
	}
}
