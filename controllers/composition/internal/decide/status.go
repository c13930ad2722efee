package decide

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
)

// progress sums up the states of the resources in force.
type progress struct {
	reconciled, ready, deleted bool
	// readySince is the latest time at which one became ready.
	readySince time.Time
	// err is the first resource's that has one.
	err string
}

// tally sums up slices.
func tally(slices []*enov1.ResourceSlice) progress {
	p := progress{reconciled: true, ready: true, deleted: true}
	for _, slice := range slices {
		for i, manifest := range slice.Spec.Resources {
			var state enov1.ResourceState
			if i < len(slice.Status.Resources) {
				state = slice.Status.Resources[i]
			}
			pruned := manifest.Deleted && state.Deleted
			p.reconciled = p.reconciled && (state.Reconciled || pruned)
			p.ready = p.ready && (state.Reconciled && state.Ready != nil || pruned)
			p.deleted = p.deleted && state.Deleted
			p.err = cmp.Or(p.err, state.ReconciliationError)
			if state.Ready != nil && state.Ready.After(p.readySince) {
				p.readySince = state.Ready.Time
			}
		}
	}
	return p
}

// stamp records in the current synthesis when it was first reconciled, and first ready.
func (p progress) stamp(current *enov1.Synthesis, now time.Time) {
	if p.reconciled && current.Reconciled == nil {
		current.Reconciled = &metav1.Time{Time: now}
	}
	if p.ready && current.Ready == nil {
		current.Ready = &metav1.Time{Time: cmp.Or(p.readySince, now)}
	}
}

// summary returns the simplified status.
func (o Observed) summary(status *enov1.CompositionStatus) enov1.SimplifiedStatus {
	blocked := status.DependencyStatus != nil && status.DependencyStatus.Blocked
	switch deleting := o.Composition.DeletionTimestamp != nil; {
	case deleting && blocked:
		return enov1.SimplifiedStatus{Status: enov1.StatusWaitingOnDependents, Error: blockage(status.DependencyStatus)}
	case deleting:
		return enov1.SimplifiedStatus{Status: enov1.StatusDeleting}
	case eno.Unsupported(o.Composition) != "":
		return enov1.SimplifiedStatus{Status: enov1.StatusMissingSynthesizer, Error: eno.Unsupported(o.Composition)}
	case o.Synthesizer == nil:
		return enov1.SimplifiedStatus{Status: enov1.StatusMissingSynthesizer, Error: fmt.Sprintf("Synthesizer %q was not found", o.Composition.Spec.Synthesizer.Name)}
	}
	if message, failed := eno.Failure(status.InFlightSynthesis); failed {
		return enov1.SimplifiedStatus{Status: enov1.StatusSynthesisBackoff, Error: message}
	}
	if eno.Running(status.InFlightSynthesis) {
		return enov1.SimplifiedStatus{Status: enov1.StatusSynthesizing}
	}
	if unfit := o.inputsUnfit(); unfit != nil {
		return *unfit
	}
	switch current := status.CurrentSynthesis; {
	case current == nil && blocked:
		return enov1.SimplifiedStatus{Status: enov1.StatusWaitingOnDependencies, Error: blockage(status.DependencyStatus)}
	case current == nil:
		return enov1.SimplifiedStatus{Status: enov1.StatusPendingSynthesis}
	case current.Ready != nil:
		return enov1.SimplifiedStatus{Status: enov1.StatusReady}
	case current.Reconciled != nil:
		return enov1.SimplifiedStatus{Status: enov1.StatusNotReady}
	}
	return enov1.SimplifiedStatus{Status: enov1.StatusReconciling}
}

// awaited says what a Composition with this summary waits for. It quotes no synthesizer, which may have been given Secrets.
func awaited(summary enov1.SimplifiedStatus) string {
	return cmp.Or(map[string]string{
		enov1.StatusDeleting:         "its resources to be deleted",
		enov1.StatusSynthesisBackoff: "a retry of the synthesis that failed, whose error is in the status",
		enov1.StatusSynthesizing:     "the output of the synthesis' pod",
		enov1.StatusPendingSynthesis: "its first synthesis",
		enov1.StatusReconciling:      "its resources to be applied",
		enov1.StatusNotReady:         "its resources to be ready",
	}[summary.Status], summary.Error)
}

func blockage(status *enov1.DependencyStatus) string {
	if len(status.BlockedBy) == 0 {
		return status.Reason
	}
	first := status.BlockedBy[0]
	if first.Namespace == "" {
		return fmt.Sprintf("%s: dependsOn gives no namespace for %s", first.Reason, first.Name)
	}
	return fmt.Sprintf("%s: %s/%s", first.Reason, first.Namespace, first.Name)
}
