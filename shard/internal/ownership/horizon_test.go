package ownership

import (
	"flag"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

var scenarioSeeds = flag.Uint64("scenario-seeds", 2, "how often each scenario of the horizon runs")

// quickFailover is 3 s at the default timings, which are half of the simulation's.
const quickFailover = 2 * 3 * time.Second

// served returns the slots that live processes serve.
func (s *simulation) served() (served slots.Set) {
	for _, p := range s.live() {
		served = served.Union(p.writable())
	}
	return served
}

// within fails unless a condition comes to hold in time, and returns how long that took.
func (s *simulation) within(limit time.Duration, what string, holds func() bool) time.Duration {
	s.t.Helper()
	start := time.Now()
	for ; !holds(); s.wait(50 * time.Millisecond) {
		if time.Since(start) > limit {
			s.t.Fatalf("after %s, still waiting for %s", limit, what)
		}
	}
	return time.Since(start)
}

func (s *simulation) allServed() bool { return s.served() == slots.Full() }

func (s *simulation) holderOf(slot int) *process {
	for _, p := range s.live() {
		if p.writable().Has(slot) {
			return p
		}
	}
	return nil
}

// staysPut fails if the assignment changes while something goes on.
func (s *simulation) staysPut(while func()) {
	s.t.Helper()
	before, _ := s.store.get("sim.assignment")
	while()
	if after, _ := s.store.get("sim.assignment"); after != before {
		s.t.Errorf("the assignment changed to %.200v", after.Annotations)
	}
}

// landsIn waits for a write to get through in a slot.
func (s *simulation) landsIn(slot int, limit time.Duration) {
	s.t.Helper()
	landed := func() int {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.landed[slot]
	}
	before := landed()
	s.within(limit, "a write to get through", func() bool { return landed() > before })
}

// slowDown puts a webhook of 30 s on slot 0, and returns that slot's holder while a write has most of it to go.
func (s *simulation) slowDown() *process {
	s.setWebhook(func(slot int) time.Duration {
		if slot == 0 {
			return 30 * time.Second
		}
		return 0
	})
	s.within(3*nominal, "a slow write", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return time.Until(s.writing[0].until) > 29*time.Second
	})
	s.setWebhook(func(int) time.Duration { return 0 })
	return s.holderOf(0)
}

// onlySlot0Waits checks that all other slots are served in time, and that slot 0 follows. G1 checks that it is not early.
func (s *simulation) onlySlot0Waits(limit time.Duration, gone *process) {
	s.t.Helper()
	s.within(limit, "the other slots", func() bool { return gone.held().Empty() && s.served().Union(slots.NewSet(0)) == slots.Full() })
	s.landsIn(0, 5*nominal)
	s.wait(2 * nominal)
	s.within(0, "slot 0", s.allServed)
}

func TestACrashCostsOneHorizonTheLeadersToo(t *testing.T) {
	for victim := range 3 {
		for _, restart := range []bool{false, true} {
			scenarios(t, *scenarioSeeds, func(s *simulation, fleet []*process) {
				if fleet[victim].crash(); restart {
					s.start(fleet[victim].name, nominal)
				}
				s.within(quickFailover, "its slots", s.allServed)
			})
		}
	}
}

func TestWithoutProbesACrashCostsOneLeaseDuration(t *testing.T) {
	for victim := range 3 {
		scenarios(t, *scenarioSeeds, func(s *simulation, fleet []*process) {
			for _, p := range fleet {
				p.way.Store(int32(dropped))
			}
			fleet[victim].crash()
			s.within(nominal+2*time.Second, "its slots", s.allServed)
		})
	}
}

func TestAMemberThatIsOnlyBusyKeepsItsSlots(t *testing.T) {
	for victim := range 3 {
		// The first answers probes, and the second leaves them waiting.
		for _, busy := range []weather{mute, stalled} {
			scenarios(t, *scenarioSeeds, func(s *simulation, fleet []*process) {
				s.staysPut(func() {
					fleet[victim].current.Store(int32(busy))
					s.wait(nominal * 2 / 5)
					fleet[victim].current.Store(int32(fair))
					s.wait(nominal)
				})
			})
		}
	}
}

func TestRefusedProbesOfAMemberThatWasNeverReachedMeanNothing(t *testing.T) {
	scenarios(t, *scenarioSeeds, func(s *simulation, fleet []*process) {
		for _, p := range fleet {
			p.way.Store(int32(rejected))
		}
		late := s.start("d", nominal)
		s.settle(nominal)
		s.staysPut(func() {
			late.current.Store(int32(stalled))
			s.wait(nominal / 2)
			late.current.Store(int32(fair))
			s.wait(nominal)
		})
	})
}

func TestAProbeThatLiesCostsNoSafety(t *testing.T) {
	for victim := range 3 {
		scenarios(t, *scenarioSeeds, func(s *simulation, fleet []*process) {
			for _, p := range fleet {
				p.way.Store(int32(rejected))
			}
			fleet[victim].current.Store(int32(stalled))
			s.within(quickFailover, "a false revocation", func() bool {
				return fleet[(victim+1)%3].held().Union(fleet[(victim+2)%3].held()) == slots.Full()
			})
			s.wait(nominal)
		})
	}
}

func TestASlowWriteGetsThrough(t *testing.T) {
	scenarios(t, *scenarioSeeds, func(s *simulation, _ []*process) {
		s.setWebhook(func(int) time.Duration { return 30 * time.Second })
		s.wait(time.Second)
		s.staysPut(func() { s.landsIn(0, 6*nominal) })
	})
}

func TestASlowWriteHoldsUpItsOwnSlotAlone(t *testing.T) {
	t.Run("crash", func(t *testing.T) {
		scenarios(t, *scenarioSeeds, func(s *simulation, _ []*process) {
			victim := s.slowDown()
			victim.crash()
			s.onlySlot0Waits(quickFailover, victim)
		})
	})
	t.Run("stop", func(t *testing.T) {
		scenarios(t, *scenarioSeeds, func(s *simulation, _ []*process) {
			victim := s.slowDown()
			victim.stop()
			s.onlySlot0Waits(nominal*3/4, victim)
		})
	})
	t.Run("drain", func(t *testing.T) {
		scenarios(t, *scenarioSeeds, func(s *simulation, _ []*process) {
			victim, orders := s.slowDown(), &lease{}
			orders.Name, orders.Annotations = "sim.orders", map[string]string{"flotilla.dev/note": string(encode(Orders{Drained: []string{victim.name}}))}
			if _, err := s.store.write(watch.Added, orders); err != nil {
				s.t.Fatal(err)
			}
			s.onlySlot0Waits(quickFailover, victim)
		})
	})
	t.Run("lost assignment", func(t *testing.T) {
		scenarios(t, *scenarioSeeds, func(s *simulation, _ []*process) {
			s.slowDown()
			s.remove("sim.assignment")
			s.within(quickFailover, "all but slot 0", func() bool { return s.served() == slots.Full().Minus(slots.NewSet(0)) })
			s.settle(3 * nominal)
		})
	})
	t.Run("crash and a deleted Lease", func(t *testing.T) {
		scenarios(t, *scenarioSeeds, func(s *simulation, _ []*process) {
			victim := s.slowDown()
			victim.crash()
			s.remove("sim.member." + victim.name)
			s.onlySlot0Waits(nominal+2*time.Second, victim)
		})
	})
}

// remove deletes the Leases whose names start with a prefix.
func (s *simulation) remove(prefix string) {
	s.wait(50 * time.Millisecond) // Renewals of a crashed process may still be on their way.
	leases, _ := s.store.list()
	for _, stored := range leases {
		if strings.HasPrefix(stored.Name, prefix) {
			_, _ = s.store.write(watch.Deleted, stored)
		}
	}
}

func TestALeaderThatNeverSawATermWaitsForItsSlowWrite(t *testing.T) {
	t.Run("the assignment names it", func(t *testing.T) {
		scenarios(t, *scenarioSeeds, func(s *simulation, fleet []*process) {
			s.slowDown()
			for _, p := range fleet {
				p.crash()
			}
			s.remove("sim.member.")
			s.start("d", nominal)
			s.landsIn(0, 3*nominal+longestExtra)
			s.settle(nominal + longestExtra)
		})
	})
	t.Run("another member saw it", func(t *testing.T) {
		scenarios(t, *scenarioSeeds, func(s *simulation, fleet []*process) {
			victim := s.slowDown()
			victim.crash()
			// The others hear of the deletions, but cannot take the lead.
			for _, p := range fleet {
				p.current.CompareAndSwap(int32(fair), int32(mute))
			}
			s.remove("sim.")
			s.start("d", nominal)
			s.wait(time.Second)
			for _, p := range s.live() {
				p.current.Store(int32(fair))
			}
			s.within(3*nominal, "slots for the newcomer", func() bool { return s.holderOf(0) != nil })
			s.mu.Lock()
			defer s.mu.Unlock()
			if last := s.writing[0]; last.by == victim && time.Until(last.until) > 0 {
				s.t.Errorf("slot 0 was granted %s before its slow write had ended", time.Until(last.until))
			}
		})
	})
}

func TestAnOldCopyOfALeaseDoesNotShortenItsHorizon(t *testing.T) {
	scenarios(t, *scenarioSeeds, func(s *simulation, _ []*process) {
		name := "sim.member." + s.holderOf(0).name
		old, _ := s.store.get(name)
		victim := s.slowDown()
		victim.crash()
		s.wait(50 * time.Millisecond)
		current, _ := s.store.get(name)
		restored := old.DeepCopy()
		restored.ResourceVersion = current.ResourceVersion
		if _, err := s.store.write(watch.Modified, restored); err != nil {
			s.t.Fatal(err)
		}
		s.settle(2*nominal + longestExtra)
		s.landsIn(0, 3*nominal)
	})
}

func TestSlowLeaseWritesSlowTheFleetAndDoNotStopIt(t *testing.T) {
	for _, delay := range []time.Duration{7 * time.Second, 20 * time.Second, 30 * time.Second} {
		scenarios(t, *scenarioSeeds, func(s *simulation, fleet []*process) {
			s.writeDelay = delay
			s.staysPut(func() {
				for _, p := range fleet {
					p.current.Store(int32(sluggish))
				}
				s.wait(5 * delay)
				s.landsIn(0, 4*delay)
				s.setWebhook(func(int) time.Duration { return delay })
				s.wait(delay)
				s.landsIn(0, 20*delay)
			})
			s.setWebhook(func(int) time.Duration { return 0 })
			victim := s.holderOf(0)
			for ; victim == nil; victim = s.holderOf(0) {
				s.wait(time.Second)
			}
			for _, p := range fleet {
				p.way.Store(int32(dropped))
			}
			victim.crash()
			s.wait(time.Minute)
			s.landsIn(0, 15*delay)
		})
	}
}

func TestAnIdleMemberRenewsOnceInEachPeriod(t *testing.T) {
	scenarios(t, *scenarioSeeds, func(s *simulation, fleet []*process) {
		for _, p := range fleet {
			p.idle.Store(true)
		}
		s.wait(3 * nominal)
		start := s.store.writes()
		s.wait(10 * nominal)
		// Three members and the leader, five times in each Lease duration.
		if renewals := s.store.writes() - start; renewals > 4*5*10 {
			s.t.Errorf("%d writes of Leases", renewals)
		}
	})
}
