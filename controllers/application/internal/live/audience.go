package live

import (
	"cmp"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/argocd"
)

// audience finds the Applications that a change concerns. It is called under a mirror's lock, so no
// view or mirror is locked while its own lock is held.
type audience struct {
	mu     sync.Mutex
	bySlot map[string]map[*View]listener
}

type listener struct {
	instance string
	tracking argocd.Tracking
}

// concerns is true of an object with no mark, such as a CRD, for all the Applications of its slot.
func (l listener) concerns(obj *unstructured.Unstructured) bool {
	return cmp.Or(l.tracking.Owner(obj), l.instance) == l.instance
}

func (a *audience) join(v *View, l listener) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.bySlot == nil {
		a.bySlot = map[string]map[*View]listener{}
	}
	if a.bySlot[v.slot] == nil {
		a.bySlot[v.slot] = map[*View]listener{}
	}
	a.bySlot[v.slot][v] = l
}

func (a *audience) leave(v *View) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if delete(a.bySlot[v.slot], v); len(a.bySlot[v.slot]) == 0 {
		delete(a.bySlot, v.slot)
	}
}

func (a *audience) changed(before, after *unstructured.Unstructured) {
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

func (a *audience) wakeAll() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, views := range a.bySlot {
		for v := range views {
			v.wake()
		}
	}
}
