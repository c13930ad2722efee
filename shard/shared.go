package shard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
)

// Shared reads a kind that every replica caches whole, from its first use on. A reconcile
// is woken by a change to what it has read, and by the arrival of what it did not find.
type Shared[T client.Object] struct {
	fleet      *Fleet
	gvk        schema.GroupVersionKind
	opts       CacheOptions
	selector   labels.Selector
	dependants dependants

	mu     sync.Mutex
	cache  *informer.Cache
	served resource
}

// Share declares a kind whose objects are few, and are used by many roots.
func Share[T client.Object](fleet *Fleet, opts CacheOptions) *Shared[T] {
	gvk, err := fleet.reader.GroupVersionKindFor(newObject[T]())
	fleet.mistake(fmt.Sprintf("%T", newObject[T]()), err)
	selector, err := labels.Parse(opts.Selector)
	fleet.mistake("selector of "+gvk.Kind, err)
	return &Shared[T]{fleet: fleet, gvk: gvk, opts: opts, selector: selector}
}

// Get returns a copy of an object, or a NotFound error.
func (s *Shared[T]) Get(ctx context.Context, key client.ObjectKey) (T, error) {
	return s.get(ctx, key, anyChange)
}

// Select is Get for a reconcile that uses only part of the object. A change wakes it only
// if differs, which must be quick and leave the objects alone, returns true.
func (s *Shared[T]) Select(ctx context.Context, key client.ObjectKey, differs func(before, after T) bool) (T, error) {
	return s.get(ctx, key, func(before, after client.Object) bool {
		was, existed := before.(T)
		is, exists := after.(T)
		return !existed || !exists || differs(was, is)
	})
}

func (s *Shared[T]) get(ctx context.Context, key client.ObjectKey, matters concern) (none T, _ error) {
	cache, err := s.synced(ctx, key.Namespace)
	if err != nil {
		return none, err
	}
	s.dependants.add(ctx, key, matters)
	entry := cache.Get(key)
	if entry == nil {
		return none, apierrors.NewNotFound(s.served.GroupResource(), key.Name)
	}
	return copyOf[T](entry)
}

// Each visits the objects whose names hash to this replica's slots, for metrics that the fleet should
// export once. The objects are the cache's own, and must not be changed. With an error, some namespaces are left out.
func (s *Shared[T]) Each(ctx context.Context, visit func(T)) error {
	cache, err := s.start()
	if err != nil || !s.fleet.holder.Fresh() {
		return err
	}
	err = cache.Wait(ctx, 0)
	held := s.fleet.holder.Held()
	for _, entry := range cache.All() {
		if object, ok := entry.Object.(T); ok && held.Has(Slot(object)) && !cache.SyncedIn(object.GetNamespace()).Empty() {
			visit(object)
		}
	}
	return err
}

// Peek returns the objects in a namespace, or with "" all, sorted by namespace and name.
// They are the cache's own, and must not be changed.
func (s *Shared[T]) Peek(ctx context.Context, namespace string) ([]T, error) {
	return s.PeekFor(ctx, namespace, func(T) bool { return true })
}

// PeekFor is Peek for a reconcile that uses only some of the objects. A change wakes it only if
// matters, which must be quick, returns true for the object as it was or as it is.
func (s *Shared[T]) PeekFor(ctx context.Context, namespace string, matters func(T) bool) ([]T, error) {
	cache, err := s.synced(ctx, namespace)
	if err != nil {
		return nil, err
	}
	s.dependants.add(ctx, client.ObjectKey{Namespace: namespace}, func(before, after client.Object) bool {
		was, existed := before.(T)
		is, exists := after.(T)
		return existed && matters(was) || exists && matters(is) || after != nil && !exists
	})
	entries := cache.Lookup(namespace)
	if namespace == "" {
		entries = cache.All()
	}
	slices.SortFunc(entries, byKey)
	objects := make([]T, len(entries))
	for i, entry := range entries {
		if entry.Err != nil {
			return nil, fmt.Errorf("cannot decode %s: %w", entry.Key(), entry.Err)
		}
		objects[i], _ = entry.Object.(T)
	}
	return objects, nil
}

func (s *Shared[T]) synced(ctx context.Context, namespace string) (*informer.Cache, error) {
	cache, err := s.start()
	if err == nil {
		err = cmp.Or(s.served.covers(namespace), cache.WaitIn(ctx, namespace, 0))
	}
	if err != nil {
		// The cause is left unwrapped: a kind that is not found is not an object that is not found.
		return nil, fmt.Errorf("reading %s: %s", s.gvk.Kind, withRemedy(err).Error())
	}
	return cache, nil
}

func (s *Shared[T]) start() (_ *informer.Cache, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cache != nil {
		return s.cache, nil
	}
	f, empty := s.fleet, newObject[T]()
	if s.served, err = f.resourceFor(s.gvk, s.opts.Namespaces); err != nil {
		return nil, err
	}
	cfg := f.cacheConfig(s.gvk, s.served, s.selector)
	if cfg.Source, err = f.sourceFor(s.gvk, s.served, empty); err != nil {
		return nil, err
	}
	cfg.Trim, cfg.Index, cfg.OnChange = s.opts.Trim, client.Object.GetNamespace, s.changed
	cache := informer.New(cfg)
	f.onWrite(s.gvk, func(object client.Object, known bool) {
		if known && sameType(object, empty) {
			cache.Wrote(object)
		}
	})
	f.background.run(cache.Run)
	f.onNewTerm(cache.Relist)
	s.cache = cache
	return cache, nil
}

func (s *Shared[T]) changed(before, after *informer.Entry) {
	key := cmp.Or(after, before).Key()
	for _, read := range []client.ObjectKey{key, {Namespace: key.Namespace}, {}} {
		s.dependants.wake(read, objectOf(before), objectOf(after))
	}
}

func objectOf(entry *informer.Entry) client.Object {
	if entry == nil {
		return nil
	}
	return entry.Object
}
