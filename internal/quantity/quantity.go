// Package quantity keeps quantities such as "1e-999999999" from Kubernetes' parser, which would work out every digit.
// A CRD that leaves a pod template open stores them, and decoding one would take hours.
package quantity

import (
	"encoding/json"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// huge matches an exponent of 1,000 or more.
var huge = regexp.MustCompile(`^[\s\pZ\x85]*[+-]?[\d.]*[eE][+-]?0*[1-9]\d{3,}[\s\pZ\x85]*$`)

// Parse is resource.ParseQuantity, but refuses a huge exponent.
func Parse(text string) (resource.Quantity, error) {
	if huge.MatchString(text) {
		return resource.Quantity{}, resource.ErrSuffix
	}
	return resource.ParseQuantity(text)
}

// Defuse makes the huge quantities in decoded JSON malformed, so that they are refused as such. It reports whether there were any.
// It goes by the fields' names, since a commit's or a template's hash can look the same.
func Defuse(tree any) bool { return defuse(tree, false) }

func defuse(node any, holdsQuantities bool) (found bool) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			found = defuse(item, false) || found
		}
	case map[string]any:
		for key, value := range node {
			if text, ok := value.(string); ok && (holdsQuantities || key == "sizeLimit" || key == "divisor") && huge.MatchString(text) {
				node[key], found = text+" (out of range)", true
			}
			found = defuse(value, key == "limits" || key == "requests" || key == "overhead" || key == "hard" || key == "capacity") || found
		}
	}
	return found
}

// DefuseJSON is Defuse for JSON as an encoder writes it. It returns data itself if there is nothing to change.
func DefuseJSON(data []byte) []byte {
	var tree any
	if !mayHoldHuge(data) || utiljson.Unmarshal(data, &tree) != nil || !Defuse(tree) {
		return data
	}
	defused, _ := json.Marshal(tree) // It was decoded from JSON.
	return defused
}

// mayHoldHuge is much faster than a regular expression, and every watch event passes it.
func mayHoldHuge(data []byte) bool {
	for i := 1; i < len(data)-1; i++ {
		if data[i]|' ' != 'e' || !isDigit(data[i-1]) && data[i-1] != '.' {
			continue
		}
		start := i + 1
		if data[start] == '-' || data[start] == '+' {
			start++
		}
		end := start
		for end < len(data) && isDigit(data[end]) {
			end++
		}
		// In a UID or a digest, more of it nearly always follows.
		if end-start >= 4 && end < len(data) && data[end] != '-' && (data[end] < 'a' || data[end] > 'f') {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
