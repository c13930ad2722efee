// Package slots maps objects to slots, and slots to members.
package slots

import (
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// Count is the number of slots. Like Of, it is a stored format and can never change.
const Count = 1024

// Of returns the slot of a root named "namespace/name".
func Of(root string) int { return int(xxhash.Sum64String(root) % Count) }

// Parse reads a slot label. It accepts only the spelling that a label selector would match.
func Parse(label string) (int, bool) {
	slot, err := strconv.Atoi(label)
	return slot, err == nil && slot < Count && (label == "0" || label[0] >= '1')
}
