package shard

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/informer"
	"github.com/flotilla-dev/flotilla/shard/internal/queue"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// CacheOptions narrows what is cached of a kind.
type CacheOptions struct {
	// Selector is a label selector. For children it should name a label that only they
	// carry, or every replica learns of all unrelated objects of the kind.
	Selector string
	// Namespaces replaces the fleet's watched namespaces for this kind, or for children those of their controller.
	Namespaces []string
	// Trim removes what is never read, before an object is cached. Do not update from a trimmed object: patch.
	Trim func(client.Object)

	// inherited says that Namespaces are the roots', in which tenants write.
	inherited bool
}

// A kind is the cache of a sharded kind, which all controllers that use the kind have in common.
type kind struct {
	fleet    *Fleet
	gvk      schema.GroupVersionKind
	empty    client.Object
	opts     CacheOptions
	selector labels.Selector
	// keep is set for a kind that is scanned rather than labelled.
	keep func(client.Object) bool
	// asRoot and asChild are the controllers to wake.
	asRoot, asChild []*runner

	// verified holds the UIDs of the roots whose children of this kind are all known, by key.
	verified sync.Map

	// These are set by start.
	started atomic.Bool
	live    *informer.JSON
	// sliced holds the objects of this replica's slots.
	sliced *informer.Cache
	// strays holds the metadata of objects with no valid slot label, whatever their slot.
	strays      *informer.Cache
	corrections *queue.Queue
	labellings  *cache.Expiring
	// confirming holds, for each key that is being confirmed, a channel that is closed afterwards.
	confirming sync.Map
}

func (f *Fleet) kindFor(empty client.Object, opts CacheOptions) *kind {
	gvk, err := f.reader.GroupVersionKindFor(empty)
	f.mistake(fmt.Sprintf("%T", empty), err)
	selector, err := labels.Parse(opts.Selector)
	f.mistake("selector of "+gvk.Kind, err)
	for _, k := range f.kinds {
		if k.gvk == gvk && sameType(k.empty, empty) && k.keep == nil && k.opts.Trim == nil && opts.Trim == nil &&
			k.opts.Selector == opts.Selector && slices.Equal(k.opts.Namespaces, opts.Namespaces) && k.opts.inherited == opts.inherited {
			return k
		}
	}
	k := &kind{fleet: f, gvk: gvk, empty: empty, opts: opts, selector: selector, labellings: cache.NewExpiring()}
	f.kinds = append(f.kinds, k)
	return k
}

func (k *kind) start(served resource) (err error) {
	if k.started.Load() {
		return nil
	}
	f := k.fleet
	cfg := f.cacheConfig(k.gvk, served, k.selector)
	if cfg.Source, err = f.sourceFor(k.gvk, served, k.empty); err != nil {
		return err
	}
	if k.live, err = informer.NewJSON(f.config, f.http, served.GroupVersionResource, k.empty); err != nil {
		return err
	}
	cfg.Trim, cfg.Index, cfg.OnChange, cfg.OnList = k.opts.Trim, k.parentIndex, k.changed, k.listed
	k.corrections = queue.New("labels", 1, f.metrics.queues)
	k.strays = informer.New(k.strayConfig(served))
	if k.keep != nil {
		cfg.Place = func(object client.Object) (int, bool) { return Slot(object), k.keep(object) }
		// Only where a controller serves the kind is a wrong label corrected, so that the label can be trusted.
		if slices.ContainsFunc(f.kinds, func(other *kind) bool { return other.gvk == k.gvk && other.keep == nil && len(other.asRoot) > 0 }) {
			cfg.HintLabel = SlotLabel
		}
	} else {
		cfg.SlotLabel, cfg.KeepDeparted = SlotLabel, true
		f.background.run(k.strays.Run)
		f.onNewTerm(k.strays.Relist)
	}
	k.sliced = informer.New(cfg)
	f.slice(k.sliced, k.dropped)
	f.onWrite(k.gvk, k.wrote)
	f.background.run(k.sliced.Run)
	f.background.run(func(ctx context.Context) {
		context.AfterFunc(ctx, k.corrections.Stop)
		k.corrections.Work(k.correct)
	})
	k.started.Store(true)
	return nil
}

func (f *Fleet) cacheConfig(gvk schema.GroupVersionKind, served resource, selector labels.Selector) informer.Config {
	return informer.Config{
		Namespaces: served.namespaces, AcrossNamespaces: served.across, Selector: selector,
		OnEvent: f.metrics.events.WithLabelValues(gvk.Kind).Inc,
		Logger:  f.log.WithValues("kind", gvk.Kind),
	}
}

func (k *kind) strayConfig(served resource) informer.Config {
	unlabelled, _ := labels.ParseToRequirements(fmt.Sprintf("%s notin (%s)", SlotLabel, slots.Full()))
	cfg := k.fleet.cacheConfig(k.gvk, served, k.selector.Add(unlabelled...))
	cfg.Source, cfg.Index, cfg.OnChange = k.fleet.metadataOf(k.gvk), k.parentIndex, k.wake
	cfg.OnList = func(namespace string, _ slots.Set, _ []*informer.Entry) { k.listed(namespace, slots.Full(), nil) }
	cfg.Trim = func(object client.Object) {
		object.SetLabels(nil)
		object.SetAnnotations(map[string]string{RootAnnotation: object.GetAnnotations()[RootAnnotation]})
	}
	return cfg
}

// ready returns when the strays are known in the namespaces that the fleet cannot do without.
func (k *kind) ready(ctx context.Context, essential []string) error {
	if k.keep != nil {
		return nil
	}
	for _, namespace := range essential {
		if err := k.strays.WaitIn(ctx, namespace, 0); err != nil {
			return err
		}
	}
	return nil
}

// synced returns the slots that are known in a namespace. That includes the strays, so that no root is
// reconciled without its unlabelled children.
func (k *kind) synced(namespace string) slots.Set {
	if k.keep == nil && k.strays.SyncedIn(namespace).Empty() {
		return slots.Set{}
	}
	return k.sliced.SyncedIn(namespace)
}

// hasOwnNamespaces reports children that live apart from their roots.
func (k *kind) hasOwnNamespaces() bool { return len(k.opts.Namespaces) > 0 && !k.opts.inherited }

// sharedWithRoots returns the namespace if children of this kind are beside their roots, and else "", which stands for all.
func (k *kind) sharedWithRoots(namespace string) string {
	if k.hasOwnNamespaces() {
		return ""
	}
	return namespace
}

func (k *kind) wrote(object client.Object, known bool) {
	if known && sameType(object, k.empty) {
		k.sliced.Wrote(object)
	} else if key := client.ObjectKeyFromObject(object); !known || !k.hasSeen(key, informer.Version(object)) {
		k.sliced.Doubt(key)
	}
}

func (k *kind) hasSeen(key client.ObjectKey, version uint64) bool {
	entry := k.sliced.Get(key)
	return entry != nil && entry.Version >= version
}

func (k *kind) changed(before, after *informer.Entry) {
	if after != nil && k.needsUpkeep(after) {
		k.corrections.Add(after.Key())
	}
	k.wake(before, after)
}

func (k *kind) listed(namespace string, listed slots.Set, entries []*informer.Entry) {
	for _, entry := range entries {
		if k.needsUpkeep(entry) {
			k.corrections.Add(entry.Key())
		}
	}
	for _, r := range k.asRoot {
		r.noteList(namespace, listed)
	}
	for _, r := range k.asChild {
		r.noteList(k.sharedWithRoots(namespace), listed)
	}
}

// dropped has the workers forget the roots that have left with their slots.
func (k *kind) dropped(keys []client.ObjectKey) {
	for _, r := range k.asRoot {
		for _, key := range keys {
			r.unverify(key)
			r.queue.AddBulk(key)
		}
	}
}

func (k *kind) wake(before, after *informer.Entry) {
	for _, entry := range []*informer.Entry{before, after} {
		if entry == nil {
			continue
		}
		for _, r := range k.asRoot {
			r.wake(entry.Key())
		}
		p, ok := k.parentOf(entry.Object)
		for _, r := range k.asChild {
			if ok && (p.kind.Empty() || p.kind == r.root.gvk.GroupKind()) {
				r.wake(p.key)
			}
		}
	}
}

// A parent is the controlling owner of a child. For a child that has none, it is the
// root that the child's annotation names, with no kind.
type parent struct {
	kind schema.GroupKind
	key  client.ObjectKey
}

func (p parent) String() string { return p.kind.String() + "/" + p.key.String() }

func (k *kind) parentOf(object client.Object) (parent, bool) {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		namespace, name, ok := strings.Cut(object.GetAnnotations()[RootAnnotation], "/")
		// Anyone can write the annotation, so it crosses namespaces only from those that the controller has named as its own.
		trusted := k.hasOwnNamespaces() || namespace == object.GetNamespace() || namespace == "" || object.GetNamespace() == ""
		return parent{key: client.ObjectKey{Namespace: namespace, Name: name}}, ok && trusted
	}
	p := parent{schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), client.ObjectKey{Namespace: object.GetNamespace(), Name: owner.Name}}
	for _, r := range k.asChild {
		if r.root.gvk.GroupKind() == p.kind && r.clusterScoped.Load() {
			p.key.Namespace = ""
		}
	}
	return p, slices.Contains(k.fleet.parents[k.gvk.GroupKind()], p.kind)
}

func (k *kind) parentIndex(object client.Object) string {
	if p, ok := k.parentOf(object); ok {
		return p.String()
	}
	return ""
}

// awaitsParent reports an object whose slot only its owner knows.
func (k *kind) awaitsParent(object client.Object) bool {
	p, ok := k.parentOf(object)
	return ok && !p.kind.Empty() && object.GetAnnotations()[RootAnnotation] == ""
}

func (k *kind) selects(object client.Object) bool {
	return k.selector.Matches(labels.Set(object.GetLabels())) && (k.keep == nil || k.keep(object))
}
