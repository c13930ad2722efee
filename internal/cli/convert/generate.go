package convert

import (
	"crypto/rand"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// maxRepeat is the longest run that one [...]{n} may ask for.
const maxRepeat = 255

var randomRun = regexp.MustCompile(`\[([^\[\]]+)\]\{(\d+)\}`)

// generate replaces each [characters]{n} of a parameter's expression by n random characters.
func generate(p parameter) (string, error) {
	if p.Generate != "expression" {
		return "", fmt.Errorf("generate must be \"expression\", not %q", p.Generate)
	}
	var failure error
	value := randomRun.ReplaceAllStringFunc(p.From, func(run string) string {
		match := randomRun.FindStringSubmatch(run)
		alphabet := alphabetOf(match[1])
		n, err := strconv.Atoi(match[2])
		if err != nil || n < 1 || n > maxRepeat || alphabet == "" {
			failure = fmt.Errorf("%s must be a set of characters and a length from 1 to %d", run, maxRepeat)
			return ""
		}
		out := make([]byte, n)
		for i := range out {
			pick, _ := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet)))) // the system's source does not fail
			out[i] = alphabet[pick.Int64()]
		}
		return string(out)
	})
	return value, failure
}

// alphabetOf returns the printable ASCII characters of a set, in which \a means letters and digits, and \A punctuation.
func alphabetOf(set string) string {
	class, err := regexp.Compile("[" + strings.NewReplacer(`\a`, "[:alnum:]", `\A`, "[:punct:]").Replace(set) + "]")
	if err != nil {
		return ""
	}
	var alphabet []byte
	for c := byte('!'); c <= '~'; c++ {
		if class.Match([]byte{c}) {
			alphabet = append(alphabet, c)
		}
	}
	return string(alphabet)
}
