package settings

import (
	"strings"
	"testing"
)

// FuzzParse checks that every refusal names the ConfigMap.
func FuzzParse(f *testing.F) {
	f.Add("resource.exclusions", "[{apiGroups: ['*'], kinds: [A], clusters: ['{']}]")
	f.Add("resource.customizations", "apps/Deployment: {ignoreDifferences: 'jsonPointers: [/a]'}")
	f.Add("resource.customizations.ignoreDifferences.apps_Deployment", "jqPathExpressions: [.a]")
	f.Add("timeout.reconciliation", "-1")
	f.Fuzz(func(t *testing.T, key, value string) {
		if settings, err := Parse(map[string]string{key: value}); (settings == nil) == (err == nil) || err != nil && !strings.Contains(err.Error(), ConfigMap) {
			t.Errorf("got %v, %v", settings, err)
		}
	})
}
