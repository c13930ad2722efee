package ownership

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/go-logr/logr"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// A leader writes the assignment whenever its term leads. It watches in between, to be ready.
type leader struct {
	term   *election.Term
	settle time.Duration
	log    logr.Logger
	spread func(names []string) map[string]slots.Set
	reader *reader

	members  []election.Peer
	peers    map[election.TermID]election.Peer
	notes    map[election.TermID]Note
	lastJoin time.Time
	// lastLoss is when a member last went missing, or when this one began to watch.
	lastLoss time.Time
	names    []string
	shares   map[string]slots.Set
}

func (l *leader) step(ctx context.Context, view election.View) {
	current, lost := l.reader.read(view.Record)
	l.observe(view.Members)
	if view.Leader != l.term.ID() {
		return
	}
	for term, note := range l.notes {
		// Notes and the record share one watch, so no note is ahead of the record that its member read.
		if lost == nil && (note.Rejected == current.Lineage || note.isAheadOf(current)) {
			lost = errors.New(term.Name() + " has seen a later assignment")
		}
	}
	next, changed := Assignment{Lineage: rand.Text()[:10], Epoch: 1}, true
	if lost == nil {
		next, changed = plan(current, l.facts(view))
	}
	if !changed {
		return
	}
	switch err := l.term.WriteRecord(ctx, view, next.encode()); {
	case errors.Is(err, election.ErrOutdated) || ctx.Err() != nil:
	case err != nil:
		l.log.Error(err, "cannot write the assignment")
	case lost != nil:
		l.log.Info("began a new assignment; slots are granted once any earlier holder's Lease has had time to run out", "reason", lost)
	default:
		l.log.V(1).Info("wrote the assignment", "epoch", next.Epoch)
	}
}

func (l *leader) observe(members []election.Peer) {
	if slices.EqualFunc(members, l.members, func(a, b election.Peer) bool { return a.Term == b.Term && a.Note == b.Note }) {
		return
	}
	peers := make(map[election.TermID]election.Peer, len(members))
	notes := make(map[election.TermID]Note, len(members))
	for _, peer := range members {
		before, known := l.peers[peer.Term]
		if !known {
			l.lastJoin = time.Now()
		}
		peers[peer.Term], notes[peer.Term] = peer, l.notes[peer.Term]
		if before.Note != peer.Note {
			notes[peer.Term] = NoteOf(peer)
		}
	}
	for term := range l.peers {
		if _, stays := peers[term]; !stays {
			l.lastLoss = time.Now()
		}
	}
	l.members, l.peers, l.notes = members, peers, notes
}

func (l *leader) facts(view election.View) facts {
	names := make([]string, len(view.Members))
	for i, peer := range view.Members {
		names[i] = peer.Term.Name()
	}
	// An order to drain everyone would leave the slots with nobody.
	orders, _ := DecodeOrders(view.Orders)
	if serving := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(orders.Drained, name) }); len(serving) > 0 {
		names = serving
	}
	if !slices.Equal(names, l.names) {
		l.names, l.shares = names, l.spread(names)
	}
	return facts{
		notes: l.notes, shares: l.shares,
		over: func(term election.TermID) bool {
			_, ended := view.Ended(term)
			return ended
		},
		busy: func(term election.TermID) slots.Set {
			busy, _ := view.Ended(term)
			return slots.NewSet(slices.DeleteFunc(slices.Clone(busy), func(slot int) bool { return slot < 0 || slot >= slots.Count })...)
		},
		complete: view.Complete(l.term.ID()), settled: time.Since(l.lastJoin) >= l.settle,
		lastNote: func(term election.TermID) Note { return NoteOf(election.Peer{Note: view.LastNote(term)}) }, calm: time.Since(l.lastLoss),
	}
}
