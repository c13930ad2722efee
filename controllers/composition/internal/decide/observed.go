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

	// Each of the groups below is read only for the step that needs it. StepErr is a failure to do so.
	StepErr error

	Dependencies map[enov1.Dependency]*enov1.Composition
	// Head says that no other Composition of this replica waits ahead of it for a ticket.
	Head bool
	// Jitter is how much longer the head leaves a free ticket to other replicas.
	Jitter time.Duration
	// UUID is for the synthesis that the head starts.
	UUID string

	// Stdin is the Secret's data with a synthesizer's input, read live, and StdinRevisions are those of the objects in it.
	Stdin          map[string][]byte
	StdinRevisions []enov1.InputRevision
	StdinTooLarge  error

	// Output is nil until the in-flight synthesis' pod has delivered. If the pod has no valid one, its results say why.
	Output *resource.Output

	// Dependents are the Compositions that a deletion waits for. DependentWatched says that the first will wake it by going.
	Dependents       []enov1.Blocker
	DependentWatched bool

	Tried plan.Outcomes
}

// Config is the part of the controller's options that decisions depend on.
type Config struct {
	Namespace, ServiceAccount, ExecutorImage string
	PodTimeout                               time.Duration
}
