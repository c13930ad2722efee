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

// paced reports whether a synthesis with this cause waits for its turn in a rollout.
func (c Cause) paced() bool {
	return c >= DeferredInputChanged
}

func (c Cause) String() string {
	return [...]string{"none", "first", "forced", "spec", "input", "retry", "deferred-input", "synthesizer"}[c]
}

func (c Cause) reason() string {
	return [...]string{
		First:                "it has never been synthesized",
		Forced:               "a resynthesis was forced, or a ResourceSlice was deleted",
		SpecChanged:          "its spec has changed",
		InputChanged:         "an input has changed",
		Retry:                "its last synthesis gave no output",
		DeferredInputChanged: "a deferred input has changed",
		SynthesizerChanged:   "its Synthesizer has changed",
	}[c]
}

// need returns why a Composition needs a new synthesis, and how long that has to wait for a back-off.
// If one is running, any cause that is returned displaces it.
func (o Observed) need(now time.Time) (Cause, time.Duration) {
	inFlight, current := o.Composition.Status.InFlightSynthesis, o.Composition.Status.CurrentSynthesis
	if o.Synthesizer == nil || o.Composition.DeletionTimestamp != nil {
		return None, 0
	}
	if inFlight == nil && current == nil {
		return First, 0
	}
	if inFlight == nil && o.sliceLost() {
		return Forced, 0
	}
	if inFlight == nil {
		return o.changedSince(current), 0
	}

	switch cause := o.changedSince(inFlight); {
	case cause != None && !cause.paced():
		return cause, 0
	case eno.Running(inFlight):
		return None, 0
	case inFlight.Deferred && o.sliceLost():
		return Forced, 0
	case cause.paced() && inFlight.Deferred:
		return cause, 0
	case cause.paced():
		return Retry, 0 // it is still owed the run that failed, and the change may be the cure
	}
	backoff := min(firstBackoff<<min(max(inFlight.Attempts-1, 0), 10), maxBackoff)
	return Retry, max(inFlight.Canceled.Add(backoff).Sub(now), 0)
}

// obsolete reports whether the in-flight record is that of a paced synthesis that ended without output and
// is no longer wanted, as when the Composition has since opted out of rollouts.
func (o Observed) obsolete() bool {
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
	if eno.Behind(record, o.Synthesizer) && !eno.IgnoresSideEffects(comp) {
		return SynthesizerChanged
	}
	return None
}
