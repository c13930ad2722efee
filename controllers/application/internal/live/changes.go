package live

import (
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// maxChanges is the number of changed objects beyond which they are not told apart.
const maxChanges = 32

// A Change is an edit of a live object that still exists. Both states are read only.
type Change struct{ Before, After *unstructured.Unstructured }

// changes collects what has happened to an Application's objects between two of its comparisons.
type changes struct {
	mu    sync.Mutex
	edits map[apply.Key]Change
	// other says that something has happened that edits does not show.
	other bool
}

func (c *changes) note(before, after *unstructured.Unstructured) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.other || before == nil || after == nil || before.GetUID() != after.GetUID() || slotOf(before) != slotOf(after) || len(c.edits) == maxChanges {
		c.edits, c.other = nil, true
		return
	}
	if c.edits == nil {
		c.edits = map[apply.Key]Change{}
	}
	key := apply.KeyOf(after)
	if earlier, ok := c.edits[key]; ok {
		// Two versions of one kind may be mirrored, and each tells of the same edit.
		if earlier.After.GetAPIVersion() != after.GetAPIVersion() {
			c.edits, c.other = nil, true
			return
		}
		before = earlier.Before
	}
	c.edits[key] = Change{before, after}
}

// Invalidate says that the next comparison must look at every object.
func (v *View) Invalidate() { v.changes.note(nil, nil) }

// Changes returns the edits since it was last called, or nothing if they are not all that has happened.
func (v *View) Changes() (edits []Change) {
	c := &v.changes
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, edit := range c.edits {
		edits = append(edits, edit)
	}
	c.edits, c.other = nil, false
	return edits
}

// Size returns the memory that Unpack takes.
func (c Change) Size() int64 { return unpackedSize(c.Before) + unpackedSize(c.After) }

// Unpack returns the whole objects, if the cache has kept them.
func (c Change) Unpack() (_ Change, ok bool) {
	c.Before, c.After = unpack(c.Before), unpack(c.After)
	return c, c.Before != nil && c.After != nil
}
