package composition

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// The head of a paced line lets a moment pass before it takes a free turn. This, and not who is nearest to
// the API server, then decides between the replicas, so that no shard always goes first.
const minHesitation, maxHesitation = 50 * time.Millisecond, 250 * time.Millisecond

// lines order this replica's Compositions that wait for a ticket. Only the head of a line watches the
// ledger, so a change to it wakes a few Compositions, and not all that wait.
//
// There is one line for each Synthesizer's rollout and one for all unpaced work, so that none holds up another.
// They are only a cache: a Composition that still needs a synthesis joins again wherever it is reconciled next.
type lines struct {
	wake func(types.NamespacedName)

	mu      sync.Mutex
	waiting map[string][]*waiter
	byKey   map[types.NamespacedName]*waiter
	joined  uint64
}

// place is where a Composition belongs. An empty rollout is the unpaced line.
type place struct {
	rollout string
	rank    uint64
}

type waiter struct {
	place
	key     types.NamespacedName
	arrival uint64
	claimAt time.Time
}

func newLines(wake func(types.NamespacedName)) *lines {
	return &lines{wake: wake, waiting: map[string][]*waiter{}, byKey: map[types.NamespacedName]*waiter{}}
}

// join puts a Composition in its place, if it is not there yet, and reports whether that is the head.
func (l *lines) join(key types.NamespacedName, at place) (head bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := l.byKey[key]; w == nil || w.place != at {
		l.remove(key)
		l.joined++
		w = &waiter{place: at, key: key, arrival: l.joined}
		i, _ := slices.BinarySearchFunc(l.waiting[at.rollout], w, compareWaiters)
		l.waiting[at.rollout], l.byKey[key] = slices.Insert(l.waiting[at.rollout], i, w), w
	}
	return l.waiting[at.rollout][0].key == key
}

// hesitate returns how much longer a head should wait before it takes a turn. free says that there is one.
func (l *lines) hesitate(key types.NamespacedName, free, urgent bool, now time.Time) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.byKey[key]
	switch {
	case w == nil:
		return 0
	case !free || w.rollout == "" || urgent:
		w.claimAt = time.Time{}
		return 0
	case w.claimAt.IsZero():
		w.claimAt = now.Add(minHesitation + rand.N(maxHesitation-minHesitation))
	}
	return max(w.claimAt.Sub(now), 0)
}

// leave takes a Composition out of its line, if it is in one.
func (l *lines) leave(key types.NamespacedName) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.remove(key)
}

func (l *lines) remove(key types.NamespacedName) {
	w := l.byKey[key]
	if w == nil {
		return
	}
	delete(l.byKey, key)
	i, _ := slices.BinarySearchFunc(l.waiting[w.rollout], w, compareWaiters)
	rest := slices.Delete(l.waiting[w.rollout], i, i+1)
	if l.waiting[w.rollout] = rest; len(rest) == 0 {
		delete(l.waiting, w.rollout)
	} else if i == 0 {
		l.wake(rest[0].key)
	}
}

func (l *lines) len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.byKey)
}

func compareWaiters(a, b *waiter) int {
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.arrival, b.arrival))
}
