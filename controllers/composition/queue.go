package composition

import (
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
)

// The head of a paced queue lets a moment pass before it takes a free ticket. This, and not who is nearest to
// the API server, then decides between the replicas, so that no shard always goes first.
const minJitter, maxJitter = 50 * time.Millisecond, 250 * time.Millisecond

// queues order this replica's Compositions that wait for a ticket. Only the head of a queue watches the
// ledger, so a change to it wakes a few Compositions, and not all that wait.
//
// There is one queue for each Synthesizer's rollout and one for all unpaced work, so that none holds up another.
// They are only a cache: a Composition that still needs a synthesis joins again wherever it is reconciled next.
type queues struct {
	wake func(types.NamespacedName)

	mu      sync.Mutex
	waiting map[string][]*waiter
	byKey   map[types.NamespacedName]*waiter
}

type waiter struct {
	decide.Position
	key     types.NamespacedName
	claimAt time.Time
}

func newQueues(wake func(types.NamespacedName)) *queues {
	return &queues{wake: wake, waiting: map[string][]*waiter{}, byKey: map[types.NamespacedName]*waiter{}}
}

// join puts a Composition behind those of its rank, if it is not there yet, and reports whether that is the head.
func (q *queues) join(key types.NamespacedName, at decide.Position) (head bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if w := q.byKey[key]; w == nil || w.Position != at {
		q.remove(key)
		w, queue := &waiter{Position: at, key: key}, q.waiting[at.Rollout]
		i := sort.Search(len(queue), func(i int) bool { return queue[i].Rank > at.Rank })
		q.waiting[at.Rollout], q.byKey[key] = slices.Insert(queue, i, w), w
	}
	return q.waiting[at.Rollout][0].key == key
}

// jitter returns how much longer a head waits before it takes a ticket. contended says that there is a free one, to which it
// has no better right than another replica's head.
func (q *queues) jitter(key types.NamespacedName, contended bool, now time.Time) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	w := q.byKey[key]
	switch {
	case w == nil:
		return 0
	case !contended || w.Rollout == "":
		w.claimAt = time.Time{}
		return 0
	case w.claimAt.IsZero():
		w.claimAt = now.Add(minJitter + rand.N(maxJitter-minJitter))
	}
	return max(w.claimAt.Sub(now), 0)
}

// leave takes a Composition out of its queue, if it is in one.
func (q *queues) leave(key types.NamespacedName) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.remove(key)
}

func (q *queues) remove(key types.NamespacedName) {
	w := q.byKey[key]
	if w == nil {
		return
	}
	delete(q.byKey, key)
	i := slices.Index(q.waiting[w.Rollout], w)
	rest := slices.Delete(q.waiting[w.Rollout], i, i+1)
	if q.waiting[w.Rollout] = rest; len(rest) == 0 {
		delete(q.waiting, w.Rollout)
	} else if i == 0 {
		q.wake(rest[0].key)
	}
}

func (q *queues) len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.byKey)
}
