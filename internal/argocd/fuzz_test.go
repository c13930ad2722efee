package argocd

import (
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

// FuzzMatch checks that a pattern that CheckGlobs refuses matches nothing, and that a rule that denies
// cannot pass CheckGlobs and then fail to compile.
func FuzzMatch(f *testing.F) {
	f.Add("https://*.example.com/{a,b}/[!x]?", "https://git.example.com/a/yz")
	f.Add("/^a+$/", "aa")
	f.Add("{a,}{", "a")
	f.Add("}*a{b", "a")
	f.Add("*a{}", "a")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		bounded.Run(t, func() {
			refusal := CheckGlobs(pattern)
			if MatchGlob(pattern, text, '/') && refusal != nil {
				t.Error("a malformed pattern matches")
			}
			if _, err := CompileGlob(pattern, '/'); err != nil && refusal == nil && !isLiteral(pattern) {
				t.Errorf("Check passes it: %v", err)
			}
			MatchNamespace([]string{pattern}, text)
		})
	})
}
