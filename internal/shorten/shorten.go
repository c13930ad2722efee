// Package shorten cuts text for a status or an Event.
package shorten

import "strings"

const mark = "..."

// To returns valid UTF-8 of at most limit bytes, which ends in three dots if it was cut.
func To(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit-len(mark)] + mark
	}
	return strings.ToValidUTF8(text, "")
}
