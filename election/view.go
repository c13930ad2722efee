package election

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A View is the fleet's Leases at one point in their history.
type View struct {
	// Members holds the terms that have a Lease, sorted by name.
	Members []Peer
	// Leader is empty while there is none.
	Leader TermID
	// Record is what the leader last stored, or empty if there is none.
	Record string
	// Orders is what [AmendOrders] last stored, and OrdersVersion the resourceVersion of that.
	Orders        string
	OrdersVersion uint64
	// Since is when the oldest of the Leases was created. Renewed is the last renewal, by its member's clock.
	Since, Renewed time.Time

	names  names
	taken  time.Time
	leases map[string]sighting
	// ends holds the terms that lost their Lease lately.
	ends map[TermID]ending
	// watched is how long the watch has run without a gap.
	watched time.Duration
	// contact is how long this member's own renewals have been coming back, or zero in an outage.
	contact time.Duration
	changed <-chan struct{}
}

// A Peer is a member as its Lease shows it.
type Peer struct {
	Term TermID
	// Note is what the member has published.
	Note string
	// Silent is the time since its Lease last changed.
	Silent time.Duration

	lease time.Duration
}

// Expired reports whether the member has been silent for longer than its Lease lasts.
func (p Peer) Expired() bool { return p.Silent >= p.lease }

// An ending is when a term's quick writes have surely ended, and the last that it said.
type ending struct {
	at   time.Time
	note string
	// slow holds the shares whose writes may land until slowUntil.
	slow      []int
	slowUntil time.Time
}

// A sighting is a Lease, and when this process saw it change.
type sighting struct {
	lease *coordinationv1.Lease
	at    time.Time
	// horizon is nil if the holder has published none that can be trusted.
	horizon *horizon
}

// duration is how long the holder may be silent.
func (s sighting) duration() time.Duration {
	longest := holder(s.lease).duration()
	if s.horizon == nil {
		return longest
	}
	return min(s.horizon.Lease.Duration, longest)
}

// Read returns a fleet's present state, for display. Silence is judged by the
// members' own timestamps, so clock offsets show in it.
func Read(ctx context.Context, leases Leases, fleet string) (View, error) {
	list, err := leases.List(ctx, metav1.ListOptions{})
	if err != nil {
		return View{}, fmt.Errorf("listing Leases: %w", err)
	}
	return ViewOf(fleet, list.Items), nil
}

// ViewOf is [Read] for Leases that have been read already.
func ViewOf(fleet string, leases []coordinationv1.Lease) View {
	seen := map[string]sighting{}
	for _, lease := range leases {
		seen[lease.Name] = sighting{&lease, cmp.Or(lease.Spec.RenewTime, &metav1.MicroTime{Time: lease.CreationTimestamp.Time}).Time, horizonOf(&lease)}
	}
	return newView(names(fleet), seen)
}

func newView(n names, leases map[string]sighting) View {
	v := View{names: n, taken: time.Now(), leases: leases}
	for name, seen := range leases {
		if created := seen.lease.CreationTimestamp.Time; v.Since.IsZero() || created.Before(v.Since) {
			v.Since = created
		}
		if renewed := seen.lease.Spec.RenewTime; renewed != nil && renewed.After(v.Renewed) {
			v.Renewed = renewed.Time
		}
		if term := holder(seen.lease); name == n.member(term.Name()) {
			v.Members = append(v.Members, Peer{term, note(seen.lease), v.taken.Sub(seen.at), seen.duration()})
		}
	}
	slices.SortFunc(v.Members, func(a, b Peer) int { return cmp.Compare(a.Term.Name(), b.Term.Name()) })
	if leader := holder(leases[n.leader()].lease); v.holds(leader) {
		v.Leader = leader
	}
	v.Record, v.Orders = note(leases[n.record()].lease), note(leases[n.orders()].lease)
	if orders := leases[n.orders()].lease; orders != nil {
		v.OrdersVersion, _ = strconv.ParseUint(orders.ResourceVersion, 10, 64) // Kubernetes' own kinds have numbers.
	}
	return v
}

// LastNote returns the note of a term that has just ended, if this member saw it.
func (v View) LastNote(term TermID) string { return v.ends[term].note }

func (v View) holds(term TermID) bool {
	return term != "" && holder(v.leases[v.names.member(term.Name())].lease) == term
}

// Over reports whether a term that began before this view has no write under way, and can start none.
// A term whose Lease is merely missing is not over until that Lease would have run out.
func (v View) Over(term TermID) bool {
	busy, ended := v.Ended(term)
	return ended && len(busy) == 0
}

// Ended is [View.Over] for all of a term's work but the shares that it returns, in which slow writes may still land.
func (v View) Ended(term TermID) (busy []int, ended bool) {
	end, known := v.ends[term]
	switch {
	case v.holds(term):
		return nil, false
	case !known:
		return nil, v.watched >= term.duration()
	case v.taken.Before(end.slowUntil):
		busy = end.slow
	}
	return busy, !v.taken.Before(end.at)
}

// Complete reports whether every term that is not among Members is over, also one that
// this process has never heard of. It takes such a term's Lease to be no longer than own's.
func (v View) Complete(own TermID) bool {
	return v.Quiet() && v.watched >= v.leases[v.names.member(own.Name())].duration()
}

// Quiet reports whether every term that this process has seen lose its Lease is over.
func (v View) Quiet() bool {
	for _, end := range v.ends {
		if v.taken.Before(end.at) || v.taken.Before(end.slowUntil) {
			return false
		}
	}
	return true
}

// silent reports whether a Lease has gone unchanged for its whole duration.
func (v View) silent(seen sighting) bool { return v.taken.Sub(seen.at) >= seen.duration() }

// expired is silent, counting only time in which this member could reach the API server itself.
func (v View) expired(seen sighting) bool { return v.silent(seen) && v.contact >= seen.duration() }

// slowWrites returns those of a Lease's holder that may still land.
func (v View) slowWrites(seen sighting) slowWrites {
	if seen.horizon == nil {
		return slowWrites{}
	}
	slow := seen.horizon.Slow
	if slow.For.Duration -= v.taken.Sub(seen.at); slow.For.Duration <= 0 {
		return slowWrites{}
	}
	return slow
}
