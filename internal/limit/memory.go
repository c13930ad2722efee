// Package limit shares out what a replica has little of.
package limit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// recheck is how often waiting work looks at the heap, which shrinks without notice.
const recheck = 250 * time.Millisecond

// Other namespaces may overtake work that lacks room for overtakeFor, then none may for drainFor, and so on.
const overtakeFor, drainFor = 15 * time.Second, 5 * time.Second

// ErrMemory is wrapped by the error for work that the budget has no room for, however long it waits.
var ErrMemory = errors.New("the replica's memory budget is too small")

// Memory is a replica's budget. Caches count by the heap that they keep alive, and work reserves
// the most that it may take. Work that does not fit waits, and the namespace that holds least goes first.
type Memory struct {
	size int64
	heap heap

	mu sync.Mutex
	// outside is the part of reserved that other processes use.
	reserved, outside int64
	held              map[string]int64
	waiting           []*reservation
}

type reservation struct {
	namespace string
	bytes     int64
	outside   bool
	since     time.Time
	answer    chan error
}

// NewMemory returns a budget that counts reservations alone.
func NewMemory(bytes int64) *Memory {
	return &Memory{size: bytes, heap: noHeap{}, held: map[string]int64{}}
}

// Size returns the whole budget. A cache that can choose its size should take a small fraction of it.
func (m *Memory) Size() int64 { return m.size }

// Reserved returns what work holds now.
func (m *Memory) Reserved() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.reserved
}

// Reserve waits for room for work in this process. Whoever holds a reservation must not wait for another.
func (m *Memory) Reserve(ctx context.Context, namespace string, bytes int64) (release func(), err error) {
	return m.await(ctx, &reservation{namespace: namespace, bytes: bytes})
}

// ReserveOutside is Reserve for a child process. The collector keeps this process's heap out of its way.
func (m *Memory) ReserveOutside(ctx context.Context, namespace string, bytes int64) (release func(), err error) {
	return m.await(ctx, &reservation{namespace: namespace, bytes: bytes, outside: true})
}

// TryReserve is Reserve for work that would have to wait for nothing.
func (m *Memory) TryReserve(namespace string, bytes int64) (release func(), ok bool) {
	return m.try(&reservation{namespace: namespace, bytes: bytes})
}

// TryReserveOutside is TryReserve for a child process.
func (m *Memory) TryReserveOutside(namespace string, bytes int64) (release func(), ok bool) {
	return m.try(&reservation{namespace: namespace, bytes: bytes, outside: true})
}

func (m *Memory) try(r *reservation) (release func(), ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.held[r.namespace] > 0 && len(m.waiting) > 0 || !m.withinShare(r) || r.bytes > m.room() {
		return nil, false
	}
	m.count(r, r.bytes)
	return m.releaser(r), true
}

func (m *Memory) await(ctx context.Context, r *reservation) (release func(), err error) {
	if r.bytes > m.size {
		return nil, m.refusal(r, 0)
	}
	r.since, r.answer = time.Now(), make(chan error, 1)
	m.locked(func() { m.waiting = append(m.waiting, r) })
	tick := time.NewTicker(recheck)
	defer tick.Stop()
	for {
		select {
		case err := <-r.answer:
			if err != nil {
				return nil, err
			}
			return m.releaser(r), nil
		case <-tick.C:
			m.reconsider(r)
		case <-ctx.Done():
			m.locked(func() {
				if !m.dequeue(r) && <-r.answer == nil {
					m.count(r, -r.bytes)
				}
			})
			return nil, ctx.Err()
		}
	}
}

// reconsider has the oldest waiter measure the heap afresh. If caches alone leave no room, no wait will help.
func (m *Memory) reconsider(r *reservation) {
	m.mu.Lock()
	oldest := len(m.waiting) > 0 && m.waiting[0] == r
	idle, heapInTheWay := m.reserved == 0, r.bytes <= m.size-m.reserved && r.bytes > m.room()
	m.mu.Unlock()
	if !oldest {
		return
	}
	measured := heapInTheWay && m.heap.collect()
	m.locked(func() {
		if measured && idle && m.reserved == 0 && r.bytes > m.room() && m.dequeue(r) {
			r.answer <- m.refusal(r, m.heap.live())
		}
	})
}

func (m *Memory) refusal(r *reservation, caches int64) error {
	return fmt.Errorf("%w: this needs %d MiB, and %d of %d MiB can be had; raise the replica's memory limit",
		ErrMemory, r.bytes>>20, max(m.size-caches, 0)>>20, m.size>>20)
}

func (m *Memory) releaser(r *reservation) func() {
	return sync.OnceFunc(func() { m.locked(func() { m.count(r, -r.bytes) }) })
}

// locked makes a change, and admits whatever fits afterwards.
func (m *Memory) locked(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	for r := m.next(); r != nil; r = m.next() {
		m.dequeue(r)
		m.count(r, r.bytes)
		r.answer <- nil
	}
}

// next returns the reservation to admit. One that lacks room is passed only by namespaces that
// hold nothing, so that nobody waits for a stranger's slow work. Many of those would starve it, so at times none passes.
func (m *Memory) next() *reservation {
	if len(m.waiting) == 0 {
		return nil
	}
	var firsts []*reservation
	seen := map[string]bool{}
	for _, r := range m.waiting {
		if !seen[r.namespace] && m.withinShare(r) {
			firsts = append(firsts, r)
		}
		seen[r.namespace] = true
	}
	slices.SortStableFunc(firsts, func(a, b *reservation) int { return cmp.Compare(m.held[a.namespace], m.held[b.namespace]) })
	room := m.room()
	for i, r := range firsts {
		if r.bytes <= room && (i == 0 || m.held[r.namespace] == 0 && firsts[0].letsPass()) {
			return r
		}
	}
	return nil
}

func (r *reservation) letsPass() bool {
	return time.Since(r.since)%(overtakeFor+drainFor) < overtakeFor
}

// withinShare keeps a quarter of the budget from any one namespace, unless one piece of work needs it.
func (m *Memory) withinShare(r *reservation) bool {
	held := m.held[r.namespace]
	return held == 0 || held+r.bytes <= m.size/4*3
}

func (m *Memory) room() int64 { return m.size - m.reserved - m.heap.live() }

func (m *Memory) dequeue(r *reservation) (waited bool) {
	i := slices.Index(m.waiting, r)
	if i >= 0 {
		m.waiting = slices.Delete(m.waiting, i, i+1)
	}
	return i >= 0
}

func (m *Memory) count(r *reservation, bytes int64) {
	m.reserved += bytes
	if m.held[r.namespace] += bytes; m.held[r.namespace] == 0 {
		delete(m.held, r.namespace)
	}
	if r.outside {
		m.outside += bytes
		m.heap.keepUnder(m.size - m.outside)
	}
}
