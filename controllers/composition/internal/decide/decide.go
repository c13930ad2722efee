// Package decide holds the decisions of the Composition controller's four queues, as pure functions of what was observed.
package decide

import (
	"cmp"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// DependentLabel says whether a Composition has dependsOn, so that a deletion need not list those that have none.
const DependentLabel = "flotilla.dev/has-dependencies"

// A decision acts only on the status that is stored. What it changes there is acted on by the next reconcile, so there
// is no state but the stored one to crash in.
type decision struct {
	Observed
	plan.Plan[enov1.CompositionStatus]

	now time.Time
	// remark is shown as the status' error if there is no other.
	remark string
}

// Decide takes a Composition's syntheses, or its deletion, one step further.
func Decide(o Observed, now time.Time) plan.Plan[enov1.CompositionStatus] {
	d := &decision{Observed: o, now: now}
	d.Status = o.Composition.Status.DeepCopy()
	d.patchMetadata()
	if d.Err = d.cleanUp(); d.Err != nil {
		d.summarize(*cmp.Or(d.Status.Simplified, &enov1.SimplifiedStatus{Status: enov1.StatusPendingSynthesis}))
	} else if o.Composition.DeletionTimestamp != nil {
		d.finalize()
	} else {
		d.Err = d.advance()
		d.summarize(d.summary(d.Status))
	}
	if equality.Semantic.DeepEqual(d.Status, &o.Composition.Status) {
		d.Status = nil
	}
	return d.Plan
}

// require plans a change that the new status depends on. If that fails, the same observation is decided anew, and this
// returns the failure, so that it reaches the status.
func (d *decision) require(change plan.Change, reason string) error {
	for _, tried := range d.Tried {
		if tried.Change.String() == change.String() {
			return tried.Err
		}
	}
	d.Add(plan.Action{Change: change, Reason: reason, BeforeStatus: true, OnFailure: plan.Redecide})
	return nil
}

// patchMetadata sets the finalizer, and the labels that a deletion goes by.
func (d *decision) patchMetadata() {
	comp := d.Composition
	dependent := strconv.FormatBool(len(comp.Spec.DependsOn) > 0)
	unprotected := comp.DeletionTimestamp == nil && !controllerutil.ContainsFinalizer(comp, enov1.FinalizerCleanup)
	var reason string
	switch {
	case unprotected:
		reason = "it needs the finalizer that has its resources deleted with it"
	case d.SymphonyDeleted && !SymphonyDeleting(comp):
		reason = symphonyIsDeleted
	case comp.Labels[DependentLabel] != dependent:
		reason = "the label " + DependentLabel + " must follow spec.dependsOn"
	default:
		return
	}
	patched := comp.DeepCopy()
	metav1.SetMetaDataLabel(&patched.ObjectMeta, DependentLabel, dependent)
	if unprotected {
		controllerutil.AddFinalizer(patched, enov1.FinalizerCleanup)
	}
	if d.SymphonyDeleted {
		metav1.SetMetaDataLabel(&patched.ObjectMeta, resource.SymphonyDeleting, "true")
	}
	d.Before(plan.Patch{From: comp, To: patched}, reason)
}

// cleanUp removes what the stored status no longer needs, as far as the reads got. A ticket is returned only after its pod is deleted.
func (d *decision) cleanUp() error {
	if err := d.deleteOldAttempts(); err != nil || d.Ledger == nil {
		return cmp.Or(err, d.ReadErr)
	}
	if err := cmp.Or(d.updateLedger(), d.ReadErr); err != nil {
		return err
	}
	return d.deleteOldSlices()
}

func (d *decision) advance() error {
	status := d.Status
	status.InputRevisions, status.DependencyStatus = d.Inputs, nil
	if progress := tally(d.InForce); status.CurrentSynthesis != nil && !d.sliceLost() {
		progress.stamp(status.CurrentSynthesis, d.now)
		d.remark = progress.err
	}
	if _, err := new(resource.Resource).Settings(d.Composition.Annotations); err != nil {
		d.remark = cmp.Or(d.remark, err.Error())
	}

	running := eno.Running(status.InFlightSynthesis)
	switch cause, backoff := d.need(d.now); {
	case running && d.Synthesizer == nil:
		d.supersede("the Composition has no Synthesizer")
	case running && cause != None:
		d.supersede(cause.reason())
	case running:
		return cmp.Or(d.run(), d.InputsErr)
	case d.obsolete():
		status.InFlightSynthesis = nil
	case backoff > 0:
		d.Again = backoff
	case d.Due(d.now) != None:
		return d.start(cause)
	}
	return d.InputsErr
}

// summarize completes the new status, and says what it waits for.
func (d *decision) summarize(summary enov1.SimplifiedStatus) {
	if d.Err == nil && summary.Status != enov1.StatusReady {
		d.WaitFor(summary.Status, awaited(summary))
	}
	summary.Error = cmp.Or(summary.Error, d.remark)
	if d.Err != nil {
		d.WaitFor("Error", "a retry of the request that failed, whose error is in the status")
		summary.Error = d.Err.Error()
	}
	summary.Error = resource.Clip(summary.Error)
	d.Status.Simplified = &summary
}
