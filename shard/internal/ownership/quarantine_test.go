package ownership

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

const poisonedSlot = 500

// serve has the slot's holder begin each piece of work, and returns it with the work that was let in.
func (s *simulation) serve(work ...string) (holder *process, done map[string]func()) {
	s.settle(3 * nominal)
	holder, done = s.poisonedHolder(), map[string]func(){}
	for _, name := range work {
		_, finish, err := holder.holder.Announce(s.ctx, poisonedSlot, func() string { return name })
		if err == nil {
			done[name] = finish
		} else if !errors.Is(err, ErrQuarantined) {
			s.t.Fatal(err)
		}
	}
	return holder, done
}

func (s *simulation) poisonedHolder() *process {
	live := s.live()
	return live[slices.IndexFunc(live, func(p *process) bool { return p.writable().Has(poisonedSlot) })]
}

func (s *simulation) assignment() Assignment {
	stored, _ := s.store.get("sim.assignment")
	a, err := Decode(stored.Annotations["flotilla.dev/note"])
	if err != nil {
		s.t.Fatal(err)
	}
	return a
}

func (s *simulation) crashAndRestart(p *process) {
	p.crash()
	s.start(p.name, nominal)
	s.wait(nominal + 5*time.Second)
}

func TestWorkThatKillsItsHoldersIsQuarantined(t *testing.T) {
	scenario(t, func(s *simulation, _ []*process) {
		for range 2 {
			holder, _ := s.serve("bystander", "poison")
			s.crashAndRestart(holder)
		}
		_, done := s.serve("bystander")
		done["bystander"]()
		for range maxStrikes {
			holder, _ := s.serve("poison")
			s.crashAndRestart(holder)
		}

		_, done = s.serve("poison", "bystander")
		if done["poison"] != nil || done["bystander"] == nil {
			s.t.Fatalf("let in: %v", done)
		}
		done["bystander"]()
		s.wait(probation + nominal)
		if got := fmt.Sprint(s.assignment().Strikes); got != "map[poison:2]" {
			s.t.Errorf("the strikes are %s", got)
		}
	})
}

func TestWorkThatWaitsForTheAPIServerAtEveryDeathIsNotQuarantined(t *testing.T) {
	scenario(t, func(s *simulation, _ []*process) {
		for range 3 + maxStrikes {
			s.settle(3 * nominal)
			holder := s.poisonedHolder()
			ctx, _, err := holder.holder.Announce(s.ctx, poisonedSlot, func() string { return "slow" })
			if err != nil {
				s.t.Fatal(err)
			}
			Await(ctx)
			s.crashAndRestart(holder)
		}
	})
}

func TestWorkThatWasOnlyCutOffIsNotQuarantined(t *testing.T) {
	scenario(t, func(s *simulation, _ []*process) {
		for range 3 {
			holder, done := s.serve("innocent")
			holder.current.Store(int32(refused))
			s.wait(nominal + 5*time.Second)
			done["innocent"]()
			s.wait(s.between(0, nominal))
			holder.current.Store(int32(fair))
		}
		s.wait(probation + nominal)
		if strikes := s.assignment().Strikes; len(strikes) > 0 {
			s.t.Errorf("the strikes are %v", strikes)
		}
	})
}

func TestOnlyADeathMakesSlotsSuspectAndNotForLong(t *testing.T) {
	scenario(t, func(s *simulation, fleet []*process) {
		fleet[0].stop()
		s.settle(nominal)
		if suspect := s.assignment().Suspect; !suspect.Empty() {
			s.t.Errorf("after a goodbye, %d slots are suspect", suspect.Len())
		}
		held := fleet[1].writable()
		fleet[1].crash()
		s.settle(2 * nominal)
		if suspect := s.assignment().Suspect; suspect != held {
			s.t.Errorf("after a death, %d slots are suspect, want %d", suspect.Len(), held.Len())
		}
		s.wait(suspicion + time.Second)
		if suspect := s.assignment().Suspect; !suspect.Empty() {
			s.t.Errorf("%d slots stay suspect", suspect.Len())
		}
	})
}
