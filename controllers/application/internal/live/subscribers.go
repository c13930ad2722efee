package live

import (
	"cmp"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/argocd"
)

// subscribers finds the Applications that a change concerns. It is called under a mirror's lock, so no
// view or mirror is locked while its own lock is held.
type subscribers struct {
	mu     sync.Mutex
	bySlot map[string]map[*View]owner
}

// An owner is an Application as its tracking marks name it.
type owner struct {
	instance string
	tracking argocd.Tracking
}

// concerns is true of an object with no mark, such as a CRD, for all the Applications of its slot.
func (l owner) concerns(obj *unstructured.Unstructured) bool {
	return cmp.Or(l.tracking.Owner(obj), l.instance) == l.instance
}

func (a *subscribers) join(v *View, l owner) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.bySlot == nil {
		a.bySlot = map[string]map[*View]owner{}
	}
	if a.bySlot[v.slot] == nil {
		a.bySlot[v.slot] = map[*View]owner{}
	}
	a.bySlot[v.slot][v] = l
}

func (a *subscribers) leave(v *View) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if delete(a.bySlot[v.slot], v); len(a.bySlot[v.slot]) == 0 {
		delete(a.bySlot, v.slot)
	}
}

func (a *subscribers) changed(before, after *unstructured.Unstructured) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, obj := range []*unstructured.Unstructured{before, after} {
		if obj == nil {
			continue
		}
		for v, l := range a.bySlot[slotOf(obj)] {
			if l.concerns(obj) {
				v.changes.note(before, after)
				v.clusters.wake(v.key)
			}
		}
	}
}

func (a *subscribers) wakeAll() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, views := range a.bySlot {
		for v := range views {
			v.wake()
		}
	}
}
