package ownership

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// busySlots is how many slots, from the first, have work in them.
const busySlots = 6

type write struct {
	by    *process
	term  string
	until time.Time
}

// work writes through the real gate, in the first slots that the process holds. It does so whatever
// the weather, as it could to another cluster, and it ignores its context.
func (p *process) work() {
	gated, err := p.gate(&rest.Config{Host: "http://workloads.invalid", Transport: transport(p.land)})
	if err != nil {
		p.sim.t.Error(err)
		return
	}
	for sleep(p.ctx, p.sim.between(time.Second, 5*time.Second)) {
		for slot := 0; slot < busySlots && !p.idle.Load(); slot++ {
			ctx, leave, held := p.enter(slot)
			if !held {
				continue
			}
			p.sim.running.Go(func() {
				defer leave()
				if p.sim.chance(10) {
					sleep(p.sim.ctx, p.sim.between(0, 2*nominal))
				}
				request, _ := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPut, fmt.Sprint(gated.Host, "/", slot, "/object"), nil)
				if response, err := gated.Transport.RoundTrip(request); err == nil {
					response.Body.Close()
				}
			})
		}
	}
}

func (s *simulation) setWebhook(needs func(slot int) time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.webhook = needs
}

// erratic is a webhook that now and then takes up to the 30 s that it may.
func (s *simulation) erratic(int) time.Duration {
	if s.chance(10) {
		return s.between(0, []time.Duration{3 * time.Second, 30 * time.Second}[s.intN(2)])
	}
	return 0
}

// land is the workloads' server. A write may land at any time up to its time-out, whether or not its sender still waits.
func (p *process) land(request *http.Request) (*http.Response, error) {
	s := p.sim
	slot, _ := slots.Parse(strings.Split(request.URL.Path, "/")[1])
	limit, err := time.ParseDuration(request.URL.Query().Get("timeout"))
	if err != nil {
		limit = time.Minute // An API server's default.
	}
	s.mu.Lock()
	webhook := s.webhook
	s.mu.Unlock()
	needs, now, term := webhook(slot)+10*time.Millisecond, time.Now(), p.writer()
	takes := min(needs, limit)
	s.mu.Lock()
	last := s.writing[slot]
	if last.by != p && last.until.After(now) && !s.waive(last.term, term) {
		s.t.Errorf("G1: at %s, %s writes in slot %d, where a write of %s is under way until %s", clock(now), p.name, slot, last.by.name, clock(last.until))
	}
	if !last.until.After(now.Add(takes)) {
		s.writing[slot] = write{p, term, now.Add(takes)}
	}
	s.mu.Unlock()
	if takes > time.Second && s.chance(4) {
		return &http.Response{StatusCode: http.StatusInternalServerError + s.intN(5), Body: http.NoBody}, nil
	}
	if !sleep(request.Context(), takes) {
		return nil, request.Context().Err()
	}
	if needs > limit {
		return &http.Response{StatusCode: http.StatusGatewayTimeout, Body: http.NoBody}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.landed[slot]++
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func clock(t time.Time) string { return t.Format("04:05.000") }

// checkSoon is called at the only two steps that let a process write more: a grant, and the reply to a renewal.
// The virtual clock moves on once the process has taken that in.
func (s *simulation) checkSoon() { time.AfterFunc(time.Nanosecond, s.checkHolders) }

// checkHolders checks G1 over all slots: no two processes could begin a write in one at this moment.
func (s *simulation) checkHolders() {
	var covered slots.Set
	var writers []*process
	for _, p := range s.all() {
		held := p.mayBegin()
		if held.Empty() {
			continue
		}
		if !covered.Intersect(held).Empty() {
			for _, other := range writers {
				s.checkApart(p, other)
			}
		}
		writers, covered = append(writers, p), covered.Union(held)
	}
}

// checkApart looks at one process before and after the other, since they cannot be read at one instant.
func (s *simulation) checkApart(a, b *process) {
	both, termA, termB := a.mayBegin().Intersect(b.mayBegin()).Intersect(a.mayBegin()), a.writer(), b.writer()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !both.Empty() && !s.waive(termA, termB) {
		s.t.Errorf("G1: at %s, both %s and %s may write in slots %s", clock(time.Now()), a.name, b.name, both)
	}
}

func (p *process) mayBegin() slots.Set {
	if p.writer() == "" {
		return slots.Set{}
	}
	return p.held()
}

// random is the part of a term's identity that drift leaves alone.
func random(term string) string { return term[strings.LastIndex(term, "_")+1:] }

func termOf(l *lease) string { return random(ptr.Deref(l.Spec.HolderIdentity, "")) }

// waived counts the overlaps that fall under the documented limit.
var waived atomic.Int64

// noteWrite finds the terms that G1 cannot cover. A leader that opens a new assignment cannot tell a fleet whose
// Leases have all been deleted from a first start, so it waits one Lease duration for a term that it has never seen.
func (s *simulation) noteWrite(by *link, stored *lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if horizon := stored.Annotations["flotilla.dev/horizon"]; horizon != "" {
		s.extended[termOf(stored)] = s.extended[termOf(stored)] || strings.Contains(horizon, `"slow"`) || !strings.Contains(horizon, `"lease":"20s"`)
	}
	if stored.Name == "sim.assignment" && strings.Contains(stored.Annotations["flotilla.dev/note"], `"epoch":2,`) {
		for term, extended := range s.extended {
			if _, seen := by.seen.Load(term); extended && !seen {
				s.forgotten[term] = true
			}
		}
	}
}

func (s *simulation) waive(terms ...string) bool {
	if !slices.ContainsFunc(terms, func(term string) bool { return s.forgotten[random(term)] }) {
		return false
	}
	waived.Add(1)
	return true
}
