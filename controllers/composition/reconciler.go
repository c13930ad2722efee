package composition

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/synthesis"
	"github.com/flotilla-dev/flotilla/shard"
)

// The reconciler runs syntheses, and writes Compositions.
type reconciler struct {
	opts    Options
	client  client.Client
	track   getter
	events  *events.Recorder
	metrics *metrics
	checker *resource.Checker
	// namespaces are those that the fleet may list. The empty name stands for all.
	namespaces []string

	synthesizers *shard.Shared[*enov1.Synthesizer]
	slices       *shard.Children[*enov1.ResourceSlice]
	pods         *shard.Children[*corev1.Pod]
	secrets      *shard.Children[*corev1.Secret]

	book  *book
	lines *lines
}

// A pass is one reconcile. It acts only on the status that is stored: what it changes there is written once,
// at its end, and acted on by the next pass. So there is no state but the stored one to crash in.
type pass struct {
	*reconciler
	decide.Observed

	// inForce are the current synthesis' slices, and pod and secret belong to the in-flight one.
	inForce []*enov1.ResourceSlice
	pod     *corev1.Pod
	secret  *corev1.Secret

	again time.Duration
	// inLine keeps the Composition's place after this pass.
	inLine bool
	// remark is shown as the status' error if there is no other.
	remark string
	// announce runs once the status is stored.
	announce func()
}

func (r *reconciler) reconcile(ctx context.Context, comp *enov1.Composition) (time.Duration, error) {
	p := &pass{reconciler: r, Observed: decide.Observed{Composition: comp, Now: time.Now()}}
	defer func() {
		// Also after an error, or one Composition in back-off would stall all behind it.
		if !p.inLine {
			r.lines.leave(client.ObjectKeyFromObject(comp))
		}
	}()
	if err := p.prepare(ctx); err != nil {
		return 0, err
	}
	stored := comp.DeepCopy()

	if err := p.observe(ctx); err != nil {
		last := cmp.Or(comp.Status.Simplified, &enov1.SimplifiedStatus{Status: enov1.StatusPendingSynthesis})
		return 0, p.report(ctx, stored, *last, err)
	}
	if comp.DeletionTimestamp != nil {
		err := p.finalize(ctx, stored)
		return p.again, err
	}
	err := p.advance(ctx)
	err = p.report(ctx, stored, p.Summary(), err)
	return p.again, err
}

// prepare sets the finalizer, and the label by which a Composition that is being deleted finds its dependents.
func (p *pass) prepare(ctx context.Context) error {
	comp := p.Composition
	stored := comp.DeepCopy()
	if comp.DeletionTimestamp == nil {
		controllerutil.AddFinalizer(comp, enov1.CleanupFinalizer)
	}
	markDependent(comp)
	if equality.Semantic.DeepEqual(stored.ObjectMeta, comp.ObjectMeta) {
		return nil
	}
	return p.client.Patch(ctx, comp, unlessChanged(stored))
}

// observe reads the Synthesizer and the children, and clears away what the stored status no longer needs.
func (p *pass) observe(ctx context.Context) error {
	if ref := p.Composition.Spec.Synthesizer; p.Composition.DeletionTimestamp == nil && ref.LabelSelector == nil && ref.Name != "" {
		synth, err := p.synthesizers.Get(ctx, client.ObjectKey{Name: ref.Name})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		p.Synthesizer = synth
	}
	if err := p.observeAttempts(ctx); err != nil {
		return err
	}
	return p.observeSlices(ctx)
}

func (p *pass) advance(ctx context.Context) error {
	status := &p.Composition.Status
	unread := p.observeInputs(ctx)
	status.InputRevisions, status.DependencyStatus = p.Inputs, nil
	if progress := decide.Tally(p.inForce); status.CurrentSynthesis != nil && !p.SliceLost {
		progress.Stamp(status.CurrentSynthesis, p.Now)
		p.remark = progress.Error
	}

	switch cause, backoff := p.Need(); {
	case synthesis.Running(status.InFlightSynthesis) && (cause != decide.None || p.Synthesizer == nil):
		p.supersede()
	case synthesis.Running(status.InFlightSynthesis):
		return cmp.Or(p.run(ctx), unread)
	case p.Obsolete():
		status.InFlightSynthesis = nil
	case backoff > 0:
		p.again = backoff
	case cause != decide.None && unread == nil && p.InputsUnfit() == nil:
		return p.start(ctx, cause)
	}
	return unread
}

// report stores the status, with the pass's error in it, and returns that error.
func (p *pass) report(ctx context.Context, stored *enov1.Composition, summary enov1.SimplifiedStatus, cause error) error {
	if apierrors.IsConflict(cause) || ctx.Err() != nil {
		return cmp.Or(cause, ctx.Err())
	}
	summary.Error = cmp.Or(summary.Error, p.remark)
	if cause != nil {
		summary.Error = cause.Error()
	}
	summary.Error = resource.Clip(summary.Error)
	p.Composition.Status.Simplified = &summary
	if equality.Semantic.DeepEqual(stored.Status, p.Composition.Status) {
		return cause
	}
	err := p.client.Status().Patch(ctx, p.Composition, unlessChanged(stored))
	if err == nil && p.announce != nil {
		p.announce()
	}
	return errors.Join(cause, client.IgnoreNotFound(err))
}

// unlessChanged is a patch from stored that fails if the object has been written since.
func unlessChanged(stored client.Object) client.Patch {
	return client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})
}
