// Package ledger is the one record by which all replicas share the cap on syntheses and the pace of rollouts.
//
// A synthesis starts only once its ticket is in the ledger, and the ledger changes only by compare-and-swap.
package ledger

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// grace is how long a ticket outlasts its deadline, so that its holder, or the next owner after a crash,
// normally returns it with an outcome before it lapses.
const grace = 30 * time.Second

// Ledger is the stored record.
type Ledger struct {
	// Policy is that of the last writer, for readers who do not know the fleet's flags.
	Policy  Policy   `json:"policy"`
	Tickets []Ticket `json:"tickets,omitempty"`
	// Started holds, by Synthesizer, when its last paced synthesis started, while that still matters.
	Started  map[string]time.Time `json:"started,omitempty"`
	Failures []Failure            `json:"failures,omitempty"`
}

// Policy is what the ledger enforces.
type Policy struct {
	Concurrency int           `json:"concurrency"`
	Cooldown    time.Duration `json:"cooldownNanoseconds"`
	// FailureLimit is how many failed Compositions halt a rollout. With 0 none do.
	FailureLimit int `json:"failureLimit"`
}

// Ticket is the right to run one synthesis.
type Ticket struct {
	Holder      types.UID `json:"holder"`
	Composition string    `json:"composition"`
	Synthesis   string    `json:"synthesis"`
	Synthesizer string    `json:"synthesizer"`
	Revision    string    `json:"revision"`
	Paced       bool      `json:"paced,omitempty"`
	Deadline    time.Time `json:"deadline"`
}

// Failure is a Composition whose paced synthesis failed, and that has not succeeded since.
type Failure struct {
	Holder      types.UID `json:"holder"`
	Composition string    `json:"composition"`
	Synthesizer string    `json:"synthesizer"`
	Revision    string    `json:"revision"`
}

// Clone returns a copy to try changes on.
func (l *Ledger) Clone() *Ledger {
	return &Ledger{Policy: l.Policy, Tickets: slices.Clone(l.Tickets), Started: maps.Clone(l.Started), Failures: slices.Clone(l.Failures)}
}

// Expire drops lapsed tickets and finished cooldowns. Call it before anything else.
func (l *Ledger) Expire(now time.Time) {
	for _, t := range slices.Clone(l.Tickets) {
		if !now.Before(t.lapses()) {
			// Nobody said when it started, so assume the last moment at which it could have.
			l.Release(t.Holder, t.Deadline)
		}
	}
	maps.DeleteFunc(l.Started, func(_ string, at time.Time) bool { return !now.Before(at.Add(l.Policy.Cooldown)) })
}

// Admits reports whether t may be taken now. If not, until is when that may change without a write to the
// ledger, or zero if it will not.
func (l *Ledger) Admits(t Ticket) (ok bool, until time.Time) {
	if t.Paced {
		// Those that failed may try again: their success is one way for a halt to end.
		if failure, failed := l.FailureOf(t.Holder); l.Halted(t.Revision) && (!failed || failure.Revision != t.Revision) {
			return false, time.Time{}
		}
		if running, ok := l.Rolling(t.Synthesizer); ok {
			return false, running.lapses()
		}
		if at, cooling := l.Started[t.Synthesizer]; cooling {
			return false, at.Add(l.Policy.Cooldown)
		}
	}
	if len(l.Tickets) >= l.Policy.Concurrency {
		return false, slices.MinFunc(l.Tickets, func(a, b Ticket) int { return a.Deadline.Compare(b.Deadline) }).lapses()
	}
	return true, time.Time{}
}

// Take records a ticket for a holder that has none.
func (l *Ledger) Take(t Ticket) {
	l.Tickets = append(l.Tickets, t)
}

// Release returns a holder's ticket. Its synthesis started no later than startedBy, which is zero if it never did.
//
// The cooldown is counted from here, not from Take: a crash can put any delay between a ticket and its pod.
// Until then the ticket itself keeps the Synthesizer's other Compositions waiting.
func (l *Ledger) Release(holder types.UID, startedBy time.Time) {
	t, held := l.TicketOf(holder)
	if held && t.Paced && startedBy.After(l.Started[t.Synthesizer]) {
		if l.Started == nil {
			l.Started = map[string]time.Time{}
		}
		l.Started[t.Synthesizer] = startedBy
	}
	l.Tickets = slices.DeleteFunc(l.Tickets, func(t Ticket) bool { return t.Holder == holder })
}

// TicketOf returns a holder's ticket.
func (l *Ledger) TicketOf(holder types.UID) (Ticket, bool) {
	return find(l.Tickets, func(t Ticket) bool { return t.Holder == holder })
}

// Rolling returns the ticket of a Synthesizer's paced synthesis, of which there is one at a time.
func (l *Ledger) Rolling(synthesizer string) (Ticket, bool) {
	return find(l.Tickets, func(t Ticket) bool { return t.Paced && t.Synthesizer == synthesizer })
}

// Fail counts a Composition against its Synthesizer's revision, once however often it fails. It reports whether that is new.
func (l *Ledger) Fail(f Failure) bool {
	if known, _ := l.FailureOf(f.Holder); known == f || l.Policy.FailureLimit == 0 {
		return false
	}
	l.ClearFailure(f.Holder)
	l.Failures = append(l.Failures, f)
	return true
}

// ClearFailure stops counting a Composition as failed.
func (l *Ledger) ClearFailure(holder types.UID) {
	l.Failures = slices.DeleteFunc(l.Failures, func(f Failure) bool { return f.Holder == holder })
}

// FailureOf returns what a Composition is counted against.
func (l *Ledger) FailureOf(holder types.UID) (Failure, bool) {
	return find(l.Failures, func(f Failure) bool { return f.Holder == holder })
}

// Halted reports whether too many Compositions have failed with one revision of a Synthesizer.
func (l *Ledger) Halted(revision string) bool {
	failed := 0
	for _, f := range l.Failures {
		if f.Revision == revision {
			failed++
		}
	}
	return l.Policy.FailureLimit > 0 && failed >= l.Policy.FailureLimit
}

func (t Ticket) lapses() time.Time {
	return t.Deadline.Add(grace)
}

func find[T any](items []T, match func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i], true
	}
	return item, false
}
