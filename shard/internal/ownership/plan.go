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
	// over reports a term that can start no more writes.
	over func(election.TermID) bool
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
			continue
		}
		if note := f.notes[term]; note.Lineage == a.Lineage && note.Epoch >= grant.LeavingSince {
			grant.Leaving, grant.LeavingSince = slots.Set{}, 0
		}
		next.Grants[term] = grant
		free = free.Minus(grant.Slots).Minus(grant.Leaving)
	}
	// On a cold start, the first member would list everything only to hand most of it over.
	if len(next.Grants) > 0 || f.settled {
		for term := range f.notes {
			next.Grants[term] = next.Grants[term].toward(f.shares[term.Name()], free, next.Epoch)
		}
	}
	next.Suspect, next.Strikes = blame(a, f)
	if a.Open && maps.Equal(a.Grants, next.Grants) && a.Suspect == next.Suspect && maps.Equal(a.Strikes, next.Strikes) {
		return a, false
	}
	return next, true
}

func mayOpen(a Assignment, f facts) bool {
	for _, note := range f.notes {
		if note.Lineage != a.Lineage {
			return false
		}
	}
	return f.complete
}

// toward moves a grant as close to its share as is safe now.
func (g Grant) toward(share, free slots.Set, epoch uint64) Grant {
	if surplus := g.Slots.Minus(share); !surplus.Empty() {
		g.Leaving, g.LeavingSince = g.Leaving.Union(surplus), epoch
	}
	g.Slots = g.Slots.Union(free).Intersect(share)
	return g
}
