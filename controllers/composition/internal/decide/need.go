// Package decide holds the decisions about a Composition's syntheses, as pure functions of what was observed.
package decide

import (
	"time"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
)

const (
	forceResynthesis = enov1.Prefix + "force-resynthesis"

	// Retries come after 2 s, 4 s, 8 s and so on, and every 5 minutes from the ninth.
	firstBackoff, maxBackoff = 2 * time.Second, 5 * time.Minute
)

// Observed is what the decisions rest on.
type Observed struct {
	Composition *enov1.Composition
	// Synthesizer is nil if there is none.
	Synthesizer *enov1.Synthesizer
	// Inputs are the revisions of the inputs that exist, in the order of their refs.
	Inputs []enov1.InputRevision
	// SliceLost says that part of the output in force was deleted.
	SliceLost bool
	Now       time.Time
}

// Cause is why a synthesis is needed. The earlier a cause is listed, the sooner it is served.
type Cause int

// The causes.
const (
	None Cause = iota
	First
	Forced
	SpecChanged
	InputChanged
	Retry
	DeferredInputChanged
	SynthesizerChanged
)

// Paced reports whether a synthesis with this cause waits for its turn in a rollout.
func (c Cause) Paced() bool {
	return c >= DeferredInputChanged
}

func (c Cause) String() string {
	return [...]string{"none", "first", "forced", "spec", "input", "retry", "deferred-input", "synthesizer"}[c]
}

// Need returns why a Composition needs a new synthesis, and how long that has to wait for a back-off.
// If one is running, any cause that is returned displaces it.
func (o Observed) Need() (Cause, time.Duration) {
	inFlight, current := o.Composition.Status.InFlightSynthesis, o.Composition.Status.CurrentSynthesis
	if o.Synthesizer == nil || o.Composition.DeletionTimestamp != nil {
		return None, 0
	}
	if inFlight == nil && current == nil {
		return First, 0
	}
	if inFlight == nil && o.SliceLost {
		return Forced, 0
	}
	if inFlight == nil {
		return o.changedSince(current), 0
	}

	switch cause := o.changedSince(inFlight); {
	case cause != None && !cause.Paced():
		return cause, 0
	case eno.Running(inFlight):
		return None, 0
	case inFlight.Deferred && o.SliceLost:
		return Forced, 0
	case cause.Paced() && inFlight.Deferred:
		return cause, 0
	case cause.Paced():
		return Retry, 0 // it is still owed the run that failed, and the change may be the cure
	}
	backoff := min(firstBackoff<<min(max(inFlight.Attempts-1, 0), 10), maxBackoff)
	return Retry, max(inFlight.Canceled.Add(backoff).Sub(o.Now), 0)
}

// Obsolete reports whether the in-flight record is that of a paced synthesis that ended without output and
// is no longer wanted, as when the Composition has since opted out of rollouts.
func (o Observed) Obsolete() bool {
	inFlight, current := o.Composition.Status.InFlightSynthesis, o.Composition.Status.CurrentSynthesis
	return o.Synthesizer != nil && current != nil && inFlight != nil && inFlight.Deferred && !eno.Running(inFlight) &&
		o.changedSince(current) == None && o.Composition.Annotations[forceResynthesis] != inFlight.UUID
}

func (o Observed) changedSince(record *enov1.Synthesis) Cause {
	comp := o.Composition
	if uuid, ok := comp.Annotations[forceResynthesis]; ok && uuid == record.UUID {
		return Forced
	}
	if record.ObservedCompositionGeneration != comp.Generation {
		return SpecChanged
	}
	if cause := o.inputsChangedSince(record); cause != None {
		return cause
	}
	if eno.Behind(record, o.Synthesizer) && !eno.Muted(comp) {
		return SynthesizerChanged
	}
	return None
}
