package decide

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
)

const (
	cooldown = time.Minute
	timeout  = 2 * time.Minute
)

// world is a fleet reduced to its stored objects. Each step makes one write, so that a crash, a rebalance or
// a slow replica is nothing but a delay before the next step.
type world struct {
	now     time.Time
	ledger  ledger.Ledger
	members []*member
	broken  bool
	// turns are the times at which pods were created for paced syntheses.
	turns []time.Time
	runs  int
}

type member struct {
	Observed
	claim func() // stores the record whose ticket was taken; a crash loses it
	turns int
}

func newWorld(size int, policy ledger.Policy) *world {
	w := &world{now: noon, ledger: ledger.Ledger{Policy: policy}}
	synth := settled(editSynth).Synthesizer
	for i := range size {
		m := &member{Observed: settled()}
		m.Synthesizer, m.Composition.UID = synth, types.UID(fmt.Sprint(i))
		w.members = append(w.members, m)
	}
	return w
}

func (w *world) step(m *member) {
	w.ledger.Expire(w.now)
	if claim := m.claim; claim != nil {
		m.claim = nil
		claim()
		return
	}
	m.settle(&w.ledger, w.now)
	if eno.Running(m.Composition.Status.InFlightSynthesis) {
		w.run(m)
		return
	}
	m.Pods = nil
	if cause, wait := m.need(w.now); cause != None && wait == 0 {
		w.runs++
		m.UUID = fmt.Sprint(w.runs)
		record := m.record(cause, w.now)
		if ok, _ := w.ledger.Admits(m.ticket(record)); ok {
			w.ledger.Take(m.ticket(record))
			m.claim = func() { m.Composition.Status.InFlightSynthesis = record }
		}
	}
}

func (w *world) run(m *member) {
	status := &m.Composition.Status
	switch record := status.InFlightSynthesis; {
	case m.Pods == nil && !w.now.Before(m.deadline(record)), m.Pods != nil && w.broken:
		fail(&m.Observed)
		record.Canceled.Time = w.now
	case m.Pods != nil:
		status.CurrentSynthesis, status.InFlightSynthesis = record, nil
	default:
		m.Pods = []*corev1.Pod{{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(w.now.Truncate(time.Second))}}}
		if m.ticket(record).Paced {
			w.turns = append(w.turns, w.now)
			m.turns++
		}
	}
}

// drain lets every Composition go on, undisturbed, for as long as a whole rollout can take.
func (w *world) drain() {
	for end := w.now.Add(time.Duration(len(w.members))*2*cooldown + 2*maxBackoff); w.now.Before(end); w.now = w.now.Add(5 * time.Second) {
		for _, m := range w.members {
			w.step(m)
		}
	}
}

func (w *world) shuffle(t *rapid.T, extra map[string]func(*rapid.T)) {
	pick := rapid.SampledFrom(w.members)
	actions := map[string]func(*rapid.T){
		"step": func(t *rapid.T) {
			m := pick.Draw(t, "member")
			for range rapid.IntRange(1, 5).Draw(t, "steps") {
				w.step(m)
			}
		},
		"crash": func(t *rapid.T) { pick.Draw(t, "member").claim = nil },
		"wait": func(t *rapid.T) {
			w.now = w.now.Add(time.Duration(rapid.IntRange(1, 70_000).Draw(t, "ms")) * time.Millisecond)
		},
		"": func(t *rapid.T) {
			live := 0
			for _, m := range w.members {
				if record := m.Composition.Status.InFlightSynthesis; eno.Running(record) && w.now.Before(m.deadline(record)) {
					live++
				}
			}
			if live > w.ledger.Policy.Concurrency {
				t.Fatalf("%d syntheses run at once", live)
			}
		},
	}
	for name, action := range extra {
		actions[name] = action
	}
	t.Repeat(actions)
}

func TestRolloutKeepsItsPaceAndForgetsNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(rapid.IntRange(1, 6).Draw(t, "size"), ledger.Policy{Concurrency: rapid.IntRange(1, 3).Draw(t, "cap"), Cooldown: cooldown})
		w.shuffle(t, map[string]func(*rapid.T){
			"edit": func(t *rapid.T) { editSpec(&rapid.SampledFrom(w.members).Draw(t, "member").Observed) },
		})
		w.drain()
		for i := 1; i < len(w.turns); i++ {
			if gap := w.turns[i].Sub(w.turns[i-1]); gap < cooldown {
				t.Fatalf("two turns started %s apart", gap)
			}
		}
		for i, m := range w.members {
			if eno.Behind(m.Composition.Status.CurrentSynthesis, m.Synthesizer) || m.turns > 1 {
				t.Fatalf("member %d had %d turns, and is at %+v", i, m.turns, m.Composition.Status)
			}
		}
		if len(w.ledger.Tickets)+len(w.ledger.Started) > 0 {
			t.Fatalf("the ledger still holds %+v", w.ledger)
		}
	})
}

func TestBadRolloutHaltsAndAFixResumesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(1, 3).Draw(t, "limit")
		w := newWorld(6, ledger.Policy{Concurrency: 10, Cooldown: cooldown, FailureLimit: limit})
		w.broken = true
		w.drain()
		w.shuffle(t, nil)
		if len(w.turns) != limit {
			t.Fatalf("the broken Synthesizer reached %d Compositions, want %d", len(w.turns), limit)
		}
		w.broken = false
		if rapid.Bool().Draw(t, "fixed by an edit") {
			editSynth(&w.members[0].Observed)
		}
		w.drain()
		for i, m := range w.members {
			if eno.Behind(m.Composition.Status.CurrentSynthesis, m.Synthesizer) {
				t.Fatalf("member %d was left behind: %+v", i, w.ledger)
			}
		}
	})
}

// A Composition that is edited all the time takes no turns, and so cannot keep the others from theirs.
func TestBusyCompositionStarvesNobody(t *testing.T) {
	w := newWorld(4, ledger.Policy{Concurrency: 10, Cooldown: cooldown})
	for ; w.now.Before(noon.Add(2*cooldown + 10*time.Second)); w.now = w.now.Add(time.Second / 2) {
		editSpec(&w.members[0].Observed)
		for _, m := range w.members {
			w.step(m)
		}
	}
	if len(w.turns) != 3 {
		t.Errorf("%d turns were taken in two cooldowns, want 3", len(w.turns))
	}
}

func TestOrderIsANewPermutationForEachChange(t *testing.T) {
	w := newWorld(20, ledger.Policy{})
	order := func() []*member {
		return slices.SortedFunc(slices.Values(w.members), func(a, b *member) int {
			return cmp.Compare(a.Position(SynthesizerChanged).Rank, b.Position(SynthesizerChanged).Rank)
		})
	}
	before := order()
	editSynth(&w.members[0].Observed)
	if slices.Equal(before, order()) {
		t.Error("two changes have the same order")
	}
	last := order()[len(before)-1]
	start(SynthesizerChanged)(&last.Observed)
	last.Composition.Status.InFlightSynthesis.Canceled = &metav1.Time{Time: noon}
	if order()[0] != last {
		t.Error("a Composition that failed does not come first")
	}
}
