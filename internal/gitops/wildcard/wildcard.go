// Package wildcard matches the patterns of projects and settings. A malformed pattern matches nothing.
package wildcard

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
)

var (
	literal     = regexp.MustCompile(`\\.|\[[^]]*]`)
	emptyBraces = regexp.MustCompile(`{,*(}|$)`)
)

// Match reports whether the glob matches all of text. A "*" stops at the separators, unless it stands alone.
func Match(pattern, text string, separators ...rune) bool {
	if pattern == "*" {
		return true
	}
	if !strings.ContainsAny(pattern, `*?[{\`) {
		return pattern == text
	}
	g, err := compile(pattern, separators...)
	return err == nil && g.Match(text)
}

// compile also refuses braces that are left open or hold nothing, on which the library's matcher can panic.
func compile(pattern string, separators ...rune) (glob.Glob, error) {
	syntax := literal.ReplaceAllString(pattern, "x")
	if strings.Count(syntax, "{") > strings.Count(syntax, "}") || emptyBraces.MatchString(syntax) {
		return nil, errors.New("a brace is not closed, or holds nothing")
	}
	return glob.Compile(pattern, separators...)
}

// Any reports whether one of the globs matches text.
func Any(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, text) })
}

// AnyNamespace is Any where a pattern may also be a /regular expression/.
func AnyNamespace(patterns []string, namespace string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if len(pattern) > 1 && pattern[0] == '/' && strings.HasSuffix(pattern, "/") {
			ok, err := regexp.MatchString(pattern[1:len(pattern)-1], namespace)
			return ok && err == nil
		}
		return Match(pattern, namespace)
	})
}

// Check names the first malformed glob. It matters most for rules that deny, which would otherwise fail open.
func Check(patterns ...string) error {
	for _, pattern := range patterns {
		if !strings.ContainsAny(pattern, `[{\`) {
			continue
		}
		if _, err := compile(pattern); err != nil {
			return fmt.Errorf("malformed pattern %q: %w", pattern, err)
		}
	}
	return nil
}
