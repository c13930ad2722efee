package limit

import (
	"context"
	"sync"
)

// Lanes limits how much work runs at once under each name, so that one slow remote holds up no other.
type Lanes struct {
	width int

	mu    sync.Mutex
	lanes map[string]*lane
}

type lane struct {
	turns chan struct{}
	// users are those who hold a turn or wait for one.
	users int
}

// NewLanes returns lanes that each let width users in at once.
func NewLanes(width int) *Lanes { return &Lanes{width: width, lanes: map[string]*lane{}} }

// Enter waits for a turn in a name's lane. It fails only if ctx ends first.
func (ls *Lanes) Enter(ctx context.Context, name string) (leave func(), err error) {
	l := ls.join(name)
	select {
	case l.turns <- struct{}{}:
		return func() {
			<-l.turns
			ls.part(name, l)
		}, nil
	case <-ctx.Done():
		ls.part(name, l)
		return nil, ctx.Err()
	}
}

func (ls *Lanes) join(name string) *lane {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.lanes[name]
	if l == nil {
		l = &lane{turns: make(chan struct{}, ls.width)}
		ls.lanes[name] = l
	}
	l.users++
	return l
}

func (ls *Lanes) part(name string, l *lane) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l.users--; l.users == 0 {
		delete(ls.lanes, name)
	}
}
