package argocd

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob/syntax/lexer"
)

// MatchGlob reports whether the glob matches all of text. A "*" stops at the separators, unless it stands alone.
// A malformed glob matches nothing.
func MatchGlob(pattern, text string, separators ...rune) bool {
	if pattern == "*" {
		return true
	}
	if isLiteral(pattern) {
		return pattern == text
	}
	compiled, err := CompileGlob(pattern, separators...)
	return err == nil && compiled.MatchString(text)
}

func isLiteral(pattern string) bool { return !strings.ContainsAny(pattern, `*?[{\`) }

// MatchAnyGlob reports whether one of the globs matches text.
func MatchAnyGlob(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return MatchGlob(pattern, text) })
}

// MatchNamespace is MatchAnyGlob where a pattern may also be a /regular expression/.
func MatchNamespace(patterns []string, namespace string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if len(pattern) > 1 && pattern[0] == '/' && strings.HasSuffix(pattern, "/") {
			ok, err := regexp.MatchString(pattern[1:len(pattern)-1], namespace)
			return ok && err == nil
		}
		return MatchGlob(pattern, namespace)
	})
}

// CheckGlobs names the first malformed glob. It matters most for rules that deny, which would otherwise fail open.
func CheckGlobs(patterns ...string) error {
	for _, pattern := range patterns {
		if pattern == "*" || isLiteral(pattern) {
			continue
		}
		if _, err := CompileGlob(pattern); err != nil {
			return err
		}
	}
	return nil
}

// maxPattern bounds the time of a match, which is the pattern's length times the text's.
const maxPattern = 16 << 10

// CompileGlob turns a glob into a regular expression for whole texts. A "*" and a "?" stop at the separators.
// Only the library's syntax is used: its matcher can panic, and takes exponential time.
func CompileGlob(pattern string, separators ...rune) (*regexp.Regexp, error) {
	expression, err := translate(pattern, separators)
	if err != nil {
		return nil, fmt.Errorf("malformed pattern %.200q: %w", pattern, err)
	}
	compiled, err := regexp.Compile(`(?s)^` + expression + `$`)
	if err != nil { // its message would quote the expression, which the user has never seen
		return nil, fmt.Errorf("malformed pattern %.200q: a range runs backwards, or braces are nested too deep", pattern)
	}
	return compiled, nil
}

func translate(pattern string, separators []rune) (string, error) {
	if len(pattern) > maxPattern {
		return "", fmt.Errorf("it is longer than %d KiB", maxPattern>>10)
	}
	if strings.ContainsRune(pattern, 0) { // which the lexer takes for the end
		return "", errors.New("it holds a NUL")
	}
	one := "."
	if len(separators) > 0 {
		one = "[^" + quote(string(separators)) + "]"
	}
	var expression strings.Builder
	tokens, braces, previous := lexer.NewLexer(pattern), 0, lexer.EOF
	for token := tokens.Next(); token.Type != lexer.EOF; previous, token = token.Type, tokens.Next() {
		piece := token.Raw
		switch token.Type {
		case lexer.Error:
			return "", errors.New(token.Raw)
		case lexer.Any:
			piece = one + "*"
		case lexer.Super:
			piece = ".*"
		case lexer.Single:
			piece = one
		case lexer.TermsOpen:
			piece, braces = "(?:", braces+1
		case lexer.Separator:
			piece = "|"
		case lexer.TermsClose:
			piece, braces = ")", braces-1
		case lexer.Not:
			piece = "^"
		case lexer.RangeOpen, lexer.RangeBetween:
		case lexer.RangeClose:
			if previous == lexer.RangeOpen || previous == lexer.Not {
				return "", errors.New("brackets hold nothing")
			}
		default:
			piece = quote(token.Raw)
		}
		expression.WriteString(piece)
	}
	if braces > 0 {
		return "", errors.New("a brace is not closed")
	}
	return expression.String(), nil
}

// quote makes text literal, between brackets too.
func quote(text string) string { return strings.ReplaceAll(regexp.QuoteMeta(text), "-", `\-`) }
