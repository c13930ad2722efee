package decide

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// ticket returns the ticket that a synthesis runs on. A retry reaches nobody new, so it is not paced.
func (o Observed) ticket(record *enov1.Synthesis) ledger.Ticket {
	return ledger.Ticket{
		Holder:      o.Composition.UID,
		Composition: o.name(),
		Synthesis:   record.UUID,
		Synthesizer: o.Synthesizer.Name,
		Revision:    eno.Revision(o.Synthesizer),
		Paced:       record.Deferred && record.Attempts <= 1,
		Deadline:    o.deadline(record),
	}
}

// deadline returns when a synthesis times out. The extra second is what its stored start may have lost.
func (o Observed) deadline(record *enov1.Synthesis) time.Time {
	if record.Initialized == nil {
		return time.Time{}
	}
	return record.Initialized.Truncate(time.Second).Add(o.timeout() + time.Second).UTC()
}

func (d *decision) updateLedger() error {
	reason := d.settle(d.Ledger.Clone(), d.now)
	if reason == "" {
		return nil
	}
	synth := d.Synthesizer
	return d.require(UpdateLedger{synth, func(l *ledger.Ledger) (halt plan.Event) {
		going := synth != nil && !l.Halted(eno.Revision(synth))
		if d.settle(l, d.now); going && l.Halted(eno.Revision(synth)) {
			halt = plan.Event{Warning: true, Reason: "RolloutHalted", Message: fmt.Sprintf(
				"Generation %d failed for %d Compositions, the last being %s", synth.Generation, l.Policy.FailureLimit, d.name())}
		}
		return halt
	}}, reason)
}

// settle brings the ledger in line with the Composition's stored status, whatever was interrupted before. It returns
// the reason for its last change, or "" if it made none.
func (o Observed) settle(l *ledger.Ledger, now time.Time) (reason string) {
	holder, inFlight := o.Composition.UID, o.Composition.Status.InFlightSynthesis
	running := eno.Running(inFlight)
	if t, held := l.TicketOf(holder); held && (!running || t.Synthesis != inFlight.UUID) {
		l.Release(holder, o.startedBy(t, now))
		reason = "the synthesis that held a ticket is not running"
	}
	if _, held := l.TicketOf(holder); !held && running && o.Synthesizer != nil && now.Before(o.deadline(inFlight)) {
		l.Take(o.ticket(inFlight)) // the ledger was lost, or another controller started this
		reason = "the running synthesis has no ticket"
	}

	var revision string
	if o.Synthesizer != nil && inFlight != nil && o.Composition.DeletionTimestamp == nil {
		revision = eno.Revision(o.Synthesizer)
	}
	if _, failed := eno.Failure(inFlight); revision != "" && failed && inFlight.Deferred && !eno.Behind(inFlight, o.Synthesizer) {
		if l.Fail(ledger.Failure{Holder: holder, Composition: o.name(), Synthesizer: o.Synthesizer.Name, Revision: revision}) {
			reason = "its synthesis has failed in a rollout"
		}
	} else if failure, counted := l.FailureOf(holder); counted && failure.Revision != revision {
		l.ClearFailure(holder)
		reason = "its failure no longer counts against the rollout"
	}
	return reason
}

// startedBy returns a time by which the ticket's synthesis had started, or zero if it never did: no pod is
// created before the record is stored.
func (o Observed) startedBy(t ledger.Ticket, now time.Time) time.Time {
	var podCreated time.Time
	for _, pod := range o.Pods {
		if pod.CreationTimestamp.After(podCreated) {
			podCreated = pod.CreationTimestamp.Time
		}
	}
	status := o.Composition.Status
	for _, record := range []*enov1.Synthesis{status.InFlightSynthesis, status.CurrentSynthesis} {
		if record == nil || record.UUID != t.Synthesis {
			continue
		}
		// Stored times are rounded down to the second.
		if by := podCreated.Add(time.Second); !podCreated.IsZero() && by.Before(now) && record.Initialized.Before(&metav1.Time{Time: by}) {
			return by
		}
		return now
	}
	return time.Time{}
}

func (o Observed) name() string {
	return o.Composition.Namespace + "/" + o.Composition.Name
}
