package ownership

import (
	"flag"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

var (
	schedules = flag.Uint64("schedules", 200, "how many schedules of faults TestSimulation runs")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schedule")
)

// TestSimulation checks G1 throughout each schedule of faults, and G2 once they have ended.
// A seed fixes the faults. It does not fix the order of goroutines that are ready at one instant.
func TestSimulation(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*schedules && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { simulate(t, seed, func(s *simulation) { s.runSchedule(seed) }) })
		})
	}
	t.Logf("overlaps with a term of which every record had been deleted: %d", waived.Load())
}

func (s *simulation) runSchedule(seed uint64) {
	s.mixed = format1 != nil && seed%3 == 0
	size := 1 + s.intN(5)
	switch {
	case seed%10000 == 0:
		size = 100
	case seed%200 == 0:
		size = 6 + s.intN(15)
	}
	s.writeDelay = s.between(time.Second, 30*time.Second)
	if s.chance(2) {
		s.setWebhook(s.erratic)
	}
	for i := range size {
		s.startDrifting(fmt.Sprint("m", i))
	}
	s.wait(s.between(0, 2*nominal))
	for range 4 + s.intN(8) {
		s.fault(size)
		s.wait(s.between(0, []time.Duration{50 * time.Millisecond, time.Second, nominal * 3 / 2}[s.intN(3)]))
	}
	for _, p := range s.live() {
		p.current.Store(int32(fair))
	}
	if len(s.live()) == 0 {
		s.startDrifting("last")
	}
	s.settle(3*(nominal+longestExtra) + 2*nominal)
	for start := time.Now(); !s.hasWritten(); s.wait(time.Second) {
		if time.Since(start) > 3*nominal {
			s.t.Fatal("nothing was written, so nothing was checked")
		}
	}
}

func (s *simulation) hasWritten() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.writing) > 0
}

func (s *simulation) startDrifting(name string) {
	release := present
	if s.mixed && s.chance(2) {
		release = format1
	}
	s.startProgram(name, nominal+time.Duration(s.intN(3)-1)*time.Second, release)
}

func (s *simulation) fault(size int) {
	live := s.live()
	if len(live) == 0 || s.chance(5) {
		// The name may be that of a process that crashed, or of one that is alive.
		s.startDrifting(fmt.Sprint("m", s.intN(size+2)))
		return
	}
	switch p := live[s.intN(len(live))]; s.intN(12) {
	case 0:
		p.stop()
	case 1:
		p.crash()
	case 2:
		w := s.intN(int(weathers))
		for _, p := range live {
			p.current.Store(int32(w))
		}
	case 3:
		p.current.Store(int32(fair))
	case 6:
		p.way.Store(int32(s.intN(int(ways))))
	case 7:
		// Every probe now lies about a member that cannot renew.
		for _, other := range live {
			other.way.Store(int32(rejected))
		}
		p.current.Store(int32(mute))
	case 4, 5:
		s.tamper()
	default:
		p.current.Store(int32(s.intN(int(weathers))))
	}
}

// tamper does to one Lease, or to all, what a careless administrator might.
func (s *simulation) tamper() {
	leases, _ := s.store.list()
	if len(leases) > 0 && !s.chance(4) {
		leases = leases[s.intN(len(leases)):][:1]
	}
	how := s.intN(4)
	for _, stored := range leases {
		changed, kind := stored.DeepCopy(), watch.Modified
		switch how {
		case 0:
			changed.Spec.HolderIdentity = nil
		case 1:
			changed.Annotations = map[string]string{"flotilla.dev/note": "{"}
		default:
			kind = watch.Deleted
		}
		_, _ = s.store.write(kind, changed) // It may lose a race, as a real edit may.
	}
}

// scenario runs a script on a balanced fleet of three.
func scenario(t *testing.T, script func(s *simulation, fleet []*process)) { scenarios(t, 10, script) }

func scenarios(t *testing.T, seeds uint64, script func(s *simulation, fleet []*process)) {
	for seed := range seeds {
		synctest.Test(t, func(t *testing.T) {
			simulate(t, seed, func(s *simulation) {
				fleet := []*process{s.start("a", nominal), s.start("b", nominal), s.start("c", nominal)}
				s.settle(nominal + 5*time.Second)
				s.wait(s.between(0, nominal))
				script(s, fleet)
			})
		})
	}
}

func TestAnOutageMovesNoSlot(t *testing.T) {
	for _, outage := range []weather{refused, stalled} {
		scenario(t, func(s *simulation, fleet []*process) {
			before, _ := s.store.get("sim.assignment")
			for _, p := range fleet {
				p.current.Store(int32(outage))
			}
			s.wait(s.between(time.Second, 6*nominal))
			for _, p := range fleet {
				p.current.Store(int32(fair))
				s.wait(s.between(0, time.Second))
			}
			s.settle(nominal)
			s.wait(2 * nominal)
			if after, _ := s.store.get("sim.assignment"); after != before {
				s.t.Errorf("the assignment changed to %v", after.Annotations)
			}
		})
	}
}

func TestAJoinLeavesTheOtherSlotsRunning(t *testing.T) {
	scenario(t, func(s *simulation, fleet []*process) {
		shares, kept := slots.Spread([]string{"a", "b", "c", "d"}), map[*process]slots.Set{}
		for _, p := range fleet {
			kept[p] = p.writable().Intersect(shares[p.name])
		}
		s.start("d", nominal)
		for start := time.Now(); !s.balanced() && time.Since(start) < nominal; s.wait(5 * time.Millisecond) {
			for p, set := range kept {
				if paused := set.Minus(p.writable()); !paused.Empty() {
					s.t.Fatalf("%s paused slots that stay with it: %s", p.name, paused)
				}
			}
		}
		s.settle(0)
	})
}

func TestAnOldAssignmentThatComesBackIsReplaced(t *testing.T) {
	scenario(t, func(s *simulation, _ []*process) {
		old, _ := s.store.get("sim.assignment")
		s.start("d", nominal)
		s.settle(nominal)
		current, _ := s.store.get("sim.assignment")
		restored := old.DeepCopy()
		restored.ResourceVersion = current.ResourceVersion
		if _, err := s.store.write(watch.Modified, restored); err != nil {
			s.t.Fatal(err)
		}
		s.wait(nominal)
		s.settle(nominal)
	})
}
