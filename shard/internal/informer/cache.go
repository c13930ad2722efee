package informer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

type key = types.NamespacedName

// ErrNotHeld means that a cache was asked about a slot that it does not follow.
var ErrNotHeld = errors.New("the slot is not held by this replica")

// Config describes a Cache. Its functions run under the cache's lock, and must not call back into it.
type Config struct {
	Source Source
	// Namespaces is empty for all.
	Namespaces []string
	// AcrossNamespaces has one watch of the whole cluster serve all of Namespaces.
	AcrossNamespaces bool
	Selector         labels.Selector
	// SlotLabel holds each object's slot, and the server filters by it. Without it, Place
	// gives the slot, or false to leave the object out. Without either, all is in slot 0.
	SlotLabel string
	Place     func(client.Object) (int, bool)
	// HintLabel goes with Place. It holds the slot of those objects that have it, and the server leaves out other slots'.
	HintLabel string
	// KeepDeparted keeps an object that has left the watch as doubted, since it may still exist.
	KeepDeparted bool
	// KeepManagedFields keeps what is otherwise dropped as half of a typical object's size.
	KeepManagedFields bool
	// Trim removes what need not be kept.
	Trim func(client.Object)
	// Index returns the value under which Indexed finds the object, if any.
	Index func(client.Object) string

	// OnChange is told of watch events and of writes. An entry is nil where there is none.
	OnChange func(before, after *Entry)
	// OnList is told of the slots that a list has filled in a namespace, or with "" in all, and of their entries.
	OnList func(namespace string, listed slots.Set, entries []*Entry)
	// OnEvent counts watch events.
	OnEvent func()
	Logger  logr.Logger
}

// An Entry is a cached object. Neither it nor the object may be changed.
type Entry struct {
	Item
	Slot    int
	Version uint64
	// Doubted entries may be out of date, in a way that only a live read can settle.
	Doubted bool
	// serial orders entries by when they were stored.
	serial uint64
}

// Key returns the object's namespace and name.
func (e *Entry) Key() types.NamespacedName { return client.ObjectKeyFromObject(e.Object) }

// A Cache holds the newest known version of each object in its slots.
type Cache struct {
	cfg     Config
	streams map[string]*stream
	// only holds the namespaces that a watch across all is for.
	only sets.Set[string]
	// listing admits a few namespaces' lists at a time.
	listing chan struct{}

	mu      sync.RWMutex
	want    slots.Set
	serial  uint64
	entries map[key]*Entry
	index   map[string]map[key]*Entry
	// progress is closed and replaced when a list ends or the slots change.
	progress chan struct{}
}

// New returns a cache of no slots, or of everything if the objects have no slots.
func New(cfg Config) *Cache {
	c := &Cache{
		cfg: cfg, streams: map[string]*stream{}, listing: make(chan struct{}, concurrentLists),
		entries: map[key]*Entry{}, index: map[string]map[key]*Entry{}, progress: make(chan struct{}),
	}
	if cfg.Selector == nil {
		c.cfg.Selector = labels.Everything()
	}
	if cfg.SlotLabel == "" && cfg.Place == nil {
		c.want.Add(0)
	}
	if cfg.AcrossNamespaces {
		c.only = sets.New(cfg.Namespaces...)
	}
	if len(cfg.Namespaces) == 0 || cfg.AcrossNamespaces {
		cfg.Namespaces = []string{""}
	}
	for _, namespace := range cfg.Namespaces {
		c.streams[namespace] = &stream{cache: c, namespace: namespace, stopList: func() {}, stopWatch: func() {}}
	}
	return c
}

// Run fills the cache and keeps it current until ctx ends.
func (c *Cache) Run(ctx context.Context) {
	var group sync.WaitGroup
	for _, s := range c.streams {
		group.Go(func() { s.repeat(ctx, s.list) })
		group.Go(func() { s.repeat(ctx, s.watch) })
	}
	group.Wait()
}

// SetSlots drops the slots that are not in want, and starts to list the new ones.
// It returns the keys of the objects dropped, which are not deletions.
func (c *Cache) SetSlots(want slots.Set) (dropped []types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for k, entry := range c.entries {
		if !want.Has(entry.Slot) {
			c.store(k, nil)
			dropped = append(dropped, k)
		}
	}
	lost := c.want.Minus(want)
	c.want = want
	for _, s := range c.streams {
		// A list must have begun after the grant, and a slot that leaves may come back. A gain stops
		// no list: a share arrives in as many grants as it had holders, and the server would finish each.
		if !lost.Empty() {
			s.stopList()
		}
		if synced := s.synced.Intersect(want); synced != s.synced {
			s.synced = synced
			s.stopWatch()
		}
	}
	c.advance()
	return dropped
}

// Get returns an entry, or nil.
func (c *Cache) Get(k types.NamespacedName) *Entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.entries[k]
}

// Indexed is Lookup for entries that should be in a slot. It fails rather than return too few, if that slot has been dropped.
func (c *Cache) Indexed(slot int, value string) ([]*Entry, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if !c.want.Has(slot) {
		return nil, ErrNotHeld
	}
	return slices.Collect(maps.Values(c.index[value])), nil
}

// Lookup returns whatever is cached under an index value, in no order.
func (c *Cache) Lookup(value string) []*Entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Collect(maps.Values(c.index[value]))
}

// All returns every entry, in no order.
func (c *Cache) All() []*Entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Collect(maps.Values(c.entries))
}

// Len returns the number of entries.
func (c *Cache) Len() int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return len(c.entries)
}

// Wrote takes in the server's reply to a write, so that the next read sees it whatever the
// watch's delay. Versions decide, so an older reply never replaces what the watch has brought.
func (c *Cache) Wrote(object client.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := cmp.Or(c.streams[object.GetNamespace()], c.streams[""]); s != nil && Version(object) > s.cursor {
		copied, _ := object.DeepCopyObject().(client.Object)
		s.apply(Item{Object: copied}, false)
	}
}

// Doubt marks an entry after a change whose result is not known.
func (c *Cache) Doubt(k types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.entries[k]; entry != nil {
		c.change(k, doubted(entry, entry.Version))
	}
}

// Settle replaces an entry, or its absence, with the result of a live read; a nil Object
// removes it. It does nothing if the entry has changed meanwhile, as the change may be newer.
func (c *Cache) Settle(k types.NamespacedName, before *Entry, live Item, slot int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.entries[k] != before:
	case live.Object == nil || !c.want.Has(slot):
		c.change(k, nil)
	default:
		c.change(k, c.newEntry(live, slot))
	}
}

// Version returns an object's resourceVersion, which orders changes within a kind.
func Version(object client.Object) uint64 { return parseVersion(object.GetResourceVersion()) }

func parseVersion(text string) uint64 {
	version, _ := strconv.ParseUint(text, 10, 64)
	return version
}

// place returns an object's slot, and whether the object passes the filters.
func (c *Cache) place(object client.Object) (slot int, ok bool) {
	switch {
	case !c.cfg.Selector.Matches(labels.Set(object.GetLabels())), c.only != nil && !c.only.Has(object.GetNamespace()):
		return 0, false
	case c.cfg.SlotLabel != "":
		return slots.Parse(object.GetLabels()[c.cfg.SlotLabel])
	case c.cfg.Place != nil:
		return c.cfg.Place(object)
	}
	return 0, true
}

func (c *Cache) newEntry(item Item, slot int) *Entry {
	if !c.cfg.KeepManagedFields {
		item.Object.SetManagedFields(nil)
	}
	if c.cfg.Trim != nil && item.Err == nil {
		c.cfg.Trim(item.Object)
	}
	return &Entry{Item: item, Slot: slot, Version: Version(item.Object)}
}

func doubted(entry *Entry, version uint64) *Entry {
	return &Entry{Item: entry.Item, Slot: entry.Slot, Version: version, Doubted: true}
}

// depart handles an object that no longer passes the filters, or no longer exists.
func (c *Cache) depart(entry *Entry, version uint64) {
	if c.cfg.KeepDeparted {
		c.change(entry.Key(), doubted(entry, version))
	} else {
		c.change(entry.Key(), nil)
	}
}

func (c *Cache) change(k key, after *Entry) {
	before := c.entries[k]
	c.store(k, after)
	if before != after && c.cfg.OnChange != nil {
		c.cfg.OnChange(before, after)
	}
}

func (c *Cache) store(k key, entry *Entry) {
	if value := c.indexOf(c.entries[k]); value != "" {
		if delete(c.index[value], k); len(c.index[value]) == 0 {
			delete(c.index, value)
		}
	}
	if entry == nil {
		delete(c.entries, k)
		return
	}
	c.serial++
	c.entries[k], entry.serial = entry, c.serial
	if value := c.indexOf(entry); value != "" {
		if c.index[value] == nil {
			c.index[value] = map[key]*Entry{}
		}
		c.index[value][k] = entry
	}
}

func (c *Cache) indexOf(entry *Entry) string {
	if entry == nil || c.cfg.Index == nil {
		return ""
	}
	return c.cfg.Index(entry.Object)
}

func (c *Cache) advance() {
	close(c.progress)
	c.progress = make(chan struct{})
}
