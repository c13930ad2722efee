package inspect

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// maxTypos is below the distance to any real neighbour, such as ApplicationSet or ImageStreamTag.
const maxTypos = 2

// resembles reports whether a manifest's kind is one of ours, or a slip for it. Other projects share our groups and
// our kinds' names, so neither alone tells.
func resembles(written, own schema.GroupKind) bool {
	// OpenShift's kinds were once in the core group, and a manifest that was a Deployment's may have kept its group.
	if written.Group == "" || written.Group == "apps" {
		return written.Kind == own.Kind
	}
	return within(strings.ToLower(written.String()), strings.ToLower(own.String()), maxTypos)
}

// within reports whether so many insertions, deletions and replacements turn a into b.
func within(a, b string, edits int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= edits
	}
	return edits > 0 && (within(a[1:], b, edits-1) || within(a, b[1:], edits-1) || within(a[1:], b[1:], edits-1))
}
