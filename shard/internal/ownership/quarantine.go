package ownership

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// An object that kills its owner, as by exhausting its memory, would kill each next owner in turn.
// So after a death, work in the dead member's slots is announced in the Lease before it begins.
// Work that was under way at a further death is suspected, and runs apart from other such work.
// Only a death while it runs apart, and is not waiting for the API server, is a strike against it.
const (
	// maxStrikes quarantines an object at its fourth death: the first was unannounced, and the second made it a suspect.
	maxStrikes = 2
	// suspicion and amnesty are the times without a death after which slots, and then strikes, are cleared.
	suspicion = time.Minute
	amnesty   = time.Hour
	// probation is how long a holder must outlive suspected work to clear it.
	probation = 10 * time.Second
)

// ErrQuarantined refuses work that has been killing its holders.
var ErrQuarantined = errors.New("it is quarantined, because its owners kept dying while reconciling it; a change to its spec frees it")

// Quarantined returns the work that must not be done.
func (a Assignment) Quarantined() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.Strikes)), func(work string) bool { return a.Strikes[work] < maxStrikes })
}

func (a Assignment) suspects(work string) bool {
	_, suspected := a.Strikes[work]
	return suspected
}

// blame returns the suspect slots and the strikes of the assignment that follows a.
func blame(a Assignment, f facts) (slots.Set, map[string]int) {
	suspect, strikes := a.Suspect, map[string]int{}
	if f.calm >= suspicion {
		suspect = slots.Set{}
	}
	if f.calm < amnesty {
		maps.Copy(strikes, a.Strikes)
	}
	for term, grant := range a.Grants {
		if !f.over(term) {
			for _, work := range f.notes[term].Survived {
				delete(strikes, work)
			}
		} else if last := f.lastNote(term); last.Format != 0 && !last.Goodbye {
			suspect = suspect.Union(grant.Slots).Union(grant.Leaving)
			for _, work := range slices.Compact(slices.Sorted(slices.Values(last.Working))) {
				if count, suspected := strikes[work]; suspected {
					strikes[work] = count + 1
				} else {
					strikes[work] = 0
				}
			}
		}
	}
	return suspect, strikes
}

// A witness announces work under one assignment.
type witness struct {
	Assignment
	voice *voice
	// apart admits one piece of suspected work at a time, so that the next death tells them apart.
	apart chan struct{}
}

func (w *witness) under(a Assignment, voice *voice) *witness {
	if w == nil {
		return &witness{a, voice, make(chan struct{}, 1)}
	}
	if survived := w.voice.current().Survived; len(survived) > 0 {
		voice.say(func(note *Note) {
			all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(note.Survived, survived))))
			note.Survived = slices.DeleteFunc(all, func(work string) bool { return !a.suspects(work) })
		})
	}
	return &witness{a, voice, w.apart}
}

// Announce is called inside a slot, before a piece of work that could kill the process, and returns the context for
// that work. Unless a holder has died lately it is free, and does not ask for the work's name.
func (h *Holder) Announce(ctx context.Context, slot int, name func() string) (_ context.Context, done func(), err error) {
	w := h.witness.Load()
	if len(w.Strikes) == 0 && !w.Suspect.Has(slot) {
		return ctx, func() {}, nil
	}
	switch work := name(); {
	case w.Strikes[work] >= maxStrikes:
		return ctx, nil, ErrQuarantined
	case w.suspects(work):
		return w.isolate(ctx, work, func() { h.survived(work) })
	case w.Suspect.Has(slot):
		done, err = w.announce(ctx, work)
		return ctx, done, err
	}
	return ctx, func() {}, nil
}

func beginning(work string) func(*Note) {
	return func(note *Note) { note.Working = append(slices.Clone(note.Working), work) }
}

func ending(work string) func(*Note) {
	return func(note *Note) {
		i := slices.Index(note.Working, work)
		note.Working = slices.Delete(slices.Clone(note.Working), i, i+1)
	}
}

func unannounced(err error) error {
	return fmt.Errorf("%w: cannot announce the work: %w", election.ErrGateClosed, err)
}

func (w *witness) announce(ctx context.Context, work string) (done func(), _ error) {
	done = func() { w.voice.say(ending(work)) }
	// The renewal is shared with others, so this work's end must not cut it short.
	if err := w.voice.publish(context.WithoutCancel(ctx), w.voice.say(beginning(work))); err != nil {
		done()
		return nil, unannounced(err)
	}
	return done, nil
}

func (w *witness) isolate(ctx context.Context, work string, survived func()) (_ context.Context, done func(), _ error) {
	select {
	case w.apart <- struct{}{}:
	case <-ctx.Done():
		return ctx, nil, ctx.Err()
	}
	i := &isolation{voice: w.voice, work: work}
	end := func() {
		// Left to the next renewal, it could be blamed for a death that comes later.
		_ = i.update(ctx, func() { i.running = false })
		<-w.apart
	}
	if err := i.update(ctx, func() { i.running = true }); err != nil {
		end()
		return ctx, nil, unannounced(err)
	}
	return context.WithValue(ctx, isolationKey{}, i), func() {
		end()
		time.AfterFunc(probation, survived)
	}, nil
}

// survived speaks for the process, in whichever term: one that lost its Lease to a freeze or a partition was not killed by its work.
func (h *Holder) survived(work string) {
	h.witness.Load().voice.say(func(note *Note) {
		if !slices.Contains(note.Survived, work) {
			note.Survived = append(slices.Clone(note.Survived), work)
		}
	})
}
