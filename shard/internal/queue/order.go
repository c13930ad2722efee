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

	mu     sync.Mutex
	urgent map[key]bool
}

func newOrder() *order { return &order{live: newLane(), bulk: newLane(), urgent: map[key]bool{}} }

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

func (o *order) Len() int { return len(o.live.keys) + len(o.bulk.keys) }

func (o *order) Pop() key {
	o.turn = (o.turn + 1) % bulkEvery
	from := o.live
	if len(o.live.keys) == 0 || o.turn == 0 && len(o.bulk.keys) > 0 {
		from = o.bulk
	}
	k := from.pop()
	o.takeMark(k)
	return k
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
	turn *list.Element
}

func newLane() lane {
	return lane{turns: list.New(), lines: map[string]*line{}, keys: map[key]*list.Element{}}
}

func (l lane) push(k key) {
	waiting := l.lines[k.Namespace]
	if waiting == nil {
		waiting = &line{}
		waiting.turn = l.turns.PushBack(waiting)
		l.lines[k.Namespace] = waiting
	}
	l.keys[k] = waiting.PushBack(k)
}

func (l lane) pop() key {
	waiting, _ := l.turns.Front().Value.(*line)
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
