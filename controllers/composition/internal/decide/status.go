package decide

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
)

// Progress sums up the states of the resources in force.
type Progress struct {
	Reconciled, Ready, Deleted bool
	// ReadySince is the latest time at which one became ready.
	ReadySince time.Time
	// Error is the first resource's that has one.
	Error string
}

// Tally sums up slices.
func Tally(slices []*enov1.ResourceSlice) Progress {
	p := Progress{Reconciled: true, Ready: true, Deleted: true}
	for _, slice := range slices {
		for i, manifest := range slice.Spec.Resources {
			var state enov1.ResourceState
			if i < len(slice.Status.Resources) {
				state = slice.Status.Resources[i]
			}
			pruned := manifest.Deleted && state.Deleted
			p.Reconciled = p.Reconciled && (state.Reconciled || pruned)
			p.Ready = p.Ready && (state.Reconciled && state.Ready != nil || pruned)
			p.Deleted = p.Deleted && state.Deleted
			p.Error = cmp.Or(p.Error, state.ReconciliationError)
			if state.Ready != nil && state.Ready.After(p.ReadySince) {
				p.ReadySince = state.Ready.Time
			}
		}
	}
	return p
}

// Stamp records in the current synthesis when it was first reconciled, and first ready.
func (p Progress) Stamp(current *enov1.Synthesis, now time.Time) {
	if p.Reconciled && current.Reconciled == nil {
		current.Reconciled = &metav1.Time{Time: now}
	}
	if p.Ready && current.Ready == nil {
		current.Ready = &metav1.Time{Time: cmp.Or(p.ReadySince, now)}
	}
}

// Summary returns the simplified status.
func (o Observed) Summary() enov1.SimplifiedStatus {
	status := o.Composition.Status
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
	if unfit := o.InputsUnfit(); unfit != nil {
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
