// This file joins the tests of package ownership, beside that package and election as format 1 had them.

package ownership

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/flotilla-dev/flotilla/shard/internal/ownership/format1/election"
	old "github.com/flotilla-dev/flotilla/shard/internal/ownership/format1/ownership"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

func init() {
	format1 = func(p *process) program {
		timings := election.Timings{LeaseDuration: p.lease, RenewPeriod: p.lease / 5}
		member, err := election.NewMember(election.Options{Leases: p.link, Fleet: "sim", Name: p.name, Timings: timings})
		if err != nil {
			p.sim.t.Fatal(err)
		}
		h := old.NewHolder(old.Config{
			Member: member, Timings: timings, Logger: zap.NewNop(),
			Scope: func() old.Scope { return old.Scope{} }, Gained: func(slots.Set) { p.sim.checkSoon() }, Lost: func(slots.Set, time.Duration) {},
		})
		h.SetSpread(spread)
		return program{
			run: h.Run, enter: h.Enter, held: h.Held, gate: election.Gate, probes: http.NotFoundHandler(),
			writable: func() slots.Set {
				if held := h.Held(); h.Fresh() {
					return held
				}
				return slots.Set{}
			},
			writer: func() string {
				if term := h.Term(); term != nil && term.Fresh() {
					return string(term.ID())
				}
				return ""
			},
		}
	}
}

// underFormat1 runs a script on a fleet whose leader, and no other member, has format 1.
func underFormat1(t *testing.T, script func(s *simulation, leader, member *process)) {
	for seed := range uint64(5) {
		synctest.Test(t, func(t *testing.T) {
			simulate(t, seed, func(s *simulation) {
				leader := s.startProgram("b", nominal, format1)
				s.wait(time.Second)
				member := s.start("a", nominal)
				s.start("c", nominal)
				s.settle(2 * nominal)
				s.wait(s.between(0, nominal))
				script(s, leader, member)
			})
		})
	}
}

func TestFormat1AsLeaderDoesNotDelayAFailover(t *testing.T) {
	underFormat1(t, func(s *simulation, _, member *process) {
		member.crash()
		s.within(quickFailover, "its slots", s.allServed)
	})
}

func TestFormat1IsNotRevokedEarly(t *testing.T) {
	underFormat1(t, func(s *simulation, leader, _ *process) {
		leader.crash()
		if took := s.within(nominal+2*time.Second, "its slots", s.allServed); took < nominal*7/10 {
			s.t.Errorf("it was revoked after %s", took)
		}
	})
}

func TestFormat1WaitsForASlowWrite(t *testing.T) {
	for _, end := range []func(*process){(*process).crash, func(p *process) { p.stop() }} {
		underFormat1(t, func(s *simulation, leader, _ *process) {
			if leader.held().Has(0) {
				s.t.Fatal("slot 0 must be a newer member's")
			}
			end(s.slowDown())
			s.settle(2*nominal + longestExtra)
			s.landsIn(0, 3*nominal)
		})
	}
}
