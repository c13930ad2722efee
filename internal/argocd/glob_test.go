package argocd

import (
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ pattern, yes, no string }{
		{"a.b/*", "a.b/c", "axb/c"},
		{"a/*", "a/\n", "a/b/c"},
		{"a/**", "a/b/c", "b/a/c"},
		{"a?c", "aéc", "a/c"},
		{"a*a", "aa", "a"},
		{"{a,b{c,d}}.yaml", "bd.yaml", "a"},
		{"{a,}*b{}", "b", "a"},
		{"[a-c]", "b", "-"},
		{"[!a-c]", "d", "b"},
		{"[^:a-]", "^", "b"},
		{`\*,|}`, "*,|}", "a,|}"},
	} {
		if !MatchGlob(c.pattern, c.yes, '/') || MatchGlob(c.pattern, c.no, '/') {
			t.Errorf("%q must match %q and not %q", c.pattern, c.yes, c.no)
		}
	}
}

func TestMalformedPatternsAreNamed(t *testing.T) {
	for pattern, want := range map[string]string{
		"}*a{b":                           "not closed",
		"[a":                              "end of input",
		"[]a[b]":                          "hold nothing",
		"[z-a]":                           "backwards",
		"*\x00":                           "NUL",
		strings.Repeat("*", maxPattern+1): "longer than 16 KiB",
	} {
		if err := CheckGlobs("fine*", pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", pattern, err, want)
		}
	}
}

func TestManyStarsAreMatchedWithinBounds(t *testing.T) {
	bounded.Run(t, func() {
		if MatchGlob(strings.Repeat("*a", 100)+"*b*", strings.Repeat("a", 1000)) {
			t.Error("it matches")
		}
	})
}
