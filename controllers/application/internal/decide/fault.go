package decide

import (
	"fmt"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// A Fault is a read or a write that has failed, sorted for a decision.
//
// It does not unwrap to Err. The runner would take a conflict at the destination for one on the Application, and end the
// reconcile before the results of the other writes are stored.
type Fault struct {
	Err   error
	Cause Cause
	// Final says that it ends an attempt, and Passing that it is known to pass by itself.
	Final, Passing bool
}

// A Cause is what a Fault comes from. Zero is any other.
type Cause int

// The causes.
const (
	// InvalidSpec lies in the Application's spec, its project or the settings.
	InvalidSpec Cause = iota + 1
	// BadSources cannot be rendered, and BadManifests cannot be compared. The cluster can still be read.
	BadSources
	BadManifests
	RepositoryDown
	ClusterDown
	// Refused is a verdict on a request. Any other cause leaves a write's outcome open.
	Refused
	// Stale means that the object was not as it had been read.
	Stale
	// Later means that a write must wait for the cluster, and Unserved that it waits for its kind to be served.
	Later
	Unserved
)

func (f *Fault) Error() string { return f.Err.Error() }

// of returns the fault with the name of the object that was being written.
func (f *Fault) of(w Write) *Fault {
	named := *f
	named.Err = fmt.Errorf("%s: %w", w.Task.Key, f.Err)
	return &named
}

// OfSources reports whether only the sources have failed.
func (f *Fault) OfSources() bool { return f.Cause == BadSources || f.Cause == RepositoryDown }

// Tolerance is for how long comparisons may fail in this way before the status shows it.
func (f *Fault) Tolerance() time.Duration {
	switch f.Cause {
	case RepositoryDown:
		return sourceTolerance
	case InvalidSpec, BadSources, BadManifests, ClusterDown:
		return 0
	}
	return clusterTolerance
}

// brief reports whether a write is worth another try after a short pause.
func (f *Fault) brief() bool { return f.Cause == Stale || f.Cause == Later || f.Cause == Unserved }

// ends reports whether the fault ends an attempt. Once a sync may have run a hook, a retry would run it again: so it
// sits out whatever may pass.
func (f *Fault) ends(state *v1alpha1.OperationState) bool {
	return f.Final || state.SyncResult == nil && !f.Passing
}

// describe words the fault for the message of an operation that it has ended.
func (f *Fault) describe() string {
	switch {
	case f.Cause == InvalidSpec:
		return fmt.Sprintf("%s: %v", v1alpha1.ConditionInvalidSpecError, f)
	case f.OfSources(), f.Cause == ClusterDown:
		return fmt.Sprintf("%s: %v", v1alpha1.ConditionComparisonError, f)
	}
	return f.Error()
}
