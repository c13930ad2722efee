package limit

import (
	"context"
	"sync"
)

// Tasks owns goroutines that may outlast their callers, so that none outlasts the replica. It is for work that many roots
// share, such as a fetch or a probe: the work of one root belongs in reconcile.Background. The zero value is ready to use.
type Tasks struct {
	running sync.WaitGroup

	mu      sync.Mutex
	stopped bool
	cancels map[context.Context]context.CancelFunc
}

// Go runs work until ctx ends or Stop is called. After Stop it runs nothing, and reports false.
func (t *Tasks) Go(ctx context.Context, work func(context.Context)) (started bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped {
		return false
	}
	if t.cancels == nil {
		t.cancels = map[context.Context]context.CancelFunc{}
	}
	ctx, cancel := context.WithCancel(ctx)
	t.cancels[ctx] = cancel
	t.running.Go(func() {
		defer cancel()
		work(ctx)
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.cancels, ctx)
	})
	return true
}

// Stop cancels all work, and returns when it has ended.
func (t *Tasks) Stop() {
	t.mu.Lock()
	t.stopped = true
	for _, cancel := range t.cancels {
		cancel()
	}
	t.mu.Unlock()
	t.running.Wait()
}
