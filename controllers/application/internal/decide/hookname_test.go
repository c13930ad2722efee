package decide

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"
)

func TestGeneratedNamesAreValidAndApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind, prefix := rapid.SampledFrom([]string{"Job", "CronJob"}).Draw(t, "kind"), rapid.StringMatching(`[a-z][a-z0-9-]{0,9}[a-z-]{20,70}`).Draw(t, "prefix")
		suffix := rapid.SampledFrom([]string{"1a2b3c4-PostSync-1798690000", "sha256:-Sync-1798690000-12", "PreDelete-1798690000"}).Draw(t, "suffix")
		name := generatedName(kind, prefix+"a-", suffix)
		if problems := validation.IsDNS1123Label(name); len(problems) > 0 || kind == "CronJob" && len(name) > 52 {
			t.Fatalf("%s: %v", name, problems)
		}
		if name == generatedName(kind, prefix+"b-", suffix) {
			t.Fatalf("two prefixes give %s", name)
		}
	})
}
