package decide

import (
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
)

// Record returns the record with which a synthesis starts.
func (o Observed) Record(cause Cause, uuid string) *enov1.Synthesis {
	record := &enov1.Synthesis{
		UUID:                          uuid,
		ObservedCompositionGeneration: o.Composition.Generation,
		ObservedSynthesizerGeneration: o.Synthesizer.Generation,
		Initialized:                   &metav1.Time{Time: o.Now},
		Attempts:                      1,
		InputRevisions:                o.Inputs,
		Deferred:                      cause.Paced(),
	}
	if born := o.Synthesizer.CreationTimestamp; record.Initialized.Before(&born) {
		record.Initialized = &born // or a slow clock would make the record look older than its Synthesizer
	}
	if last := o.Composition.Status.InFlightSynthesis; cause == Retry {
		record.Attempts, record.Deferred = max(last.Attempts, 1)+1, last.Deferred
	}
	return record
}

// Ticket returns the ticket that a synthesis runs on. A retry reaches nobody new, so it is not paced.
func (o Observed) Ticket(record *enov1.Synthesis, timeout time.Duration) ledger.Ticket {
	return ledger.Ticket{
		Holder:      o.Composition.UID,
		Composition: o.name(),
		Synthesis:   record.UUID,
		Synthesizer: o.Synthesizer.Name,
		Revision:    eno.Revision(o.Synthesizer),
		Paced:       record.Deferred && record.Attempts <= 1,
		Deadline:    Deadline(record, timeout),
	}
}

// Deadline returns when a synthesis times out. The extra second is what its stored start may have lost.
func Deadline(record *enov1.Synthesis, timeout time.Duration) time.Time {
	if record.Initialized == nil {
		return time.Time{}
	}
	return record.Initialized.Truncate(time.Second).Add(timeout + time.Second).UTC()
}

// Rank orders the Compositions that wait for a paced turn, lowest first, differently for each revision of
// their Synthesizer. Those that the last revision broke come first, so that a failed fix reaches nobody new.
func (o Observed) Rank() uint64 {
	rank := xxhash.Sum64String(fmt.Sprint(eno.Revision(o.Synthesizer), "/", o.Composition.UID)) >> 1
	if o.Composition.Status.InFlightSynthesis == nil {
		rank |= 1 << 63
	}
	return rank
}

// Settle brings the ledger in line with the Composition's stored status, whatever was interrupted before.
// podCreated is the creation time of the pod that last ran for it, or zero if that pod is gone.
func (o Observed) Settle(l *ledger.Ledger, podCreated time.Time, timeout time.Duration) {
	holder, inFlight := o.Composition.UID, o.Composition.Status.InFlightSynthesis
	running := eno.Running(inFlight)
	if t, held := l.TicketOf(holder); held && (!running || t.Synthesis != inFlight.UUID) {
		l.Release(holder, o.startedBy(t, podCreated))
	}
	if _, held := l.TicketOf(holder); !held && running && o.Synthesizer != nil && o.Now.Before(Deadline(inFlight, timeout)) {
		l.Take(o.Ticket(inFlight, timeout)) // the ledger was lost, or another controller started this
	}

	if o.Synthesizer == nil || inFlight == nil || o.Composition.DeletionTimestamp != nil {
		l.Absolve(holder)
		return
	}
	revision := eno.Revision(o.Synthesizer)
	if _, failed := eno.Failure(inFlight); failed && inFlight.Deferred && !eno.Behind(inFlight, o.Synthesizer) {
		l.Fail(ledger.Failure{Holder: holder, Composition: o.name(), Synthesizer: o.Synthesizer.Name, Revision: revision})
	} else if failure, _ := l.FailureOf(holder); failure.Revision != revision {
		l.Absolve(holder)
	}
}

// startedBy returns a time by which the ticket's synthesis had started, or zero if it never did: no pod is
// created before the record is stored.
func (o Observed) startedBy(t ledger.Ticket, podCreated time.Time) time.Time {
	status := o.Composition.Status
	for _, record := range []*enov1.Synthesis{status.InFlightSynthesis, status.CurrentSynthesis} {
		if record == nil || record.UUID != t.Synthesis {
			continue
		}
		// Stored times are rounded down to the second.
		if by := podCreated.Add(time.Second); !podCreated.IsZero() && by.Before(o.Now) && record.Initialized.Before(&metav1.Time{Time: by}) {
			return by
		}
		return o.Now
	}
	return time.Time{}
}

func (o Observed) name() string {
	return o.Composition.Namespace + "/" + o.Composition.Name
}
