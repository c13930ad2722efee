package ownership

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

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
	// mixed has every other process run format 1.
	mixed bool
	// writeDelay is how long sluggish weather holds up a write of a Lease.
	writeDelay   time.Duration
	translations sync.Map

	mu        sync.Mutex
	random    *rand.Rand
	processes []*process
	// writing holds, by slot, the last process to send a write, and the time by which all of its writes have landed.
	writing map[int]write
	// webhook returns how long the next write in a slot needs.
	webhook func(slot int) time.Duration
	// landed counts, by slot, the writes that were answered as done.
	landed map[int]int
	// extended holds the terms whose horizon has reached past the Lease duration, and forgotten those of them that G1 cannot cover.
	extended, forgotten map[string]bool
}

type process struct {
	*link
	program
	name string
	// holder is nil in a process of format 1.
	holder *Holder
	// ctx ends when the process is told to stop.
	ctx  context.Context
	stop context.CancelFunc
	// exited says that it listens no more, and way what becomes of its probes of others.
	exited atomic.Bool
	way    atomic.Int32
	// idle keeps it from writing.
	idle atomic.Bool
}

// A program is what the simulation needs of a release.
type program struct {
	run   func(context.Context)
	enter func(slot int) (ctx context.Context, leave func(), ok bool)
	gate  func(*rest.Config) (*rest.Config, error)
	// writable returns the held slots while the Lease is fresh.
	held, writable func() slots.Set
	// writer returns its term, if it may begin a write at this instant.
	writer func() string
	probes http.Handler
}

// format1 is set by a file that test/upgrade adds to this package, together with that release's code.
var format1 func(*process) program

// simulate runs a script, then stops every process.
func simulate(t *testing.T, seed uint64, script func(*simulation)) {
	ctx, cancel := context.WithCancel(t.Context())
	s := &simulation{t: t, ctx: ctx, store: newStore(), random: rand.New(rand.NewPCG(seed, 0)), writeDelay: 12 * time.Second}
	s.writing, s.landed, s.extended, s.forgotten = map[int]write{}, map[int]int{}, map[string]bool{}, map[string]bool{}
	s.setWebhook(func(int) time.Duration { return 0 })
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
	return s.startProgram(name, lease, present)
}

func (s *simulation) startProgram(name string, lease time.Duration, release func(*process) program) *process {
	p := &process{link: &link{sim: s, lease: lease}, name: name}
	p.ctx, p.stop = context.WithCancel(s.ctx)
	p.program = release(p)
	s.mu.Lock()
	s.processes = append(s.processes, p)
	s.mu.Unlock()
	s.running.Go(func() {
		defer p.exited.Store(true)
		p.run(p.ctx)
	})
	s.running.Go(p.work)
	return p
}

func present(p *process) program {
	timings := election.Timings{LeaseDuration: p.lease, RenewPeriod: p.lease / 5}
	member, err := election.NewMember(election.Options{
		Leases: p.link, Fleet: "sim", Name: p.name, Timings: timings, Address: p.name + ":80", ProbeTransport: transport(p.probe),
	})
	if err != nil {
		p.sim.t.Fatal(err)
	}
	h := NewHolder(Config{
		Member: member, Timings: timings,
		Scope: func() Scope { return Scope{} }, Gained: func(slots.Set) { p.sim.checkSoon() }, Lost: func(slots.Set, time.Duration) {},
	})
	h.spread, p.holder = spread, h
	return program{
		run: h.Run, enter: h.Enter, held: h.Held, gate: election.Gate, probes: member,
		writable: func() slots.Set {
			if held := h.Held(); h.Fresh() {
				return held
			}
			return slots.Set{}
		},
		writer: func() string {
			if term := h.Term(); term != nil && term.Horizon() > 0 {
				return string(term.ID())
			}
			return ""
		},
	}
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
	p.exited.Store(true)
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
