// Package wildcard matches the patterns of projects, settings and sources. A malformed pattern matches nothing.
package wildcard

import (
	"regexp"
	"slices"
	"strings"
)

// Match reports whether the glob matches all of text. A "*" stops at the separators, unless it stands alone.
func Match(pattern, text string, separators ...rune) bool {
	if pattern == "*" {
		return true
	}
	if isLiteral(pattern) {
		return pattern == text
	}
	compiled, err := Compile(pattern, separators...)
	return err == nil && compiled.MatchString(text)
}

func isLiteral(pattern string) bool { return !strings.ContainsAny(pattern, `*?[{\`) }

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
		if pattern == "*" || isLiteral(pattern) {
			continue
		}
		if _, err := Compile(pattern); err != nil {
			return err
		}
	}
	return nil
}
