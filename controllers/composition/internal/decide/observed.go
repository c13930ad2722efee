package decide

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// Observed is all that the decisions about a Composition's syntheses rest on.
type Observed struct {
	Config
	Composition *enov1.Composition
	// SymphonyDeleted is read only for a Composition that is being deleted.
	SymphonyDeleted bool
	// Synthesizer is nil if there is none.
	Synthesizer *enov1.Synthesizer
	Pods        []*corev1.Pod
	Secrets     []*corev1.Secret
	Ledger      *ledger.Ledger
	// Slices are all of the Composition's, and InForce those of its current synthesis.
	Slices, InForce []*enov1.ResourceSlice
	// SliceMissing says that the current synthesis refers to a slice that does not exist.
	SliceMissing bool
	// ReadErr is a failure to read one of the above. Those that follow it are then missing too.
	ReadErr error

	// Inputs are the revisions of the inputs that exist, in the order of their refs.
	Inputs    []enov1.InputRevision
	InputsErr error

	// Each of the rest is read only for the step that needs it. StepErr is a failure to do so.
	Dependencies map[enov1.Dependency]*enov1.Composition
	Queue        Queue
	Stdin        Stdin
	Outcome      *Outcome
	Dependents   Dependents
	StepErr      error

	Tried plan.Outcomes
}

// Config is the part of the controller's options that decisions depend on.
type Config struct {
	Namespace, ServiceAccount, ExecutorImage string
	PodTimeout                               time.Duration
}

// Queue is how a Composition stands among those of its replica that wait for a ticket.
type Queue struct {
	Head bool
	// Jitter is how much longer the head leaves a free ticket to other replicas.
	Jitter time.Duration
	// UUID is for the synthesis that the head starts.
	UUID string
}

// Stdin is a synthesizer's input, read live.
type Stdin struct {
	Revisions []enov1.InputRevision
	// Data is for the Secret, unless it is TooLarge.
	Data     map[string][]byte
	TooLarge error
}

// Outcome is what the in-flight synthesis' pod has delivered: an output, or else why there is none.
type Outcome struct {
	Output  *resource.Output
	Failure string
}

// Dependents are the Compositions that a deletion waits for.
type Dependents struct {
	Blockers []enov1.Blocker
	// Watched says that the first of them will wake the Composition when it goes.
	Watched bool
}
