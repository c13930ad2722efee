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
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

const (
	pollPeriod = time.Second
	// refreshTimeout is how long the fleet gets to show that it serves an Application.
	refreshTimeout = 30 * time.Second
)

// A transfer is the move of one Application.
type transfer struct {
	*mover
	obj *object
	// app is the latest version that has been read.
	app *applications.Application
	// awaited is what it last waited for.
	awaited string
	// due is when Argo CD will have done the work that it had queued, unless an operation ends later than ended.
	due, ended   time.Time
	mustGiveBack bool
}

func (m *mover) moveApplication(ctx context.Context, obj *object) error {
	if obj.Kind == kindProject {
		return edit(ctx, m.client, obj, unmark)
	}
	t := &transfer{mover: m, obj: obj}
	if !m.adopt {
		if err := t.patchAfter(ctx, t.letFleetFinish, t.markReleased); err != nil {
			return client.IgnoreNotFound(err)
		}
		t.unmarkDeployed(ctx)
		return nil
	}
	err := t.patchAfter(ctx, t.letArgoCDFinish, markFor(t.instanceID))
	if err == nil {
		return t.confirmAdoption(ctx)
	}
	return errors.Join(err, t.giveBack(context.WithoutCancel(ctx)))
}

// patchAfter makes a change when prepare has returned. The patch is conditional, so no operation can have begun since its last look.
func (t *transfer) patchAfter(ctx context.Context, prepare func(context.Context) error, change func(*metav1.ObjectMeta)) error {
	limited, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	err := reconcile.RetryOnConflict(func() error {
		if err := prepare(limited); err != nil {
			return err
		}
		return t.patch(ctx, change)
	})
	if err != nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("gave up after %s of waiting for %s", t.timeout, t.awaited)
	}
	return err
}

func markFor(instanceID string) func(*metav1.ObjectMeta) {
	return func(meta *metav1.ObjectMeta) {
		metav1.SetMetaDataLabel(meta, applications.LabelInstanceID, instanceID)
		metav1.SetMetaDataAnnotation(meta, applications.AnnotationSkipReconcile, "true")
	}
}

func (t *transfer) markReleased(meta *metav1.ObjectMeta) {
	if unmark(meta); t.instanceID != "" {
		delete(meta.Annotations, applications.AnnotationSkipReconcile)
		// Argo CD would otherwise trust the status until its next poll, and its UI would have nothing to show.
		askForRefresh(meta)
	}
}

func askForRefresh(meta *metav1.ObjectMeta) {
	if !metav1.HasAnnotation(*meta, applications.AnnotationRefresh) {
		metav1.SetMetaDataAnnotation(meta, applications.AnnotationRefresh, applications.RefreshNormal)
	}
}

func (t *transfer) patch(ctx context.Context, change func(*metav1.ObjectMeta)) error {
	changed := t.app.DeepCopy()
	change(&changed.ObjectMeta)
	err := t.client.Patch(ctx, changed, reconcile.MergeFrom(t.app))
	if err == nil {
		t.app = changed
	}
	return err
}

func (t *transfer) reread(ctx context.Context) error {
	app := &applications.Application{}
	err := t.client.Get(ctx, client.ObjectKeyFromObject(t.obj), app)
	if err == nil {
		t.app = app
	}
	return err
}

func (t *transfer) await(ctx context.Context, what string, reached func() bool) error {
	t.awaited = what
	for {
		if err := t.reread(ctx); err != nil || reached() {
			return err
		}
		if err := sleep(ctx, pollPeriod); err != nil {
			return err
		}
	}
}

// awaitOperation waits for a sync or a deletion, for as long as someone is at work on it.
func (t *transfer) awaitOperation(ctx context.Context, attended func() bool) error {
	told := false
	return t.await(ctx, "its operation to end", func() bool {
		busy := argocd.Busy(t.app) && attended()
		if busy && !told {
			told = true
			t.note(t.obj, "waiting for its operation to end")
		}
		return !busy
	})
}

// letFleetFinish does not wait for a fleet that is down or held. Argo CD goes on with an operation from its status.
func (t *transfer) letFleetFinish(ctx context.Context) error {
	return t.awaitOperation(ctx, func() bool {
		reason, err := t.whyUnserved(t.obj)
		return !t.isMoving(t.app) && (reason == "" || err != nil)
	})
}

func (t *transfer) refresh(ctx context.Context) error {
	if err := errors.Join(t.client.Get(ctx, client.ObjectKeyFromObject(t.obj), t.obj), edit(ctx, t.client, t.obj, askForRefresh)); err != nil {
		return err
	}
	return t.await(ctx, "a refresh", func() bool { return !metav1.HasAnnotation(t.app.ObjectMeta, applications.AnnotationRefresh) })
}

// confirmAdoption catches what cannot be told beforehand: a tool that takes the marks off again, and a namespace that
// the fleet watches but takes no Applications from.
func (t *transfer) confirmAdoption(ctx context.Context) error {
	if err := errors.Join(sleep(ctx, t.settle/2), t.reread(ctx)); err != nil {
		return fmt.Errorf("it was handed over, but that could not be confirmed: %w", err)
	}
	if t.app.Labels[applications.LabelInstanceID] != t.instanceID || !argocd.Skipped(t.app) {
		return errUndone
	}
	if t.app.Namespace == t.argoCDNamespace {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	if err := t.refresh(ctx); err != nil {
		return fmt.Errorf("it was handed over, but the fleet does not answer a refresh; add %s to its --application-namespaces, or release it: %w", t.app.Namespace, err)
	}
	return nil
}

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
