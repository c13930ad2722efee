package ownership

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// nominal is the simulated Lease duration. Clocks that run 5% fast or slow make it 19 s or 21 s.
const nominal = 20 * time.Second

// A simulation runs the real election and ownership code on a virtual clock.
type simulation struct {
	t       *testing.T
	ctx     context.Context
	store   *store
	running sync.WaitGroup

	mu        sync.Mutex
	random    *rand.Rand
	processes []*process
	// writing holds, by slot, the last process to send a write, and the time by which all of its writes have landed.
	writing map[int]write
}

type write struct {
	by    *process
	until time.Time
}

type process struct {
	*link
	name   string
	holder *Holder
	// ctx ends when the process is told to stop.
	ctx  context.Context
	stop context.CancelFunc
}

// simulate runs a script, then stops every process.
func simulate(t *testing.T, seed uint64, script func(*simulation)) {
	ctx, cancel := context.WithCancel(t.Context())
	s := &simulation{t: t, ctx: ctx, store: newStore(), random: rand.New(rand.NewPCG(seed, 0)), writing: map[int]write{}}
	defer func() {
		if t.Failed() {
			t.Log("The Leases' history:\n" + s.store.story())
		}
	}()
	defer s.running.Wait()
	defer cancel()
	script(s)
}

func (s *simulation) intN(n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.random.IntN(n)
}

func (s *simulation) chance(oneIn int) bool { return s.intN(oneIn) == 0 }

func (s *simulation) between(low, high time.Duration) time.Duration {
	return low + time.Duration(s.intN(int((high-low)/time.Millisecond)))*time.Millisecond
}

func (s *simulation) start(name string, lease time.Duration) *process {
	p := &process{link: &link{sim: s, lease: lease}, name: name}
	p.ctx, p.stop = context.WithCancel(s.ctx)
	timings := election.Timings{LeaseDuration: lease, RenewPeriod: lease / 5}
	member, err := election.NewMember(election.Options{Leases: p.link, Fleet: "sim", Name: name, Timings: timings})
	if err != nil {
		s.t.Fatal(err)
	}
	p.holder = NewHolder(Config{
		Member: member, Timings: timings, Logger: zap.NewNop(),
		Scope: func() Scope { return Scope{} }, Gained: func(slots.Set) { s.checkSoon() }, Lost: func(slots.Set, time.Duration) {},
	})
	p.holder.spread = spread
	s.mu.Lock()
	s.processes = append(s.processes, p)
	s.mu.Unlock()
	s.running.Go(func() { p.holder.Run(p.ctx) })
	s.running.Go(p.work)
	return p
}

var spreads sync.Map

// spread remembers the ring's answers, since schedules keep asking about the same few names.
func spread(names []string) map[string]slots.Set {
	key := fmt.Sprint(names)
	shares, known := spreads.Load(key)
	if !known {
		shares = slots.Spread(names)
		spreads.Store(key, shares)
	}
	return shares.(map[string]slots.Set)
}

// crash leaves the process no way to say goodbye.
func (p *process) crash() {
	p.current.Store(int32(refused))
	p.stop()
}

func (s *simulation) all() []*process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.processes)
}

func (s *simulation) live() []*process {
	return slices.DeleteFunc(s.all(), func(p *process) bool { return p.ctx.Err() != nil })
}

// work writes through the real gate, in the first slots that the process holds. It does so whatever
// the weather, as it could to another cluster, and it ignores its context.
func (p *process) work() {
	gated, err := election.Gate(&rest.Config{Host: "http://workloads.invalid", Transport: p})
	if err != nil {
		p.sim.t.Error(err)
		return
	}
	const busySlots = 6
	for sleep(p.ctx, 2*time.Second) {
		for slot := range busySlots {
			ctx, leave, held := p.holder.Enter(slot)
			if !held {
				continue
			}
			p.sim.running.Go(func() {
				defer leave()
				if p.sim.chance(10) {
					sleep(p.sim.ctx, p.sim.between(0, 2*nominal))
				}
				request, _ := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPut, fmt.Sprint(gated.Host, "/", slot), nil)
				if response, err := gated.Transport.RoundTrip(request); err == nil {
					response.Body.Close()
				}
			})
		}
	}
}

// RoundTrip is the workloads' server. A write lands at any time up to its time-out, answered or not.
func (p *process) RoundTrip(request *http.Request) (*http.Response, error) {
	s := p.sim
	slot, _ := slots.Parse(request.URL.Path[1:])
	limit, err := time.ParseDuration(request.URL.Query().Get("timeout"))
	if err != nil {
		limit = time.Minute // An API server's default.
	}
	takes := 10 * time.Millisecond
	if s.chance(10) {
		takes = s.between(0, limit)
	}
	now := time.Now()
	s.mu.Lock()
	last := s.writing[slot]
	if last.by != p && last.until.After(now) {
		s.t.Errorf("G1: at %s, %s writes in slot %d, where a write of %s is under way until %s", clock(now), p.name, slot, last.by.name, clock(last.until))
	}
	s.writing[slot] = write{p, slices.MaxFunc([]time.Time{last.until, now.Add(takes)}, time.Time.Compare)}
	s.mu.Unlock()
	if takes > time.Second && s.chance(2) {
		return &http.Response{StatusCode: http.StatusInternalServerError + s.intN(5), Body: http.NoBody}, nil
	}
	<-time.After(takes)
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func clock(t time.Time) string { return t.Format("04:05.000") }

// checkSoon is called at the only two steps that let a process write more: a grant, and the reply to a renewal.
// The virtual clock moves on once the process has taken that in.
func (s *simulation) checkSoon() { time.AfterFunc(time.Nanosecond, s.checkHolders) }

// checkHolders checks G1 over all slots: no two processes could write in one at this moment.
func (s *simulation) checkHolders() {
	var writable slots.Set
	holders := map[*process]slots.Set{}
	for _, p := range s.all() {
		if held := p.writable(); !held.Empty() {
			for other, theirs := range holders {
				// The sets were not read at one instant, so look at the earlier one again.
				if !writable.Intersect(held).Empty() && !theirs.Intersect(held).Intersect(other.writable()).Empty() {
					s.t.Errorf("G1: at %s, both %s and %s may write in slots %s", clock(time.Now()), p.name, other.name, theirs.Intersect(held))
				}
			}
			holders[p], writable = held, writable.Union(held)
		}
	}
}

func (p *process) writable() slots.Set {
	term := p.holder.Term()
	if held := p.holder.Held(); term != nil && term.Fresh() {
		return held
	}
	return slots.Set{}
}

func (s *simulation) wait(period time.Duration) { sleep(s.ctx, period) }

// balanced reports whether the live processes hold exactly what the ring gives their names.
func (s *simulation) balanced() bool {
	held := map[string]slots.Set{}
	var names []string
	for _, p := range s.live() {
		if !slices.Contains(names, p.name) {
			names = append(names, p.name)
		}
		held[p.name] = held[p.name].Union(p.writable())
	}
	var all slots.Set
	for _, set := range held {
		if set.Empty() {
			return false
		}
		all = all.Union(set)
	}
	if all != slots.Full() {
		return false
	}
	return maps.Equal(held, spread(slices.Sorted(slices.Values(names))))
}

// settle checks G2, and returns how long it took to hold.
func (s *simulation) settle(limit time.Duration) time.Duration {
	s.t.Helper()
	start := time.Now()
	for !s.balanced() && !s.t.Failed() {
		if time.Since(start) > limit {
			leases, _ := s.store.list()
			for _, l := range leases {
				s.t.Logf("%s: %v %.300v", l.Name, l.Spec.String(), l.Annotations)
			}
			s.t.Fatalf("G2: the slots are not shared out after %s", limit)
		}
		s.wait(time.Second)
	}
	return time.Since(start)
}
