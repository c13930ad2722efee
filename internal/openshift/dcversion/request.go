package dcversion

import (
	"strconv"
	"strings"
)

// RequestID returns a value for dcv1.AnnotationDeploy that says which version was the latest when it was made.
func RequestID(name string, latest int64) string { return name + "@" + strconv.FormatInt(latest, 10) }

// Outdated reports a request for a version before the oldest one in the history, which can no longer show that it was served.
func Outdated(id string, oldest int64) bool {
	_, suffix, _ := strings.Cut(id, "@")
	latest, err := strconv.ParseInt(suffix, 10, 64)
	return err == nil && latest < oldest-1
}
