package election

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"

	coordinationv1 "k8s.io/api/coordination/v1"
)

// A Member is one process's place in a fleet.
type Member struct {
	opts    Options
	names   names
	roster  *roster
	kubelet *kubelet
	prober  *prober
	latency *latency
	// term is what probes are told.
	term atomic.Pointer[TermID]
}

// NewMember checks the options. It makes no request.
func NewMember(opts Options) (*Member, error) {
	opts.Timings = opts.Timings.withDefaults()
	if err := opts.validate(); err != nil {
		return nil, err
	}
	m := &Member{opts: opts, names: names(opts.Fleet), roster: newRoster(opts), kubelet: newKubelet(opts.Pod), latency: &latency{timings: opts.Timings}}
	m.prober = newProber(opts, m.roster.wake)
	return m, nil
}

// Run calls serve once for each term, until ctx ends. The context of serve ends with ctx
// or with the term. The Lease is renewed until serve returns, so it can finish its work.
func (m *Member) Run(ctx context.Context, serve func(context.Context, *Term)) {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer m.prober.running.Wait()
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	watchers.Go(func() { m.roster.run(watching) })
	watchers.Go(func() { m.kubelet.run(watching) })

	var last *Term
	warned := false
	for view := range m.roster.views(ctx) {
		if free := m.vacancy(ctx, view, last); free != nil {
			if term := m.runTerm(ctx, free, serve); term != nil {
				last, warned = term, false
			}
		} else if !warned {
			warned = true
			m.opts.Logger.Error(nil, "waiting for the Lease of another process of this name to run out; if that process is alive, give one of the two another name",
				"lease", m.names.member(m.opts.Name))
		}
	}
}

// Timings returns the timings in force.
func (m *Member) Timings() Timings { return m.opts.Timings }

// View returns the fleet as this member last saw it.
func (m *Member) View() View {
	view, _ := m.roster.view()
	return view
}

// Views yields a view at once, after every change, and several times in each renew period.
func (m *Member) Views(ctx context.Context) iter.Seq[View] { return m.roster.views(ctx) }

// vacancy returns the Lease to write for a new term, or nil while another process holds it.
// Taking a Lease from its holder revokes that holder.
func (m *Member) vacancy(ctx context.Context, view View, last *Term) *coordinationv1.Lease {
	name := m.names.member(m.opts.Name)
	seen := view.leases[name]
	lease := m.names.successor(name, seen.lease)
	switch current := holder(seen.lease); {
	case current == "" && last != nil:
		termEnding{last.ID(), last.lock.writes.remaining()}.attest(lease)
	case current == "":
	case last != nil && current == last.ID():
		lease = vacated(lease, last.lock.writes.remaining())
	default:
		// This process cannot have reached a holder that died before it began. Its having the name is the other evidence.
		if gone, _ := m.prober.gone(ctx, view, seen); !gone && !view.silent(seen) && !m.kubelet.ended(seen.lease) {
			return nil
		}
		lease = vacated(lease, view.slowWrites(seen))
		if last != nil && lease.Annotations[endingAnnotation] == "" {
			// Its Lease was overwritten, as by a restore of etcd, so others would wait for its longest horizon.
			annotate(lease, endingAnnotation, termEnding{last.ID(), last.lock.writes.remaining()})
		}
	}
	delete(lease.Annotations, noteAnnotation)
	m.kubelet.sign(lease)
	return lease
}

// runTerm returns the term that it ran, whose quick writes have all ended, or nil if it lost the race for the Lease.
func (m *Member) runTerm(ctx context.Context, free *coordinationv1.Lease, serve func(context.Context, *Term)) *Term {
	id := newTermID(m.opts.Name, m.opts.Timings.longestHorizon())
	term := &Term{lock: m.newLock(ctx, id, free)}
	m.term.Store(&id)
	defer m.term.Store(nil)
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(term.lock.hold)
	defer term.lock.release()

	serving, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(term.lock.alive, stop)()
	select {
	case <-term.lock.acquired:
	case <-serving.Done():
		return nil
	}
	m.opts.Logger.Info("term began", "term", string(id))
	group.Go(func() { m.govern(term) })
	group.Go(term.lock.renewOnDemand)
	serve(serving, term)
	if term.lock.alive.Err() != nil {
		m.opts.Logger.Error(nil, "term ended: "+errLeaseLost.Error(), "term", string(id))
	}
	term.lock.writes.close()
	return term
}
