package application

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

func (f *refresh) perform(ctx context.Context, change plan.Change) (err error) {
	switch change := change.(type) {
	case decide.Stored:
	case decide.Label:
		_, err = f.session.Label(ctx, change.Live)
	case decide.Declare:
		err = f.session.Declare(ctx, change.Live)
	case decide.DismissHook:
		if err = f.confirmUnchanged(ctx); err == nil && change.Stop {
			err = f.session.Applier().Delete(ctx, change.Task.Live, metav1.DeletePropagationBackground)
		}
		if err == nil {
			err = release(ctx, f.session, change.Task)
		}
	default:
		return fmt.Errorf("no way to %s", change)
	}
	return asFault(err)
}

// tell limits the Events about changes of status, which a flapping object would flood the namespace with.
func (f *refresh) tell(ctx context.Context, events []plan.Event) {
	f.refreshRunner.Record(ctx, f.app, slices.DeleteFunc(events, func(event plan.Event) bool {
		return event.Reason == decide.ReasonUpdated && !f.state.refresh.events.Allow()
	})...)
}

func (p *operation) perform(ctx context.Context, change plan.Change) error {
	switch change := change.(type) {
	case decide.Stored:
	case decide.CompareAfter:
		p.observed.ComparedAfter, p.observed.Comparison = true, p.compareAfter(ctx, change.App)
	case decide.Write:
		return asFault(p.writer.write(ctx, change))
	case decide.Inspect:
		return p.inspect(ctx, change.Task.Guards, change.Task.Live)
	case decide.ConfirmUnchanged:
		return p.confirmUnchanged(ctx)
	case decide.Report:
		p.operationRunner.Record(ctx, p.app, plan.Event(change))
	case decide.StartAttempt:
		p.state.operation.timers = decide.Timers{}
		p.state.view.Expire()
	case decide.EndOperation:
		p.state.counts.synced(p.app.Status.OperationState)
	default:
		return fmt.Errorf("no way to %s", change)
	}
	return nil
}

// asFault is for the writes to the destination, whose every failure the next decision is to see.
func asFault(err error) error {
	if err == nil {
		return nil
	}
	return classify(err)
}

// confirmUnchanged is a conflict unless a live read shows the Application as it was observed.
func (c *reconciliation) confirmUnchanged(ctx context.Context) error {
	now := &metav1.PartialObjectMetadata{}
	now.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Application"))
	if err := c.client.Get(ctx, client.ObjectKeyFromObject(c.app), now); client.IgnoreNotFound(err) != nil || now.ResourceVersion == c.app.ResourceVersion {
		return err
	}
	return apierrors.NewConflict(v1alpha1.GroupVersion.WithResource("applications").GroupResource(), c.app.Name, errors.New("it has changed"))
}
