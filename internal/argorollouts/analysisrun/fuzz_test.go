package analysisrun

import (
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// FuzzExpand checks that a value arrives as it is, whatever it holds, and that any field path is safe to follow.
func FuzzExpand(f *testing.F) {
	f.Add("{{ args.a }} {{{", `"{{args.a}}\`)
	f.Add("metadata.labels['a.b'][0]", "")
	f.Add("spec.template.spec.containers[-1]", "x")
	ro := &v1alpha1.Rollout{}
	ro.Labels = map[string]string{"a.b": "c"}
	f.Fuzz(func(t *testing.T, text, value string) {
		values, value := Values{"args.a": strings.ToValidUTF8(value, "")}, strings.ToValidUTF8(value, "")
		_, _ = values.Expand(text)
		_, _ = fieldValue(ro, text)
		if got, err := values.ExpandMetric(v1alpha1.Metric{Name: "<{{args.a}}>"}, maxInserted); len(value) <= maxInserted && (err != nil || got.Name != "<"+value+">") {
			t.Errorf("got %q, %v", got.Name, err)
		}
	})
}
