package limit

import (
	"context"
	"sync"
)

// Semaphores limit how much work runs at once under each name, so that one slow remote holds up no other.
type Semaphores struct {
	size int

	mu     sync.Mutex
	byName map[string]*semaphore
}

type semaphore struct {
	held chan struct{}
	// users are those who hold it or wait for it.
	users int
}

// NewSemaphores returns semaphores that size users can each hold at once.
func NewSemaphores(size int) *Semaphores {
	return &Semaphores{size: size, byName: map[string]*semaphore{}}
}

// Acquire waits for a name's semaphore. It fails only if ctx ends first.
func (ss *Semaphores) Acquire(ctx context.Context, name string) (release func(), err error) {
	s := ss.addUsers(name, 1)
	select {
	case s.held <- struct{}{}:
		return func() {
			<-s.held
			ss.addUsers(name, -1)
		}, nil
	case <-ctx.Done():
		ss.addUsers(name, -1)
		return nil, ctx.Err()
	}
}

func (ss *Semaphores) addUsers(name string, count int) *semaphore {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	s := ss.byName[name]
	if s == nil {
		s = &semaphore{held: make(chan struct{}, ss.size)}
		ss.byName[name] = s
	}
	if s.users += count; s.users == 0 {
		delete(ss.byName, name)
	}
	return s
}
