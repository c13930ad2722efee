package election

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync"
	"syscall"
	"time"
)

// ProbePath is where a member's [Options.Address] must serve the [Member].
const ProbePath = "/term"

// ServeHTTP answers other members' probes with the present term, or with nothing between terms.
func (m *Member) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	if id := m.term.Load(); id != nil {
		_, _ = io.WriteString(w, string(*id))
	}
}

// A prober asks members directly whether their terms go on. Its word only lets a revocation
// come as soon as the horizon has passed, so a wrong one costs a handover, and no safety.
type prober struct {
	transport http.RoundTripper
	timings   Timings
	// wake is called when a member is found to be gone.
	wake    func()
	running sync.WaitGroup

	mu    sync.Mutex
	peers map[TermID]*probed
}

type probed struct {
	// reached says that the term has answered before, so the way to it is open.
	reached bool
	// goneAt is the version that its Lease had when it was found to be gone.
	goneAt string
	busy   bool
	last   time.Time
}

func newProber(opts Options, wake func()) *prober {
	p := &prober{transport: opts.ProbeTransport, timings: opts.Timings, wake: wake, peers: map[TermID]*probed{}}
	if p.transport == nil {
		p.transport = &http.Transport{DisableKeepAlives: true}
	}
	return p
}

// reachAll probes the members that have not answered yet, and forgets those that have left.
func (p *prober) reachAll(ctx context.Context, view View) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.peers) > len(view.Members) {
		maps.DeleteFunc(p.peers, func(term TermID, _ *probed) bool { return !view.holds(term) })
	}
	for _, member := range view.Members {
		if !p.peer(member.Term).reached {
			p.start(ctx, view.leases[view.names.member(member.Term.Name())], p.timings.LeaseDuration)
		}
	}
}

// gone reports whether a member has passed its horizon, and a probe since has found its term to be no more.
// It starts that probe. reached says that the same term has answered an earlier one.
func (p *prober) gone(ctx context.Context, view View, seen sighting) (gone, reached bool) {
	if seen.horizon == nil || view.taken.Sub(seen.at) < seen.horizon.Writes.Duration {
		return false, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	peer := p.peer(seen.horizon.Term)
	if gone = peer.goneAt == seen.lease.ResourceVersion; !gone {
		p.start(ctx, seen, p.timings.tick()/2)
	}
	return gone, peer.reached
}

func (p *prober) peer(term TermID) *probed {
	if p.peers[term] == nil {
		p.peers[term] = &probed{}
	}
	return p.peers[term]
}

// start begins a probe, unless one is under way or has begun within the period.
func (p *prober) start(ctx context.Context, seen sighting, period time.Duration) {
	h := seen.horizon
	if h == nil || h.Address == "" {
		return
	}
	peer := p.peer(h.Term)
	if peer.busy || time.Since(peer.last) < period {
		return
	}
	peer.busy, peer.last = true, time.Now()
	p.running.Go(func() {
		answer, err := p.ask(ctx, h.Address)
		// Silence is no evidence: a busy machine is silent too. Its kernel still accepts a connection.
		gone := errors.Is(err, syscall.ECONNREFUSED) || err == nil && answer != h.Term
		p.mu.Lock()
		peer.busy, peer.reached = false, peer.reached || err == nil && answer == h.Term
		if gone {
			peer.goneAt = seen.lease.ResourceVersion
		}
		p.mu.Unlock()
		if gone {
			p.wake()
		}
	})
}

func (p *prober) ask(ctx context.Context, address string) (TermID, error) {
	ctx, cancel := context.WithTimeout(ctx, p.timings.RenewPeriod)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+ProbePath, http.NoBody)
	if err != nil {
		return "", err
	}
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errors.New(response.Status)
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, 512))
	return TermID(answer), err
}
