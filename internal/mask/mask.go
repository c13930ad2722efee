// Package mask takes the values of Secrets out of text that others will read.
package mask

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Text stands in for a value.
const Text = "*****"

// Secrets is a set of values, empty at first.
type Secrets struct{ forms []string }

// Add notes a value in the forms that errors and echoing servers give it.
func (s *Secrets) Add(value string) {
	if value = strings.TrimSpace(value); value == "" {
		return
	}
	inJSON, _ := json.Marshal(value) // a string always encodes
	quoted := strconv.Quote(value)
	s.forms = append(s.forms, value, url.QueryEscape(value), url.PathEscape(value), (&url.URL{Path: value}).EscapedPath(),
		string(inJSON[1:len(inJSON)-1]), quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(value)))
	// The longest go first, so that no part of one is left because it starts with another.
	slices.SortFunc(s.forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// Mask replaces each value that text holds whole.
func (s *Secrets) Mask(text string) string {
	var pairs []string
	for _, form := range s.forms {
		pairs = append(pairs, form, Text)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
