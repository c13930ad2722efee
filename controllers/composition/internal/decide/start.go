package decide

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
)

// Position is where a Composition waits for a ticket. Lower ranks come first.
type Position struct {
	// Rollout is the Synthesizer's name for a paced synthesis, and otherwise empty.
	Rollout string
	Rank    uint64
}

// Due returns the cause of a synthesis that is to start once its dependencies and the ledger allow, or None.
func (o Observed) Due(now time.Time) Cause {
	cause, backoff := o.need(now)
	if cause == None || backoff > 0 || eno.Running(o.Composition.Status.InFlightSynthesis) || o.obsolete() ||
		o.InputsErr != nil || o.inputsUnfit() != nil {
		return None
	}
	return cause
}

// Position orders a rollout differently for each revision of the Synthesizer. The Compositions that the last revision
// broke come first, so that a failed fix reaches nobody new.
func (o Observed) Position(cause Cause) Position {
	if !cause.paced() {
		return Position{Rank: uint64(cause)}
	}
	rank := xxhash.Sum64String(fmt.Sprint(eno.Revision(o.Synthesizer), "/", o.Composition.UID)) >> 1
	if o.Composition.Status.InFlightSynthesis == nil {
		rank |= 1 << 63
	}
	return Position{o.Synthesizer.Name, rank}
}

// Admitted reports whether the ledger has a ticket for a synthesis. If not, until is as for [ledger.Ledger.Admits].
func (o Observed) Admitted(cause Cause, now time.Time) (ok bool, until time.Time) {
	l := o.Ledger.Clone()
	o.settle(l, now)
	return l.Admits(o.ticket(o.record(cause, now)))
}

// start takes a ticket and opens the in-flight record, or else leaves the Composition waiting.
func (d *decision) start(cause Cause) error {
	if d.ExecutorImage == "" {
		return errors.New("no synthesis can run, as the fleet was started without --executor-image")
	}
	if d.StepErr != nil {
		return d.StepErr
	}
	if d.Status.DependencyStatus = d.AwaitedDependencies(); d.Status.DependencyStatus != nil {
		d.WaitFor(enov1.StatusWaitingOnDependencies, blockage(d.Status.DependencyStatus))
		return nil
	}
	if !d.Head {
		d.WaitFor("Queued", "the Compositions ahead of it to start their syntheses")
		return nil
	}
	record := d.record(cause, d.now)
	ticket := d.ticket(record)
	if free, until := d.Admitted(cause, d.now); !free || d.Jitter > 0 {
		d.Within(until.Sub(d.now))
		d.Within(d.Jitter)
		d.waitForTicket(ticket)
		return nil
	}
	take := func(l *ledger.Ledger) (free bool) {
		d.settle(l, d.now) // the live ledger may hold a ticket of its own that the cached one lacked
		if free, _ = l.Admits(ticket); free {
			l.Take(ticket)
		}
		return free
	}
	if err := d.require(TakeTicket{ticket, take}, cause.reason()); err != nil {
		return err
	}
	d.Status.InFlightSynthesis = record
	d.After(Started{record.UUID, cause}, cause.reason())
	return nil
}

func (d *decision) waitForTicket(ticket ledger.Ticket) {
	switch {
	case !ticket.Paced:
		d.WaitFor("ConcurrencyLimit", "one of the fleet's running syntheses to end")
	case d.Ledger.Halted(ticket.Revision):
		d.WaitFor("RolloutHalted", "a fix of Synthesizer "+ticket.Synthesizer+", which has failed for too many Compositions")
	default:
		d.WaitFor("RolloutPaced", "its turn in the rollout of Synthesizer "+ticket.Synthesizer)
	}
}

// AwaitedDependencies returns nil if a synthesis may start.
func (o Observed) AwaitedDependencies() *enov1.DependencyStatus {
	status := &enov1.DependencyStatus{Blocked: true, Reason: enov1.StatusWaitingOnDependencies}
	searched := map[enov1.Dependency]bool{}
	for _, dep := range o.Composition.Spec.DependsOn {
		blocker := enov1.Blocker{Namespace: dep.Namespace, Name: dep.Name}
		switch other := o.Dependencies[dep]; {
		case o.leadsBack(dep, searched):
			blocker.Reason, status.Reason = "CircularDependency", "CircularDependency"
		case other == nil:
			blocker.Reason = "DependencyNotFound"
		case other.Status.CurrentSynthesis == nil || other.Status.CurrentSynthesis.Ready == nil || tearingDown(other):
			blocker.Reason = "DependencyNotReady"
		default:
			continue
		}
		status.BlockedBy = append(status.BlockedBy, blocker)
	}
	if len(status.BlockedBy) == 0 {
		return nil
	}
	return status
}

// leadsBack reports whether dep is this Composition, or depends on it by any path not searched before.
func (o Observed) leadsBack(dep enov1.Dependency, searched map[enov1.Dependency]bool) bool {
	if dep == o.asDependency() || searched[dep] {
		return !searched[dep]
	}
	searched[dep] = true
	other := o.Dependencies[dep]
	return other != nil && slices.ContainsFunc(other.Spec.DependsOn, func(next enov1.Dependency) bool { return o.leadsBack(next, searched) })
}

func (o Observed) asDependency() enov1.Dependency {
	return enov1.Dependency{Namespace: o.Composition.Namespace, Name: o.Composition.Name}
}

// record returns the record with which a synthesis starts.
func (o Observed) record(cause Cause, now time.Time) *enov1.Synthesis {
	record := &enov1.Synthesis{
		UUID:                          o.UUID,
		ObservedCompositionGeneration: o.Composition.Generation,
		ObservedSynthesizerGeneration: o.Synthesizer.Generation,
		Initialized:                   &metav1.Time{Time: now},
		Attempts:                      1,
		InputRevisions:                o.Inputs,
		Deferred:                      cause.paced(),
	}
	if born := o.Synthesizer.CreationTimestamp; record.Initialized.Before(&born) {
		record.Initialized = &born // or a slow clock would make the record look older than its Synthesizer
	}
	if last := o.Composition.Status.InFlightSynthesis; cause == Retry {
		record.Attempts, record.Deferred = max(last.Attempts, 1)+1, last.Deferred
	}
	return record
}
