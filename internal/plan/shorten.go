package plan

import "strings"

const ellipsis = "..."

// Shorten cuts text for a status or an Event. It returns valid UTF-8 of at most limit bytes, which ends in three dots if it was cut.
func Shorten(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit-len(ellipsis)] + ellipsis
	}
	return strings.ToValidUTF8(text, "")
}
