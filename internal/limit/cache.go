package limit

import (
	"container/list"
	"sync"
)

// Cache drops the least recently used values once their costs exceed its budget. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu           sync.Mutex
	budget, cost int64
	entries      map[K]*list.Element
	order        list.List // of entry, most recent first
}

type entry[K comparable, V any] struct {
	key   K
	value V
	cost  int64
}

// NewCache returns an empty cache.
func NewCache[K comparable, V any](budget int64) *Cache[K, V] {
	return &Cache[K, V]{budget: budget, entries: map[K]*list.Element{}}
}

// Get returns a value and marks it as used.
func (c *Cache[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.entries[key]
	if !ok {
		return value, false
	}
	c.order.MoveToFront(element)
	return element.Value.(entry[K, V]).value, true
}

// Put adds or replaces a value. One that exceeds the budget by itself is not kept, and displaces no other.
func (c *Cache[K, V]) Put(key K, value V, cost int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element, ok := c.entries[key]; ok {
		c.remove(element)
	}
	if cost > c.budget {
		return
	}
	c.entries[key] = c.order.PushFront(entry[K, V]{key, value, cost})
	for c.cost += cost; c.cost > c.budget; {
		c.remove(c.order.Back())
	}
}

// Values returns what the cache holds, and marks nothing as used.
func (c *Cache[K, V]) Values() []V {
	c.mu.Lock()
	defer c.mu.Unlock()
	values := make([]V, 0, len(c.entries))
	for _, element := range c.entries {
		values = append(values, element.Value.(entry[K, V]).value)
	}
	return values
}

func (c *Cache[K, V]) remove(element *list.Element) {
	removed := c.order.Remove(element).(entry[K, V])
	delete(c.entries, removed.key)
	c.cost -= removed.cost
}
