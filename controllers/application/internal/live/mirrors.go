package live

import (
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/apply"
	"github.com/flotilla-dev/flotilla/internal/gitops/tracking"
	"github.com/flotilla-dev/flotilla/shard"
)

// mirrors holds a cluster's caches, each for as long as a view uses it.
type mirrors struct {
	mu     sync.Mutex
	byKind map[schema.GroupVersionKind]*mirror
}

type mirror struct {
	*shard.Mirror
	users   int
	started time.Time
	events  atomic.Int64
}

func slotOf(obj *unstructured.Unstructured) string { return apply.Label(obj, v1alpha1.LabelAppSlot) }

func (c *cluster) subscribe(mapping *meta.RESTMapping) (*mirror, error) {
	c.mirrors.mu.Lock()
	defer c.mirrors.mu.Unlock()
	m := c.mirrors.byKind[mapping.GroupVersionKind]
	if m == nil {
		m = &mirror{started: time.Now()}
		opts := shard.MirrorOptions{
			Config: c.config, Kind: mapping.GroupVersionKind, Resource: mapping.Resource.Resource,
			Label: v1alpha1.LabelAppSlot, Index: slotOf,
			OnChange: func(before, after *unstructured.Unstructured) {
				m.events.Add(1)
				c.audience.changed(before, after)
			},
		}
		if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
			if opts.Namespaces = c.Namespaces(); len(opts.Namespaces) == 0 && c.home() {
				opts.Namespaces = c.fleet.WatchNamespaces()
			}
		}
		var err error
		if m.Mirror, err = c.fleet.Mirror(opts); err != nil {
			return nil, err
		}
		if c.mirrors.byKind == nil {
			c.mirrors.byKind = map[schema.GroupVersionKind]*mirror{}
		}
		c.mirrors.byKind[mapping.GroupVersionKind] = m
	}
	m.users++
	return m, nil
}

func (ms *mirrors) unsubscribe(kind schema.GroupVersionKind) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m := ms.byKind[kind]
	if m.users--; m.users == 0 {
		delete(ms.byKind, kind)
		m.Stop()
	}
}

func (ms *mirrors) find(kind schema.GroupVersionKind) *mirror {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	return ms.byKind[kind]
}

func (ms *mirrors) describe(stats *Stats) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	stats.Kinds, stats.Events = len(ms.byKind), map[[2]string]int64{}
	for kind, m := range ms.byKind {
		stats.Objects += m.Len()
		stats.Age = max(stats.Age, time.Since(m.started))
		stats.Events[[2]string{kind.Group, kind.Kind}] += m.events.Load()
	}
}

// audience finds the Applications that a change concerns. It is called under a mirror's lock, so nothing else
// is locked while its own is held.
type audience struct {
	wake func(client.ObjectKey)

	mu     sync.Mutex
	bySlot map[string]map[*View]listener
}

type listener struct {
	instance string
	tracking tracking.Scheme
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

// changed wakes an object's Application. One with no mark, such as a CRD, wakes all those of its slot.
func (a *audience) changed(states ...*unstructured.Unstructured) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, obj := range states {
		if obj == nil {
			continue
		}
		for v, l := range a.bySlot[slotOf(obj)] {
			if owner := l.tracking.Owner(obj); owner == "" || owner == l.instance {
				a.wake(v.key)
			}
		}
	}
}

func (a *audience) wakeAll() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, views := range a.bySlot {
		for v := range views {
			a.wake(v.key)
		}
	}
}
