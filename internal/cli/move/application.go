package move

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/optimistic"
)

const (
	pollPeriod = 250 * time.Millisecond
	// revisit is a little over the 30 s after which Argo CD returns to an Application whose operation it has worked on.
	// It does not look at skip-reconcile then, and would join in any operation of the fleet's.
	revisit = 33 * time.Second
	// claimPatience is how long the fleet gets to show that it serves an Application.
	claimPatience = 30 * time.Second
)

func skipped(annotations map[string]string) bool {
	skip, _ := strconv.ParseBool(annotations[applications.AnnotationSkipReconcile]) // Argo CD takes anything else for false.
	return skip
}

func operating(app *applications.Application) bool {
	state := app.Status.OperationState
	return app.Operation != nil || state != nil && !state.Phase.Completed()
}

// A transfer is the move of one Application.
type transfer struct {
	*mover
	obj *object
	// app is the latest version that has been read.
	app *applications.Application
	// awaited is what it last waited for.
	awaited string
}

func (m *mover) moveApplication(ctx context.Context, obj *object) error {
	if obj.Kind == kindProject {
		return edit(ctx, m.client, obj, unmark)
	}
	t := &transfer{mover: m, obj: obj}
	limited, cancel := context.WithTimeout(ctx, m.timeout)
	defer cancel()
	prepare, change := t.letFleetFinish, t.markReleased
	if m.adopt {
		prepare, change = t.letArgoCDFinish, t.markAdopted
	}
	for {
		err := prepare(limited)
		if err == nil {
			// The patch is conditional, so no operation can have begun since the last look.
			err = t.patch(ctx, change)
		}
		switch {
		case err == nil && m.adopt:
			return t.confirmAdoption(ctx)
		case err == nil:
			return t.unmarkDeployed(ctx)
		case apierrors.IsNotFound(err) && !m.adopt:
			return nil
		case errors.Is(limited.Err(), context.DeadlineExceeded):
			return fmt.Errorf("gave up after %s of waiting for %s", m.timeout, t.awaited)
		case !apierrors.IsConflict(err):
			return err
		}
	}
}

func (t *transfer) markAdopted(meta *metav1.ObjectMeta) {
	metav1.SetMetaDataLabel(meta, applications.LabelInstanceID, t.instanceID)
	metav1.SetMetaDataAnnotation(meta, applications.AnnotationSkipReconcile, "true")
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
	err := t.client.Patch(ctx, changed, optimistic.MergeFrom(t.app))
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
		if err := pause(ctx, pollPeriod); err != nil {
			return err
		}
	}
}

// awaitOperation waits for a sync or a deletion, for as long as someone is at work on it.
func (t *transfer) awaitOperation(ctx context.Context, attended func() bool) error {
	told := false
	return t.await(ctx, "its operation to end", func() bool {
		busy := (operating(t.app) || t.app.DeletionTimestamp != nil) && attended()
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
		idle, err := t.idle(t.obj)
		return idle == "" || err != nil
	})
}

// letArgoCDFinish waits until Argo CD has nothing in hand for the Application. It reads skip-reconcile when it queues
// work, not when it does it, and a comparison that is under way may yet start a sync. Since it makes one comparison at a
// time, the answer to a refresh shows that earlier ones are over.
func (t *transfer) letArgoCDFinish(ctx context.Context) error {
	for {
		if err := t.awaitOperation(ctx, func() bool { return true }); err != nil || !t.sides.argoCD() {
			return err
		}
		ended, seen := finishedAt(t.app), time.Now()
		if err := t.refresh(ctx, "Argo CD to answer a refresh"); err != nil {
			return err
		}
		// Both times are from Argo CD's clock.
		age := time.Since(seen)
		if at := t.app.Status.ReconciledAt; at != nil {
			age = max(age, at.Sub(ended))
		}
		if !ended.IsZero() && age < revisit-t.settle && !operating(t.app) {
			t.note(t.obj, fmt.Sprintf("waiting %s for Argo CD to let go of its last operation", (revisit-age).Round(time.Second)))
		}
		t.awaited = fmt.Sprintf("%s without an operation", revisit)
		wait := t.settle
		if !ended.IsZero() {
			wait = max(wait, revisit-age)
		}
		if err := errors.Join(pause(ctx, wait), t.reread(ctx)); err != nil {
			return err
		}
		if !operating(t.app) && finishedAt(t.app).Equal(ended) && !metav1.HasAnnotation(t.app.ObjectMeta, applications.AnnotationRefresh) {
			return nil
		}
	}
}

func finishedAt(app *applications.Application) time.Time {
	if state := app.Status.OperationState; state != nil && state.FinishedAt != nil {
		return state.FinishedAt.Time
	}
	return time.Time{}
}

func (t *transfer) refresh(ctx context.Context, what string) error {
	if err := errors.Join(t.client.Get(ctx, client.ObjectKeyFromObject(t.obj), t.obj), edit(ctx, t.client, t.obj, askForRefresh)); err != nil {
		return err
	}
	return t.await(ctx, what, func() bool { return !metav1.HasAnnotation(t.app.ObjectMeta, applications.AnnotationRefresh) })
}

// confirmAdoption catches what cannot be told beforehand: a tool that takes the marks off again, and a namespace that
// the fleet watches but takes no Applications from.
func (t *transfer) confirmAdoption(ctx context.Context) error {
	if err := errors.Join(pause(ctx, t.settle/2), t.reread(ctx)); err != nil {
		return fmt.Errorf("it was handed over, but that could not be confirmed: %w", err)
	}
	if t.app.Labels[applications.LabelInstanceID] != t.instanceID || !skipped(t.app.Annotations) {
		return fmt.Errorf("the tool that manages it has undone the move; make it keep the label %s and the annotation %s",
			applications.LabelInstanceID, applications.AnnotationSkipReconcile)
	}
	if t.app.Namespace == t.argoCDNamespace {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, claimPatience)
	defer cancel()
	if err := t.refresh(ctx, "the fleet"); err != nil {
		return fmt.Errorf("it was handed over, but the fleet does not answer a refresh; add %s to its --application-namespaces, or release it: %w", t.app.Namespace, err)
	}
	return nil
}
