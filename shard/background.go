package shard

import (
	"context"
	"errors"
	"sync"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/informer"
)

// Go adds work to a fleet that is not running yet. It starts with the fleet, must return when its context
// ends, and cannot write through the fleet's clients.
func (f *Fleet) Go(work func(context.Context)) { f.chores = append(f.chores, work) }

// Interrupted reports whether an error met under a reconcile's context says only that this replica may not
// serve the root just now, or that a write needs another try. Such an error is no fault of the root, and has no place in its status.
func Interrupted(ctx context.Context, err error) bool {
	return err != nil && (errors.Is(ctx.Err(), context.Canceled) ||
		errors.Is(err, election.ErrGateClosed) || errors.Is(err, election.ErrUnknownOutcome) || errors.Is(err, informer.ErrNotHeld))
}

// background owns the goroutines that last as long as Run, some of which start at first use.
type background struct {
	mu  sync.Mutex
	ctx context.Context
	// early is the work that was asked for before Run.
	early []func(context.Context)
	group sync.WaitGroup
}

func (b *background) start(ctx context.Context) (stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	for _, work := range b.early {
		b.group.Go(func() { work(ctx) })
	}
	b.ctx, b.early = ctx, nil
	return func() {
		b.mu.Lock()
		cancel()
		b.mu.Unlock()
		b.group.Wait()
	}
}

func (b *background) run(work func(context.Context)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ctx := b.ctx; ctx == nil {
		b.early = append(b.early, work)
	} else if ctx.Err() == nil {
		b.group.Go(func() { work(ctx) })
	}
}
