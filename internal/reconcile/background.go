package reconcile

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Background runs the slow work that actions start, such as a query or a fetch, so that it holds up no worker. A task has an
// id of type K among those of its root, and a result of type V, which is kept until it is dropped.
//
// Give [Background.Run] to the fleet, and call [Background.Forget] from the controller's Forget.
type Background[K comparable, V any] struct {
	// Wake is called when a task has ended.
	Wake func(client.ObjectKey)

	running sync.WaitGroup
	mu      sync.Mutex
	stopped bool
	roots   map[client.ObjectKey]map[K]*task[V]
}

type task[V any] struct {
	// root tells a root from an earlier one of the same name.
	root   types.UID
	cancel context.CancelFunc
	result *V
}

// Start begins a task, in place of any with the same id. work cannot write through the fleet's clients.
func (b *Background[K, V]) Start(root client.Object, id K, work func(context.Context) V) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stopped {
		return
	}
	key := client.ObjectKeyFromObject(root)
	b.drop(key, func(other K, _ *task[V]) bool { return other == id })
	if b.roots == nil {
		b.roots = map[client.ObjectKey]map[K]*task[V]{}
	}
	if b.roots[key] == nil {
		b.roots[key] = map[K]*task[V]{}
	}
	ctx, cancel := context.WithCancel(context.Background())
	t := &task[V]{root: root.GetUID(), cancel: cancel}
	b.roots[key][id] = t
	b.running.Go(func() {
		result := work(ctx)
		b.mu.Lock()
		t.result = &result
		b.mu.Unlock()
		b.Wake(key)
	})
}

// Observe returns the results of a root's tasks that have ended, and the ids of those that have not.
func (b *Background[K, V]) Observe(root client.Object) (finished map[K]V, running sets.Set[K]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	finished, running = map[K]V{}, sets.Set[K]{}
	for id, t := range b.roots[client.ObjectKeyFromObject(root)] {
		switch {
		case t.root != root.GetUID():
		case t.result == nil:
			running.Insert(id)
		default:
			finished[id] = *t.result
		}
	}
	return finished, running
}

// Keep cancels and drops a root's tasks, but for those that are wanted.
func (b *Background[K, V]) Keep(root client.Object, wanted func(K) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drop(client.ObjectKeyFromObject(root), func(id K, t *task[V]) bool { return t.root != root.GetUID() || !wanted(id) })
}

// Forget cancels and drops all of a root's tasks.
func (b *Background[K, V]) Forget(key client.ObjectKey) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drop(key, func(K, *task[V]) bool { return true })
}

// Run waits for ctx to end, cancels every task, and returns when all have returned.
func (b *Background[K, V]) Run(ctx context.Context) {
	<-ctx.Done()
	b.mu.Lock()
	b.stopped = true
	for key := range b.roots {
		b.drop(key, func(K, *task[V]) bool { return true })
	}
	b.mu.Unlock()
	b.running.Wait()
}

func (b *Background[K, V]) drop(key client.ObjectKey, unwanted func(K, *task[V]) bool) {
	for id, t := range b.roots[key] {
		if unwanted(id, t) {
			t.cancel()
			delete(b.roots[key], id)
		}
	}
	if len(b.roots[key]) == 0 {
		delete(b.roots, key)
	}
}
