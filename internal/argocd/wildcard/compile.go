package wildcard

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/gobwas/glob/syntax/lexer"
)

// maxPattern bounds the time of a match, which is the pattern's length times the text's.
const maxPattern = 16 << 10

// Compile turns a glob into a regular expression for whole texts. A "*" and a "?" stop at the separators.
// Only the library's syntax is used: its matcher can panic, and takes exponential time.
func Compile(pattern string, separators ...rune) (*regexp.Regexp, error) {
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
