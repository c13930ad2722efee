package shard

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
)

// Track is the client's Get for an object that a root refers to. The object, or its absence,
// is kept for as long as some root's last reconcile has read it, and a change wakes those roots.
// To learn of changes, the replica streams the metadata of the whole kind from its first use on.
func (f *Fleet) Track(ctx context.Context, key client.ObjectKey, into client.Object) error {
	gvk, err := f.reader.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	t := f.tracker.of(gvk)
	if !t.dependants.add(ctx, key, anyChange) {
		return f.reader.Get(ctx, key, into)
	}
	if err := t.open(ctx, f, key.Namespace); err != nil {
		// The cause is left unwrapped: a kind that is not found is not an object that is not found.
		return fmt.Errorf("watching %s: %s", gvk.Kind, withRemedy(err).Error())
	}
	known := t.lookup(key)
	if known.err != nil {
		return known.err
	}
	if known.object != nil && sameType(known.object, into) {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(known.object.DeepCopyObject()).Elem())
		return nil
	}
	if err = f.reader.Get(ctx, key, into); err == nil {
		t.replace(key, known, remember(into))
	} else if apierrors.IsNotFound(err) {
		t.replace(key, known, &memory{err: err})
	}
	return err
}

// tracker holds the tracked objects of all kinds.
type tracker struct {
	mu    sync.Mutex
	kinds map[schema.GroupVersionKind]*tracked
}

func (t *tracker) of(gvk schema.GroupVersionKind) *tracked {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kinds == nil {
		t.kinds = map[schema.GroupVersionKind]*tracked{}
	}
	if t.kinds[gvk] == nil {
		t.kinds[gvk] = &tracked{gvk: gvk, feeds: map[string]bool{}, objects: map[client.ObjectKey]*memory{}}
		t.kinds[gvk].dependants.onUnused = t.kinds[gvk].forget
	}
	return t.kinds[gvk]
}

func (t *tracker) wrote(gvk schema.GroupVersionKind, object client.Object, known bool) {
	t.mu.Lock()
	kind := t.kinds[gvk]
	t.mu.Unlock()
	if kind != nil {
		kind.wrote(object, known)
	}
}

// tracked holds the objects of one kind that are in use.
type tracked struct {
	gvk        schema.GroupVersionKind
	dependants dependants

	opening sync.Mutex
	feeds   map[string]bool

	mu      sync.Mutex
	objects map[client.ObjectKey]*memory
}

// A memory is an object, or its NotFound error, or neither if it must be read again. It never changes.
type memory struct {
	object client.Object
	err    error
	// version is that of the newest change heard of.
	version uint64
}

func (m *memory) isMetadata() bool {
	_, is := m.object.(*metav1.PartialObjectMetadata)
	return is
}

func remember(object client.Object) *memory {
	copied, _ := object.DeepCopyObject().(client.Object)
	return &memory{object: copied, version: informer.Version(object)}
}

// open starts the feed that covers a namespace.
func (t *tracked) open(ctx context.Context, f *Fleet, namespace string) error {
	if len(f.opts.WatchNamespaces) == 0 {
		namespace = ""
	}
	t.opening.Lock()
	defer t.opening.Unlock()
	if t.feeds[namespace] {
		return nil
	}
	count := f.metrics.events.WithLabelValues(t.gvk.Kind)
	feed := &informer.Feed{
		Source: f.metadataOf(t.gvk), Namespace: namespace, OnGap: t.doubtAll,
		Logger: f.log.WithValues("kind", t.gvk.Kind),
		OnChange: func(object client.Object, deleted bool) {
			count.Inc()
			t.heard(object, deleted)
		},
	}
	if err := feed.Open(ctx); err != nil {
		return err
	}
	f.background.run(feed.Run)
	f.onNewTerm(feed.Reopen)
	t.feeds[namespace] = true
	return nil
}

func (t *tracked) lookup(key client.ObjectKey) *memory {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.objects[key] == nil {
		t.objects[key] = &memory{}
	}
	return t.objects[key]
}

// replace keeps the result of a read, unless a change was heard of while it was under way.
func (t *tracked) replace(key client.ObjectKey, before, after *memory) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.objects[key] == before {
		t.objects[key] = after
	}
}

func (t *tracked) heard(object client.Object, deleted bool) {
	version := informer.Version(object)
	t.change(client.ObjectKeyFromObject(object), func(known *memory) *memory {
		// Version zero is one that cannot be ordered, as from some aggregated APIs.
		if !deleted && version != 0 && version <= known.version {
			return known
		}
		if known.isMetadata() && !deleted {
			return remember(object) // the stream has brought all that was asked for
		}
		return &memory{version: version}
	})
}

func (t *tracked) wrote(object client.Object, resultKnown bool) {
	t.change(client.ObjectKeyFromObject(object), func(known *memory) *memory {
		switch {
		case !resultKnown:
			return &memory{version: known.version}
		case informer.Version(object) <= known.version:
			return known
		case known.isMetadata():
			metadata := meta.AsPartialObjectMetadata(object)
			metadata.SetGroupVersionKind(t.gvk)
			return remember(metadata)
		}
		return remember(object)
	})
}

func (t *tracked) doubtAll() {
	t.mu.Lock()
	keys := slices.Collect(maps.Keys(t.objects))
	t.mu.Unlock()
	for _, key := range keys {
		t.change(key, func(*memory) *memory { return &memory{} })
	}
}

// change updates what is known of an object that is in use, and wakes its readers if that is news.
func (t *tracked) change(key client.ObjectKey, update func(*memory) *memory) {
	t.mu.Lock()
	before := t.objects[key]
	after := before
	if before != nil {
		after = update(before)
		t.objects[key] = after
	}
	t.mu.Unlock()
	if after != before {
		t.dependants.wake(key, nil, nil)
	}
}

func (t *tracked) forget(key client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.objects, key)
}
