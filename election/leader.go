package election

import (
	"context"
	"sync"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// govern does a member's share of the fleet's upkeep for the length of a term: it notices
// its own revocation, stands for leader, and as leader revokes the dead. It acts on watch
// events, since the elector's polling would add seconds to each of these.
func (m *Member) govern(term *Term) {
	ctx := term.lock.alive
	var holding sync.WaitGroup
	defer holding.Wait()
	var leaderLock *lock
	for view := range m.roster.views(ctx) {
		if !view.holds(term.ID()) {
			// The view may only be behind. Get ends the lock if it is not.
			_, _, _ = term.lock.Get(ctx)
			continue
		}
		m.prober.reachAll(ctx, view)
		standing := leaderLock != nil && leaderLock.alive.Err() == nil
		switch {
		case standing && view.Leader == term.ID():
			m.sweep(ctx, view, term.ID())
		case standing:
			_, _, _ = leaderLock.Get(ctx)
		case m.leaderless(ctx, view, term.ID()):
			name := m.names.leader()
			leaderLock = m.newLock(ctx, term.ID(), m.names.successor(name, view.leases[name].lease))
			holding.Go(leaderLock.hold)
		case view.leases[m.names.leader()].horizon == nil:
			// A leader of format 1 knows no horizons, and would wait for the longest.
			m.sweep(ctx, view, term.ID())
		}
	}
	if leaderLock != nil {
		leaderLock.release()
	}
}

func (m *Member) leaderless(ctx context.Context, view View, own TermID) bool {
	if view.Leader == "" || view.Leader == own {
		return true
	}
	return view.expired(view.leases[m.names.leader()]) || m.dead(ctx, view, view.leases[m.names.member(view.Leader.Name())])
}

// dead believes a probe only if an earlier one got through, since a network policy may refuse connections too.
func (m *Member) dead(ctx context.Context, view View, seen sighting) bool {
	gone, reached := m.prober.gone(ctx, view, seen)
	return gone && reached || view.expired(seen) || m.kubelet.ended(seen.lease)
}

// sweep revokes dead members, and deletes Leases that have stood empty long enough for all to have seen it.
// Both are conditional on the version that was judged, so a member that has just renewed is safe.
func (m *Member) sweep(ctx context.Context, view View, own TermID) {
	for name, seen := range view.leases {
		var err error
		switch term := holder(seen.lease); {
		case !m.names.isMember(name) || term == own:
		case term != "" && m.dead(ctx, view, seen):
			if _, err = save(ctx, m.opts, vacated(seen.lease, view.slowWrites(seen))); err == nil {
				m.opts.Logger.Error(nil, "revoked a member", "term", string(term))
			}
		case term == "" && view.taken.Sub(seen.at) > 3*m.opts.Timings.LeaseDuration:
			err = firstAnswer(ctx, m.opts.Timings.resendAfter(), func(ctx context.Context) (*coordinationv1.Lease, error) {
				return nil, m.opts.Leases.Delete(ctx, name, *metav1.NewRVDeletionPrecondition(seen.lease.ResourceVersion))
			}).err
		}
		if err != nil && !outdated(err) && ctx.Err() == nil {
			m.opts.Logger.Error(err, "cannot clear a Lease", "lease", name)
		}
	}
}
