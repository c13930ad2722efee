package move

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
)

// argoCDSettle is a little over the 60 s by which Argo CD puts off a periodic refresh. It returns to an operation after 30 s.
const argoCDSettle = 70 * time.Second

func (m *mover) isMoving(app metav1.Object) bool {
	return app.GetLabels()[applications.LabelInstanceID] == m.movingID()
}

// letArgoCDFinish returns when Argo CD has nothing in hand for the Application. It reads skip-reconcile when it queues work,
// not when it does it, and nothing shows its queues. So the Application waits them out under an id that nobody serves.
func (t *transfer) letArgoCDFinish(ctx context.Context) error {
	if err := t.awaitOperation(ctx, func() bool { return !t.isMoving(t.app) }); err != nil || !t.running.argoCD() {
		return err
	}
	if !t.isMoving(t.app) {
		// Whether an interrupted write has landed could not be known.
		if err := t.patch(context.WithoutCancel(ctx), markFor(t.movingID())); err != nil {
			return err
		}
	}
	t.mustGiveBack = true
	for {
		// An operation that has only been asked for goes to the fleet. One that Argo CD has taken up, it finishes.
		if err := t.await(ctx, "its operation to end", func() bool { return !argocd.Running(t.app) }); err != nil {
			return err
		}
		switch ended := finishedAt(t.app); {
		case !t.isMoving(t.app):
			return errUndone
		case t.due.IsZero() || !ended.Equal(t.ended):
			t.due, t.ended = time.Now().Add(t.argoCDSettle), ended
			t.note(t.obj, fmt.Sprintf("waiting %s for Argo CD to do the work that it has queued", t.argoCDSettle))
		case time.Until(t.due) <= 0:
			return nil
		}
		t.awaited = "Argo CD's queues"
		if err := sleep(ctx, time.Until(t.due)); err != nil {
			return err
		}
	}
}

var errUndone = errors.New("the tool that manages it has undone the move; make it keep the label " + applications.LabelInstanceID +
	" and the annotation " + applications.AnnotationSkipReconcile)

func finishedAt(app *applications.Application) time.Time {
	if state := app.Status.OperationState; state != nil && state.FinishedAt != nil {
		return state.FinishedAt.Time
	}
	return time.Time{}
}

// giveBack gives the Application back after a failure or an interrupt, which must not leave it with no controller.
func (t *transfer) giveBack(ctx context.Context) error {
	if !t.mustGiveBack {
		return nil
	}
	err := t.client.Get(ctx, client.ObjectKeyFromObject(t.obj), t.obj)
	if err == nil {
		err = edit(ctx, t.client, t.obj, t.markReleased)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("%w; it may have no controller now: run this command again", err)
	}
	return nil
}
