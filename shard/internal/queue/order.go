package queue

import (
	"container/list"
	"sync"
)

// bulkEvery gives the bulk lane every fourth turn, so that a busy replica still gets to the slots it has gained.
const bulkEvery = 4

// order decides which key is next. The workqueue calls its exported methods under its own lock.
type order struct {
	live, bulk lane
	turn       int
	// common is how many workers any namespace may take. The last quarter are for
	// namespaces that have none, so that one whose writes are slow holds up no other.
	common int

	mu     sync.Mutex
	urgent map[key]bool
	// working counts the busy workers by namespace, and busy all of them.
	working map[string]int
	busy    int
}

func newOrder(workers int) *order {
	return &order{live: newLane(), bulk: newLane(), common: workers - workers/4, urgent: map[key]bool{}, working: map[string]int{}}
}

func (o *order) markLive(k key) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.urgent[k] = true
}

func (o *order) takeMark(k key) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer delete(o.urgent, k)
	return o.urgent[k]
}

func (o *order) Push(k key) {
	if o.takeMark(k) {
		o.live.push(k)
	} else {
		o.bulk.push(k)
	}
}

// Touch is called for a key that is queued already.
func (o *order) Touch(k key) {
	if o.takeMark(k) && o.bulk.remove(k) {
		o.live.push(k)
	}
}

// Len is zero while no key may be begun.
func (o *order) Len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.busy >= o.common && o.live.idle(o.working) == nil && o.bulk.idle(o.working) == nil {
		return 0
	}
	return len(o.live.keys) + len(o.bulk.keys)
}

func (o *order) Pop() key {
	o.mu.Lock()
	defer o.mu.Unlock()
	from, next := o.next()
	k := from.pop(next)
	delete(o.urgent, k)
	o.working[k.Namespace]++
	o.busy++
	return k
}

func (o *order) next() (lane, *line) {
	o.turn = (o.turn + 1) % bulkEvery
	first, second := o.live, o.bulk
	if len(o.live.keys) == 0 || o.turn == 0 && len(o.bulk.keys) > 0 {
		first, second = second, first
	}
	// This includes the last common worker, after whom no sleeping one would be woken for an idle namespace.
	if o.busy+1 >= o.common {
		for _, from := range []lane{first, second} {
			if waiting := from.idle(o.working); waiting != nil {
				return from, waiting
			}
		}
	}
	return first, first.idle(nil)
}

func (o *order) finish(k key) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.busy--
	if o.working[k.Namespace]--; o.working[k.Namespace] == 0 {
		delete(o.working, k.Namespace)
	}
}

// A lane serves namespaces in turn, so that a flood in one delays no other.
type lane struct {
	turns *list.List // of *line
	lines map[string]*line
	keys  map[key]*list.Element
}

// A line is one namespace's keys, oldest first.
type line struct {
	list.List
	namespace string
	turn      *list.Element
}

func newLane() lane {
	return lane{turns: list.New(), lines: map[string]*line{}, keys: map[key]*list.Element{}}
}

func (l lane) push(k key) {
	waiting := l.lines[k.Namespace]
	if waiting == nil {
		waiting = &line{namespace: k.Namespace}
		waiting.turn = l.turns.PushBack(waiting)
		l.lines[k.Namespace] = waiting
	}
	l.keys[k] = waiting.PushBack(k)
}

// idle returns the first line whose namespace has no worker, or nil.
func (l lane) idle(working map[string]int) *line {
	for turn := l.turns.Front(); turn != nil; turn = turn.Next() {
		if waiting, _ := turn.Value.(*line); working[waiting.namespace] == 0 {
			return waiting
		}
	}
	return nil
}

func (l lane) pop(waiting *line) key {
	l.turns.MoveToBack(waiting.turn)
	k, _ := waiting.Front().Value.(key)
	l.remove(k)
	return k
}

func (l lane) remove(k key) bool {
	element := l.keys[k]
	if element == nil {
		return false
	}
	delete(l.keys, k)
	waiting := l.lines[k.Namespace]
	waiting.Remove(element)
	if waiting.Len() == 0 {
		l.turns.Remove(waiting.turn)
		delete(l.lines, k.Namespace)
	}
	return true
}
