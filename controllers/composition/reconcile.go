package composition

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/internal/status"
)

// A visit is one reconcile. It acts only on the status that is stored: what it changes there is written once,
// at its end, and acted on by the next visit. So there is no state but the stored one to crash in.
type visit struct {
	*reconciler
	decide.Observed

	// inForce are the current synthesis' slices, and pod and secret belong to the in-flight one.
	inForce []*enov1.ResourceSlice
	pod     *corev1.Pod
	secret  *corev1.Secret

	again time.Duration
	// inLine keeps the Composition's place after this visit.
	inLine bool
	// remark is shown as the status' error if there is no other.
	remark string
	// announce runs once the status is stored.
	announce func()
}

func (r *reconciler) reconcile(ctx context.Context, comp *enov1.Composition) (time.Duration, error) {
	v := &visit{reconciler: r, Observed: decide.Observed{Composition: comp, Now: time.Now()}}
	defer func() {
		// Also after an error, or one Composition in back-off would stall all behind it.
		if !v.inLine {
			r.lines.leave(client.ObjectKeyFromObject(comp))
		}
	}()
	if err := v.prepare(ctx); err != nil {
		return 0, err
	}
	stored := comp.DeepCopy()

	if err := v.observe(ctx); err != nil {
		last := cmp.Or(comp.Status.Simplified, &enov1.SimplifiedStatus{Status: enov1.StatusPendingSynthesis})
		return 0, v.report(ctx, stored, *last, err)
	}
	if comp.DeletionTimestamp != nil {
		err := v.finalize(ctx, stored)
		return v.again, err
	}
	err := v.advance(ctx)
	err = v.report(ctx, stored, v.Summary(), err)
	return v.again, err
}

// prepare sets the finalizer, and the labels that a deletion goes by.
func (v *visit) prepare(ctx context.Context) error {
	comp := v.Composition
	stored := comp.DeepCopy()
	if comp.DeletionTimestamp == nil {
		controllerutil.AddFinalizer(comp, enov1.FinalizerCleanup)
	} else if !abandoning(comp) {
		deleted, err := v.symphonyDeleted(ctx)
		if err != nil {
			return fmt.Errorf("reading its Symphony: %w", err)
		}
		if deleted {
			metav1.SetMetaDataLabel(&comp.ObjectMeta, resource.SymphonyDeleting, "true")
		}
	}
	markDependent(comp)
	if equality.Semantic.DeepEqual(stored.ObjectMeta, comp.ObjectMeta) {
		return nil
	}
	return v.client.Patch(ctx, comp, reconcile.MergeFrom(stored))
}

// observe reads the Synthesizer and the children, and clears away what the stored status no longer needs.
func (v *visit) observe(ctx context.Context) error {
	if ref := v.Composition.Spec.Synthesizer; v.Composition.DeletionTimestamp == nil && ref.LabelSelector == nil && ref.Name != "" {
		synth, err := v.synthesizers.Get(ctx, client.ObjectKey{Name: ref.Name})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		v.Synthesizer = synth
	}
	if err := v.observeAttempts(ctx); err != nil {
		return err
	}
	return v.observeSlices(ctx)
}

func (v *visit) advance(ctx context.Context) error {
	status := &v.Composition.Status
	unread := v.observeInputs(ctx)
	status.InputRevisions, status.DependencyStatus = v.Inputs, nil
	if progress := decide.Tally(v.inForce); status.CurrentSynthesis != nil && !v.SliceLost {
		progress.Stamp(status.CurrentSynthesis, v.Now)
		v.remark = progress.Error
	}
	if _, err := new(resource.Resource).Settings(v.Composition.Annotations); err != nil {
		v.remark = cmp.Or(v.remark, err.Error())
	}

	switch cause, backoff := v.Need(); {
	case eno.Running(status.InFlightSynthesis) && (cause != decide.None || v.Synthesizer == nil):
		v.supersede()
	case eno.Running(status.InFlightSynthesis):
		return cmp.Or(v.run(ctx), unread)
	case v.Obsolete():
		status.InFlightSynthesis = nil
	case backoff > 0:
		v.again = backoff
	case cause != decide.None && unread == nil && v.InputsUnfit() == nil:
		return v.start(ctx, cause)
	}
	return unread
}

// report stores the status, with the visit's error in it, and returns that error.
func (v *visit) report(ctx context.Context, stored *enov1.Composition, summary enov1.SimplifiedStatus, cause error) error {
	if apierrors.IsConflict(cause) || ctx.Err() != nil {
		return cmp.Or(cause, ctx.Err())
	}
	summary.Error = cmp.Or(summary.Error, v.remark)
	if cause != nil {
		summary.Error = cause.Error()
	}
	summary.Error = resource.Clip(summary.Error)
	v.Composition.Status.Simplified = &summary
	if equality.Semantic.DeepEqual(stored.Status, v.Composition.Status) {
		return cause
	}
	err := status.Patch(ctx, v.client, v.Composition, stored.Status, v.Composition.Status)
	if err == nil && v.announce != nil {
		v.announce()
	}
	return errors.Join(cause, v.ignoreGone(ctx, v.Composition, err))
}
