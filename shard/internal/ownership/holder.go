package ownership

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/flotilla-dev/flotilla/election"
	"github.com/flotilla-dev/flotilla/shard/internal/slots"
)

// grace is how long work in flight may go on in a slot that is leaving.
const grace = 250 * time.Millisecond

// Config connects a Holder to the work that it admits.
type Config struct {
	Member  *election.Member
	Timings election.Timings
	Logger  logr.Logger
	// Scope returns what to publish about this member.
	Scope func() Scope
	// Gained is called before any work enters the slots.
	Gained func(slots.Set)
	// Lost is called when no write can begin in the slots any more and the quick ones have ended, with the time that took.
	Lost func(lost slots.Set, took time.Duration)
}

// A Holder is one member's side of the protocol: it holds what the assignment grants, and no more.
type Holder struct {
	cfg     Config
	spread  func(names []string) map[string]slots.Set
	term    atomic.Pointer[election.Term]
	witness atomic.Pointer[witness]

	mu      sync.RWMutex
	held    slots.Set
	tenures [slots.Count]*tenure
}

// A tenure is one unbroken holding of one slot.
type tenure struct {
	ctx    context.Context
	cancel context.CancelFunc
	permit *election.Permit
	busy   sync.WaitGroup
}

// NewHolder returns a Holder of no slots.
func NewHolder(cfg Config) *Holder { return &Holder{cfg: cfg, spread: slots.Spread} }

// Run takes part in the fleet until ctx ends, and then hands every slot over.
func (h *Holder) Run(ctx context.Context) {
	h.cfg.Member.Run(ctx, func(ctx context.Context, term *election.Term) {
		h.term.Store(term)
		defer h.term.Store(nil)
		var leading sync.WaitGroup
		defer leading.Wait()
		leading.Go(func() {
			l := &leader{term: term, settle: h.cfg.Timings.RenewPeriod / 2, log: h.cfg.Logger, spread: h.spread, reader: newReader(), lastLoss: time.Now()}
			for view := range h.cfg.Member.Views(ctx) {
				l.step(ctx, view)
			}
		})
		voice := newVoice(term)
		h.follow(ctx, term, voice)
		h.release(h.Held())
		leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), h.cfg.Timings.LeaseDuration/2)
		defer cancel()
		// Without it, the next holders only take needless care.
		_ = voice.publish(leaving, voice.say(func(note *Note) { note.Goodbye = true }))
	})
}

func (h *Holder) follow(ctx context.Context, term *election.Term, voice *voice) {
	records, draining := newReader(), map[int]*election.Permit{}
	// followed is the last assignment acted on.
	var followed Assignment
	for view := range h.cfg.Member.Views(ctx) {
		// Without a readable assignment nothing can be granted to others, so the work goes on.
		if a, err := records.read(view.Record); err == nil && (a.Lineage != followed.Lineage || a.Epoch != followed.Epoch) {
			grant := a.Grants[term.ID()]
			h.witness.Store(h.witness.Load().under(a, voice))
			maps.Copy(draining, h.release(h.Held().Minus(grant.Slots)))
			h.take(ctx, term, grant.Slots.Minus(h.Held()))
			followed = a
		}
		said, scope := voice.current(), h.cfg.Scope()
		lineage, epoch, partly := followed.Lineage, followed.Epoch, Draining{}
		switch busy := stillBusy(draining); {
		case !followed.Open && !view.Quiet():
			// The leader may be too new to have seen a term that this member knows could still be writing.
			lineage, epoch = said.Lineage, said.Epoch
		case !busy.Empty():
			lineage, epoch, partly = said.Lineage, said.Epoch, Draining{lineage, epoch, busy}
		}
		acknowledges := lineage != said.Lineage || epoch != said.Epoch || partly != said.Draining
		awaited := said.Rejected != records.rejected || !maps.Equal(said.Held, scope.Held) ||
			acknowledges && (!followed.Open || !followed.Grants[term.ID()].Leaving.Empty())
		if !awaited && !acknowledges && scope.equal(said.Scope) {
			continue
		}
		version := voice.say(func(note *Note) {
			note.Lineage, note.Epoch, note.Draining, note.Rejected, note.Scope = lineage, epoch, partly, records.rejected, scope
		})
		if awaited {
			_ = voice.publish(ctx, version) // If this fails, the next renewal carries the note.
		}
	}
}

func (h *Holder) take(ctx context.Context, term *election.Term, gained slots.Set) {
	if gained.Empty() {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cfg.Gained(gained)
	for slot := range gained.All() {
		t := &tenure{permit: term.NewPermit(slot)}
		t.ctx, t.cancel = context.WithCancel(election.WithPermit(context.WithoutCancel(ctx), t.permit))
		h.tenures[slot] = t
	}
	h.held = h.held.Union(gained)
	h.cfg.Logger.Info("gained slots", "gained", gained.Len(), "held", h.held.Len())
}

// release returns the permits of those slots in which a slow write may still land.
func (h *Holder) release(lost slots.Set) (busy map[int]*election.Permit) {
	if lost.Empty() {
		return nil
	}
	busy = map[int]*election.Permit{}
	start := time.Now()
	leaving := make([]*tenure, 0, lost.Len())
	h.mu.Lock()
	h.held = h.held.Minus(lost)
	for slot := range lost.All() {
		busy[slot] = h.tenures[slot].permit
		leaving, h.tenures[slot] = append(leaving, h.tenures[slot]), nil
	}
	h.mu.Unlock()
	drain(leaving)
	h.cfg.Lost(lost, time.Since(start))
	h.cfg.Logger.Info("released slots", "released", lost.Len(), "held", h.Held().Len())
	stillBusy(busy)
	return busy
}

// stillBusy forgets the permits whose writes have ended, and returns the slots of the rest.
func stillBusy(permits map[int]*election.Permit) slots.Set {
	maps.DeleteFunc(permits, func(_ int, permit *election.Permit) bool { return !permit.Busy() })
	return slots.NewSet(slices.Collect(maps.Keys(permits))...)
}

// drain does not wait for work that ignores its context: the closed permit makes it harmless.
func drain(leaving []*tenure) {
	idle := make(chan struct{})
	go func() {
		defer close(idle)
		for _, t := range leaving {
			t.busy.Wait()
		}
	}()
	select {
	case <-idle:
	case <-time.After(grace):
	}
	permits := make([]*election.Permit, len(leaving))
	for i, t := range leaving {
		t.cancel()
		permits[i] = t.permit
	}
	election.CloseAll(permits)
}

// Enter admits work to a slot, if it is held. The context carries the slot's permit, and
// ends when the slot leaves. Call leave when the work is done.
func (h *Holder) Enter(slot int) (ctx context.Context, leave func(), ok bool) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	t := h.tenures[slot]
	if t == nil {
		return nil, nil, false
	}
	t.busy.Add(1)
	return t.ctx, t.busy.Done, true
}

// Held returns the slots that work may enter.
func (h *Holder) Held() slots.Set {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.held
}

// Term returns the present term, or nil between terms.
func (h *Holder) Term() *election.Term { return h.term.Load() }

// Fresh reports whether the Lease was renewed recently enough to write.
func (h *Holder) Fresh() bool {
	term := h.Term()
	return term != nil && term.Fresh()
}
