package fleet_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// run runs a command against the scene's fleet, and expects its output to contain a text.
func (s scene) run(command, want string) {
	s.t.Helper()
	if got := bed.Flotilla(s.t, append(strings.Fields(command), "-n", s.Namespace)...); !strings.Contains(got.Stdout+got.Stderr, want) {
		s.t.Fatalf("%s: got %+v, want %q", command, got, want)
	}
}

func TestFreezeStopsEveryWriteUntilThaw(t *testing.T) {
	s := newScene(t, 2, 30)
	s.load.Release("web:2")
	asked := time.Now()
	s.run("freeze", "frozen\n")
	start := time.Now()
	s.run("status", "Frozen:  all controllers")

	// The order binds a replica that comes later, and the slots still move.
	s.load.Release("web:3")
	_, err := s.Add()
	testbed.Must(t, err)
	s.settled()
	testbed.Consistently(t, time.Second, "no writes", func() error {
		if turns := s.turns(start); len(turns) > 0 {
			return fmt.Errorf("%v were written", turns)
		}
		return nil
	})
	s.logFreeze(asked, start)
	s.run("thaw --controller rollout", "thawed\n")
	s.load.WaitHealthy("web:3")
	s.run("freeze --controller rollouts", `no controller "rollouts"`)
}

// logFreeze says how long after the order the last write was answered.
func (s scene) logFreeze(asked, confirmed time.Time) {
	s.t.Helper()
	orders, err := bed.Audit(func(r testbed.Request) bool {
		return r.Wrote() && r.Namespace == s.Namespace && strings.HasSuffix(r.Name, ".orders") && r.Received.After(asked)
	})
	if err != nil || len(orders) != 1 {
		s.t.Fatalf("the orders were written %d times: %v", len(orders), err)
	}
	ordered := orders[0].Received
	writes, err := s.Writes(ordered.Add(-time.Second))
	testbed.Must(s.t, err)
	before, last := 0, ordered
	for _, write := range writes {
		if write.Received.Before(ordered) {
			before++
		}
		if write.Answered.After(last) {
			last = write.Answered
		}
	}
	s.t.Logf("%d writes in the second before the order, and %d after it; the last was answered after %s, and the command returned after %s",
		before, len(writes)-before, last.Sub(ordered).Round(time.Millisecond), confirmed.Sub(ordered).Round(time.Millisecond))
}

func TestDrainMovesAReplicasSlotsAway(t *testing.T) {
	s := newScene(t, 2, 10)
	drained, other := s.Live()[0], s.Live()[1]
	s.run("drain "+drained.Name, drained.Name+" drained\n")
	s.run("status", "drained")
	s.run("drain "+other.Name, "no other member could take the slots")
	s.run("drain nobody", `no member "nobody"`)
	start := time.Now()
	s.load.Release("web:2")
	s.load.WaitHealthy("web:2")
	for name, turns := range s.turns(start) {
		if len(turns) != 1 || turns[0] != other.Name {
			t.Errorf("%s was written by %v", name, turns)
		}
	}

	// Slots go to a drained replica rather than to nobody.
	other.Terminate()
	testbed.Must(t, errors.Join(other.Wait(t.Context()), s.WaitBalanced(t.Context())))
	_, err := s.Add()
	testbed.Must(t, err)
	s.run("undrain "+drained.Name, drained.Name+" undrained\n")
	s.settled()
}
