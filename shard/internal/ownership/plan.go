package ownership

import (
	"maps"
	"time"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// facts is what the leader knows when it plans.
type facts struct {
	notes map[election.TermID]Note
	// shares is where the ring puts the slots, by member name.
	shares map[string]slots.Set
	// over reports a term that can start no more writes, and busy the slots in which its slow ones may still land.
	over func(election.TermID) bool
	busy func(election.TermID) slots.Set
	// complete says that only the terms in notes can be writing.
	complete bool
	// settled says that no member has joined just now.
	settled bool
	// lastNote returns what a term that is over said last.
	lastNote func(election.TermID) Note
	// calm is the time since a holder died.
	calm time.Duration
}

// plan returns the assignment that follows a, and whether it differs.
//
// It keeps the one rule: a slot is granted only when it is free, and becomes free only
// when its holder has acknowledged the epoch that took it away, or that term is over.
func plan(a Assignment, f facts) (Assignment, bool) {
	if !a.Open && !mayOpen(a, f) {
		return a, false
	}
	next := Assignment{Lineage: a.Lineage, Epoch: a.Epoch + 1, Open: true, Grants: map[election.TermID]Grant{}}
	free := slots.Full()
	for term, grant := range a.Grants {
		if f.over(term) {
			grant = grant.ended(f.busy(term), next.Epoch)
		} else {
			grant = grant.acknowledged(f.notes[term], a.Lineage)
		}
		if grant.Ended && grant.Leaving.Empty() {
			continue
		}
		next.Grants[term] = grant
		free = free.Minus(grant.Slots).Minus(grant.Leaving)
	}
	for term, note := range f.notes {
		if !a.Open && note.Draining.Lineage == a.Lineage {
			// Its slow writes began under the assignment that was lost.
			next.Grants[term] = Grant{Leaving: note.Draining.Busy, LeavingSince: next.Epoch}
			free = free.Minus(note.Draining.Busy)
		}
	}
	// On a cold start, the first member would list everything only to hand most of it over.
	if len(next.Grants) > 0 || f.settled {
		for term := range f.notes {
			next.Grants[term] = next.Grants[term].toward(f.shares[term.Name()], free, next.Epoch)
		}
	}
	next.Suspect, next.Strikes = blame(a.withoutEnded(), f)
	if a.Open && maps.Equal(a.Grants, next.Grants) && a.Suspect == next.Suspect && maps.Equal(a.Strikes, next.Strikes) {
		return a, false
	}
	return next, true
}

func mayOpen(a Assignment, f facts) bool {
	for _, note := range f.notes {
		if note.Lineage != a.Lineage && note.Draining.Lineage != a.Lineage {
			return false
		}
	}
	return f.complete
}

// ended keeps only the busy slots.
func (g Grant) ended(busy slots.Set, epoch uint64) Grant {
	if !g.Ended {
		g = Grant{Leaving: g.Slots.Union(g.Leaving), LeavingSince: epoch, Ended: true}
	}
	g.Leaving = g.Leaving.Intersect(busy)
	return g
}

// acknowledged drops the leaving slots that the holder has let go.
func (g Grant) acknowledged(note Note, lineage string) Grant {
	switch {
	case note.Lineage == lineage && note.Epoch >= g.LeavingSince:
		g.Leaving = slots.Set{}
	case note.Draining.Lineage == lineage && note.Draining.Epoch >= g.LeavingSince:
		g.Leaving = g.Leaving.Intersect(note.Draining.Busy)
	}
	if g.Leaving.Empty() {
		g.LeavingSince = 0
	}
	return g
}

// withoutEnded leaves out the terms whose end an earlier epoch has dealt with.
func (a Assignment) withoutEnded() Assignment {
	a.Grants = maps.Clone(a.Grants)
	maps.DeleteFunc(a.Grants, func(_ election.TermID, grant Grant) bool { return grant.Ended })
	return a
}

// toward moves a grant as close to its share as is safe now.
func (g Grant) toward(share, free slots.Set, epoch uint64) Grant {
	if surplus := g.Slots.Minus(share); !surplus.Empty() {
		g.Leaving, g.LeavingSince = g.Leaving.Union(surplus), epoch
	}
	g.Slots = g.Slots.Union(free).Intersect(share)
	return g
}
