package live

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/shard"
)

// A servedKind is a kind together with where it is served. A CRD that is made anew may change that.
type servedKind struct {
	schema.GroupVersionKind
	resource   string
	namespaced bool
}

func served(mapping *meta.RESTMapping) servedKind {
	return servedKind{mapping.GroupVersionKind, mapping.Resource.Resource, mapping.Scope.Name() == meta.RESTScopeNameNamespace}
}

// mirrors holds a cluster's caches, each for as long as a view uses it.
type mirrors struct {
	mu     sync.Mutex
	byKind map[servedKind]*mirror
}

// objectCache is a [shard.Mirror].
type objectCache interface {
	WaitIn(ctx context.Context, namespace string, root client.Object) error
	Get(client.ObjectKey) *unstructured.Unstructured
	Lookup(root client.Object, value string) ([]*unstructured.Unstructured, error)
	Wrote(*unstructured.Unstructured)
	Len() int
	Relist()
	Stop()
}

type mirror struct {
	objectCache
	kind servedKind
	// namespaces are watched one by one. Without any, the whole cluster is watched at once.
	namespaces []string
	views      map[*View]bool
	started    time.Time
	events     atomic.Int64
}

func slotOf(obj *unstructured.Unstructured) string { return apply.Label(obj, v1alpha1.LabelAppSlot) }

func (c *cluster) subscribe(v *View, kind servedKind) (*mirror, error) {
	c.mirrors.mu.Lock()
	defer c.mirrors.mu.Unlock()
	m := c.mirrors.byKind[kind]
	if m == nil {
		var err error
		if m, err = c.startMirror(kind); err != nil {
			return nil, err
		}
		c.mirrors.byKind[kind] = m
	}
	m.views[v] = true
	return m, nil
}

func (c *cluster) startMirror(kind servedKind) (m *mirror, err error) {
	m = &mirror{kind: kind, views: map[*View]bool{}, started: time.Now()}
	if kind.namespaced {
		m.namespaces = c.watchedNamespaces()
	}
	// Deleting a CRD ends its watches. So a kind stays as it is for just as long as a mirror follows it.
	remap := func() { c.mapper.expire(kind.GroupVersion()) }
	remap()
	m.objectCache, err = c.newCache(shard.MirrorOptions{
		Config: c.config, Kind: kind.GroupVersionKind, Resource: kind.resource, Namespaces: m.namespaces,
		Label: v1alpha1.LabelAppSlot, Index: slotOf, Trim: c.packer.pack,
		OnChange: func(before, after *unstructured.Unstructured) {
			m.events.Add(1)
			c.subscribers.changed(before, after)
		},
		OnBreak: remap,
		OnTrouble: func() {
			remap()
			c.mirrors.wakeUsers(m)
		},
	})
	return m, err
}

func (ms *mirrors) unsubscribe(v *View, kind servedKind) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	m := ms.byKind[kind]
	if delete(m.views, v); len(m.views) == 0 {
		delete(ms.byKind, kind)
		m.Stop()
	}
}

func (ms *mirrors) find(kind servedKind) *mirror {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	return ms.byKind[kind]
}

func (ms *mirrors) wakeUsers(m *mirror) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for v := range m.views {
		v.wake()
	}
}

func (ms *mirrors) relist() {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, m := range ms.byKind {
		m.Relist()
	}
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
