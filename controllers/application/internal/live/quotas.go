package live

import (
	"fmt"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Workers is how many each queue has. One namespace gets workersPerNamespace of them, and one remote cluster workersPerCluster.
	Workers             = 48
	workersPerNamespace = 8
	workersPerCluster   = 16
	// wakeAgain is when a quota with room wakes more of those who wait: the ones that it has woken may not come back.
	wakeAgain = 250 * time.Millisecond
)

// ErrBusy is the ErrPending for a destination that has its share of the workers.
var ErrBusy = fmt.Errorf("%w to have a worker free", ErrPending)

// A Queue is one of the controller's two.
type Queue int

// The queues.
const (
	Refreshes Queue = iota
	Operations
)

// A quotaName is a queue's work on one cluster, or with inNamespace on one of its namespaces.
type quotaName struct {
	queue       Queue
	server      string
	inNamespace bool
	namespace   string
}

func (n quotaName) limit() int {
	if n.inNamespace {
		return workersPerNamespace
	}
	return workersPerCluster
}

// quotas bound the workers that one slow destination can hold up. Whoever finds no room holds none while waiting.
type quotas struct {
	wake func(Queue, client.ObjectKey)

	mu     sync.Mutex
	byName map[quotaName]*quota
}

type quota struct {
	used int
	// order is that of arrival. A key that is not in waiting has since acquired it by itself.
	order     []client.ObjectKey
	waiting   map[client.ObjectKey]bool
	scheduled bool
}

// acquire takes a worker from each of the quotas, or from none. Then key is woken when there is room.
func (qs *quotas) acquire(key client.ObjectKey, names ...quotaName) (release func(), ok bool) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for _, name := range names {
		if q := qs.byName[name]; q != nil && q.used >= name.limit() {
			if !q.waiting[key] {
				q.order, q.waiting[key] = append(q.order, key), true
			}
			return nil, false
		}
	}
	for _, name := range names {
		if qs.byName[name] == nil {
			qs.byName[name] = &quota{waiting: map[client.ObjectKey]bool{}}
		}
		qs.byName[name].used++
		delete(qs.byName[name].waiting, key)
	}
	return func() {
		qs.mu.Lock()
		defer qs.mu.Unlock()
		for _, name := range names {
			qs.byName[name].used--
			qs.wakeWaiting(name, 1)
		}
	}, true
}

// wakeWaiting wakes up to count of those who wait.
func (qs *quotas) wakeWaiting(name quotaName, count int) {
	q := qs.byName[name]
	for ; count > 0 && len(q.order) > 0; q.order = q.order[1:] {
		if key := q.order[0]; q.waiting[key] {
			delete(q.waiting, key)
			qs.wake(name.queue, key)
			count--
		}
	}
	switch {
	case q.scheduled:
	case len(q.order) > 0 && q.used < name.limit():
		q.scheduled = true
		time.AfterFunc(wakeAgain, func() {
			qs.mu.Lock()
			defer qs.mu.Unlock()
			q.scheduled = false
			qs.wakeWaiting(name, name.limit()-q.used)
		})
	case q.used == 0:
		delete(qs.byName, name)
	}
}
