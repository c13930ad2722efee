package composition

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/resource"
	"github.com/flotilla-dev/flotilla/internal/eno"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

// errNoTicket ends a plan that rested on a cache that was behind.
var errNoTicket = apierrors.NewConflict(corev1.Resource("configmaps"), ledger.Name, errors.New("the ledger or the Synthesizer has changed meanwhile"))

// perform makes the changes of the synthesis queue, and of the two that clean up.
func (r *reconciler) perform(ctx context.Context, change plan.Change) error {
	switch change := change.(type) {
	case decide.UpdateLedger:
		var halt plan.Event
		err := r.ledger.update(ctx, func(l *ledger.Ledger) { halt = change.Edit(l) })
		if err == nil && halt.Reason != "" {
			r.metrics.halts.WithLabelValues(change.Synthesizer.Name).Inc()
			r.runner.Record(ctx, change.Synthesizer, halt)
		}
		return err
	case decide.TakeTicket:
		return r.takeTicket(ctx, change)
	case decide.Started:
		r.metrics.started.WithLabelValues(change.Cause.String()).Inc()
		return nil
	case decide.Ended:
		r.metrics.ended.WithLabelValues(change.Result).Inc()
		return nil
	case decide.RemoveFinalizer:
		released, _ := change.Object.DeepCopyObject().(client.Object)
		controllerutil.RemoveFinalizer(released, enov1.FinalizerCleanup)
		return ignoreGone(change.Object, r.client.Patch(ctx, released, reconcile.MergeFrom(change.Object)))
	case decide.LabelSymphonyDeleting:
		before := &enov1.Composition{ObjectMeta: change.Composition}
		labelled := before.DeepCopy()
		metav1.SetMetaDataLabel(&labelled.ObjectMeta, resource.SymphonyDeleting, "true")
		return client.IgnoreNotFound(r.client.Patch(ctx, labelled, reconcile.MergeFrom(before)))
	case decide.RecreateNamespace:
		return r.recreateNamespace(ctx, string(change))
	}
	return fmt.Errorf("no way to %s", change)
}

func (r *reconciler) takeTicket(ctx context.Context, take decide.TakeTicket) error {
	// A cache that is behind would have a Composition go back to an older Synthesizer, or past a halt.
	var live enov1.Synthesizer
	if err := r.client.Get(ctx, client.ObjectKey{Name: take.Ticket.Synthesizer}, &live); client.IgnoreNotFound(err) != nil {
		return err
	}
	if eno.Revision(&live) != take.Ticket.Revision {
		return errNoTicket
	}
	var taken bool
	if err := r.ledger.update(ctx, func(l *ledger.Ledger) { taken = take.Edit(l) }); err != nil || taken {
		return err
	}
	return errNoTicket
}

// ignoreGone drops the error of a write to an object that has gone, but not to one whose namespace has.
func ignoreGone(object client.Object, err error) error {
	if decide.NamespaceMissing(object, err) {
		return err
	}
	return client.IgnoreNotFound(err)
}

// recreateNamespace is for older API servers, which update nothing in a namespace that was removed by force. As under
// Eno, the namespace is created and deleted again, and then terminates for as long as the finalizers need it.
func (r *reconciler) recreateNamespace(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Annotations: map[string]string{enov1.Prefix + "recreation-reason": "OrphanedResources"},
	}}
	if err := r.client.Create(ctx, namespace); err != nil {
		return fmt.Errorf("creating the missing namespace, so that a deletion in it can end: %w", err)
	}
	return r.client.Delete(ctx, namespace, client.Preconditions{UID: &namespace.UID})
}
