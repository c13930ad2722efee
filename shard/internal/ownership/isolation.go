package ownership

import (
	"context"
	"sync"
)

// An isolation is suspected work that runs apart from other such work. It is announced only while
// it computes, since what waits for the API server cannot be the cause of a death.
type isolation struct {
	voice *voice
	work  string

	mu       sync.Mutex
	running  bool
	requests int
}

type isolationKey struct{}

// Await is called with the context of a request before it is sent. Call answered before its answer is used.
func Await(ctx context.Context) (answered func()) {
	i, isolated := ctx.Value(isolationKey{}).(*isolation)
	if !isolated {
		return func() {}
	}
	// If a renewal fails, the gate sees to the rest.
	_ = i.update(ctx, func() { i.requests++ })
	return func() { _ = i.update(ctx, func() { i.requests-- }) }
}

// update makes a change, and returns once the Lease says whether the work computes.
func (i *isolation) update(ctx context.Context, change func()) error {
	i.mu.Lock()
	before := i.computing()
	change()
	version := 0
	switch after := i.computing(); {
	case after && !before:
		version = i.voice.say(beginning(i.work))
	case before && !after:
		version = i.voice.say(ending(i.work))
	}
	i.mu.Unlock()
	// The renewal is shared with others, so this work's end must not cut it short.
	return i.voice.publish(context.WithoutCancel(ctx), version)
}

func (i *isolation) computing() bool { return i.running && i.requests == 0 }
