package live

import (
	"fmt"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Workers is how many each queue has. One namespace gets namespaceWidth of them, and one remote cluster clusterWidth.
	Workers        = 48
	namespaceWidth = 8
	clusterWidth   = 16
	// callAgain is when a lane with room calls the next in line: those whom it has woken may have lost interest.
	callAgain = 250 * time.Millisecond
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

// A laneName is a queue's work on one cluster, or with inNamespace on one of its namespaces.
type laneName struct {
	queue       Queue
	server      string
	inNamespace bool
	namespace   string
}

func (n laneName) width() int {
	if n.inNamespace {
		return namespaceWidth
	}
	return clusterWidth
}

// lanes bound the workers that one slow destination can hold up. Whoever finds no room holds none while waiting.
type lanes struct {
	wake func(Queue, client.ObjectKey)

	mu     sync.Mutex
	byName map[laneName]*lane
}

type lane struct {
	inside int
	// line is in order of arrival. A key that is not in waiting has since got in by itself.
	line    []client.ObjectKey
	waiting map[client.ObjectKey]bool
	calling bool
}

// enter takes a place in each of the lanes, or in none. Then key is woken in its turn.
func (ls *lanes) enter(key client.ObjectKey, names ...laneName) (leave func(), ok bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, name := range names {
		if l := ls.byName[name]; l != nil && l.inside >= name.width() {
			if !l.waiting[key] {
				l.line, l.waiting[key] = append(l.line, key), true
			}
			return nil, false
		}
	}
	for _, name := range names {
		if ls.byName[name] == nil {
			ls.byName[name] = &lane{waiting: map[client.ObjectKey]bool{}}
		}
		ls.byName[name].inside++
		delete(ls.byName[name].waiting, key)
	}
	return func() {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		for _, name := range names {
			ls.byName[name].inside--
			ls.call(name, 1)
		}
	}, true
}

// call wakes up to count of those in line.
func (ls *lanes) call(name laneName, count int) {
	l := ls.byName[name]
	for ; count > 0 && len(l.line) > 0; l.line = l.line[1:] {
		if key := l.line[0]; l.waiting[key] {
			delete(l.waiting, key)
			ls.wake(name.queue, key)
			count--
		}
	}
	switch {
	case l.calling:
	case len(l.line) > 0 && l.inside < name.width():
		l.calling = true
		time.AfterFunc(callAgain, func() {
			ls.mu.Lock()
			defer ls.mu.Unlock()
			l.calling = false
			ls.call(name, name.width()-l.inside)
		})
	case l.inside == 0:
		delete(ls.byName, name)
	}
}
