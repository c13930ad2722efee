package shard

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// MirrorOptions describes a [Mirror]. Config, Kind, Resource and Label are required.
// Its functions must be quick, and must not call the Mirror.
type MirrorOptions struct {
	// Config is the cluster, as [Fleet.Gate] returned it.
	Config *rest.Config
	Kind   schema.GroupVersionKind
	// Resource is the kind's plural, such as "deployments".
	Resource string
	// Namespaces is empty for all.
	Namespaces []string
	// Label holds, on each object, the slot of the root that manages it. [SlotValue] gives its value.
	Label string
	// Trim removes what is never read, before an object is cached.
	Trim func(*unstructured.Unstructured)
	// Index returns the value under which [Mirror.Lookup] finds an object.
	Index func(*unstructured.Unstructured) string
	// OnChange is told of every change, and of every object listed. Either object may be nil.
	// Leaving the mirror does not prove that an object is gone: it may only have lost its label.
	OnChange func(before, after *unstructured.Unstructured)
	// OnBreak is called whenever a list has failed or a watch has broken off. The mirror then lists again.
	OnBreak func()
	// OnTrouble is called when the mirror begins to fail at following the cluster, and when it follows again.
	OnTrouble func()
}

// A Mirror caches the objects of one kind, on any cluster, that this replica's roots manage.
// The objects that it returns are its own, and must not be changed.
type Mirror struct {
	cache    *informer.Cache
	follower *follower
	stop     func()
}

// SlotValue returns a root's slot as a label's value.
func SlotValue(root client.Object) string { return strconv.Itoa(Slot(root)) }

// Mirror starts a mirror, which follows the replica's slots until it is stopped.
func (f *Fleet) Mirror(opts MirrorOptions) (*Mirror, error) {
	if opts.Config == nil || opts.Kind.Version == "" || opts.Kind.Kind == "" || opts.Resource == "" || opts.Label == "" {
		return nil, errors.New("a mirror needs a Config, a Kind with its version, a Resource and a Label")
	}
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(opts.Kind)
	httpClient, err := rest.HTTPClientFor(opts.Config)
	if err != nil {
		return nil, err
	}
	cfg := f.cacheConfig(opts.Kind, resource{namespaces: opts.Namespaces}, labels.Everything())
	source, err := informer.NewJSON(opts.Config, httpClient, opts.Kind.GroupVersion().WithResource(opts.Resource), empty)
	if err != nil {
		return nil, err
	}
	follower := &follower{source: source, onBreak: orNothing(opts.OnBreak), onTrouble: orNothing(opts.OnTrouble), streams: map[string]*following{}}
	cfg.Source, cfg.SlotLabel, cfg.KeepManagedFields = follower, opts.Label, true
	if opts.Trim != nil {
		cfg.Trim = func(object client.Object) { opts.Trim(loose(object)) }
	}
	if opts.Index != nil {
		cfg.Index = func(object client.Object) string { return opts.Index(loose(object)) }
	}
	if opts.OnChange != nil {
		cfg.OnChange = func(before, after *informer.Entry) { opts.OnChange(loose(objectOf(before)), loose(objectOf(after))) }
	}
	cache, stopped := informer.New(cfg), make(chan struct{})
	follower.cache = cache
	unslice := f.slice(cache, func([]client.ObjectKey) {})
	f.background.run(func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		go func() {
			defer cancel()
			select {
			case <-stopped:
			case <-ctx.Done():
			}
		}()
		cache.Run(ctx)
	})
	return &Mirror{cache, follower, sync.OnceFunc(func() {
		unslice()
		cache.SetSlots(slots.Set{})
		close(stopped)
	})}, nil
}

// Stop ends the mirror's watches and empties it.
func (m *Mirror) Stop() { m.stop() }

// Wait returns when the objects of a root's slot have been listed, or with the reason why they cannot be listed or watched.
// With a context that has ended it does not block, and returns the context's error if the list is under way.
func (m *Mirror) Wait(ctx context.Context, root client.Object) error { return m.WaitIn(ctx, "", root) }

// WaitIn is Wait for one namespace, which does not wait for any other.
func (m *Mirror) WaitIn(ctx context.Context, namespace string, root client.Object) error {
	err := m.cache.WaitIn(ctx, namespace, Slot(root))
	if err == nil || errors.Is(err, context.Canceled) {
		if failure := m.follower.failure(namespace); failure != nil {
			return fmt.Errorf("watching live objects: %w", withoutURL(failure))
		}
	}
	if err != nil {
		return fmt.Errorf("listing live objects: %w", withoutURL(err))
	}
	return nil
}

// Relist has Wait wait for a new list, which overrides whatever the mirror holds.
func (m *Mirror) Relist() { m.cache.Relist() }

// Get returns an object, or nil.
func (m *Mirror) Get(key client.ObjectKey) *unstructured.Unstructured {
	return loose(objectOf(m.cache.Get(key)))
}

// Lookup returns, in no order, the objects for which Index has returned a value. It fails if the root's slot has left.
func (m *Mirror) Lookup(root client.Object, value string) ([]*unstructured.Unstructured, error) {
	entries, err := m.cache.Indexed(Slot(root), value)
	objects := make([]*unstructured.Unstructured, len(entries))
	for i, entry := range entries {
		objects[i] = loose(entry.Object)
	}
	return objects, err
}

// Wrote takes in the server's reply to a write, so that the next read sees it.
func (m *Mirror) Wrote(object *unstructured.Unstructured) { m.cache.Wrote(object) }

// Len returns the number of objects cached.
func (m *Mirror) Len() int { return m.cache.Len() }

func loose(object client.Object) *unstructured.Unstructured {
	content, _ := object.(*unstructured.Unstructured)
	return content
}

func orNothing(call func()) func() {
	if call == nil {
		return func() {}
	}
	return call
}
