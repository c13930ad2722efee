package wildcard

import (
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/internal/testbed/bounded"
)

// FuzzMatch checks that a pattern that Check refuses matches nothing.
func FuzzMatch(f *testing.F) {
	f.Add("https://*.example.com/{a,b}/[!x]?", "https://git.example.com/a/yz")
	f.Add("/^a+$/", "aa")
	f.Add("{a,}{", "a")
	f.Add("*a{", "a")
	f.Add("*a{}", "a")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		bounded.Run(t, func() {
			if len(pattern) > 100 || strings.Count(pattern, "*") > 8 {
				t.Skip("only administrators write patterns")
			}
			if matches := Match(pattern, text, '/'); matches && Check(pattern) != nil {
				t.Error("a malformed pattern matches")
			}
			AnyNamespace([]string{pattern}, text)
		})
	})
}
