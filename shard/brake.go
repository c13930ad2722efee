package shard

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/flotilla-dev/flotilla/shard/internal/ownership"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// Guard lets something outside the fleet hold controllers that have been added already. While
// the fleet runs, watch calls hold with a reason to stop their work, and with none to let it go on.
// They do not work before its first call. It reports whether any controller has one of the names.
func (f *Fleet) Guard(name string, controllers []string, watch func(ctx context.Context, hold func(reason string))) bool {
	guarded := slices.DeleteFunc(slices.Clone(f.runners), func(r *runner) bool { return !ownership.Covers(controllers, r.name) })
	if len(guarded) == 0 {
		return false
	}
	for _, r := range guarded {
		if _, taken := r.brake.holds()[name]; taken || name == freezer || name == otherFleet {
			f.mistake("guard of "+r.name, fmt.Errorf("the name %q is taken", name))
		}
		r.brake.set(name, unanswered(name))
	}
	f.Go(func(ctx context.Context) {
		watch(ctx, func(reason string) {
			for _, r := range guarded {
				r.hold(name, reason)
			}
		})
	})
	return true
}

func unanswered(guard string) string { return "the guard " + guard + " has not answered yet" }

func (r *runner) hold(by, reason string) {
	before := r.brake.holds()[by]
	if !r.brake.set(by, reason) {
		return
	}
	log := r.fleet.log.WithValues("controller", r.name, "by", by)
	if reason != "" {
		log.Error(nil, "controller is held", "reason", reason)
		return
	}
	// Every start begins with these holds, and the log has not told of them.
	if before != lookingForFleets && before != unanswered(by) {
		log.Info("controller is not held")
	}
	r.noteList("", slots.Full())
}

// A brake stops a controller's work, and ends the contexts of what is under way.
type brake struct {
	mu sync.Mutex
	// reasons has an entry for all who have had a say, which is empty unless they hold it.
	reasons map[string]string
	free    context.Context
	apply   context.CancelFunc
}

// set reports whether that was a change.
func (b *brake) set(by, reason string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.reasons == nil {
		b.reasons = map[string]string{}
	}
	changed := b.reasons[by] != reason
	if b.reasons[by] = reason; reason != "" && b.free != nil {
		b.apply()
		b.free = nil
	}
	return changed
}

func (b *brake) holds() map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.reasons)
}

// reason is empty while the brake is off.
func (b *brake) reason() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.firstReason()
}

func (b *brake) firstReason() (first string) {
	for _, reason := range b.reasons {
		first = max(first, reason)
	}
	return first
}

func (b *brake) unlessHeld(ctx context.Context, work func(context.Context)) {
	b.mu.Lock()
	if b.free == nil && b.firstReason() == "" {
		b.free, b.apply = context.WithCancel(context.Background())
	}
	free := b.free
	b.mu.Unlock()
	if free == nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(free, cancel)()
	work(ctx)
}
