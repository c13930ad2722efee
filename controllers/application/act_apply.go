package application

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

func (w *writer) apply(ctx context.Context, task *decide.Task) error {
	if task.Hook != "" {
		// A generated name was not known when the manifest was marked.
		if err := w.subject.Stamp(task.Desired); err != nil {
			return refusal{err}
		}
	}
	verb, err := w.writeFresh(ctx, task)
	switch {
	case w.DryRun && (err == nil || w.excused(task, err)):
		task.Record(v1alpha1.ResultSynced, v1alpha1.OperationSucceeded, w.note(describe(task)+" "+cmp.Or(verb, "created")))
		return nil
	case meta.IsNoMatchError(err) && w.AwaitKinds:
		return errUnserved
	case meta.IsNoMatchError(err):
		return refusal{err}
	case err != nil:
		if task.Hook != "" && !w.DryRun && task.Made() {
			// The answer to its creation was lost, and no watch covers it yet.
			w.label(ctx, task)
		}
		return err
	}
	w.session.Wrote(task.Live)
	task.Record(v1alpha1.ResultSynced, v1alpha1.OperationRunning, describe(task)+" "+verb)
	if !task.Untracked {
		// Should this fail, the object is read live until a refresh has labelled it.
		w.label(ctx, task)
	}
	return nil
}

// label races with the controller of an object that was created a moment ago.
func (w *writer) label(ctx context.Context, task *decide.Task) {
	for live, try := task.Live, 0; live != nil && live.GetUID() == task.Live.GetUID() && try < conflictTries; try++ {
		labelled, err := w.session.Label(ctx, live)
		if err == nil {
			task.Live = labelled
		}
		if !apierrors.IsConflict(err) {
			return
		}
		live, _ = w.session.Applier().Get(ctx, live)
	}
}

// checkScope guards against a kind that came to be served after the project had judged the object as namespaced.
func (w *writer) checkScope(task *decide.Task) error {
	placed := task.Stub()
	if err := w.client.Place(placed, ""); err != nil {
		return err
	}
	if placed.GetNamespace() != task.Namespace {
		return fmt.Errorf("%w for a fresh look at its kind", errLater)
	}
	return nil
}

// excused reports whether a dry run failed only for want of what an earlier task would have done.
func (w *writer) excused(task *decide.Task, err error) bool {
	return meta.IsNoMatchError(err) || (apierrors.IsNotFound(err) && slices.Contains(w.Coming, task.Namespace)) ||
		(task.Hook != "" && apierrors.IsAlreadyExists(err))
}

// writeFresh writes, and does so again over a live read for as long as the object turns out to have changed.
func (w *writer) writeFresh(ctx context.Context, task *decide.Task) (verb string, err error) {
	if err := w.checkScope(task); err != nil {
		return "", err
	}
	if w.DryRun && task.Hook != "" {
		task.Live = nil
	}
	for try := 1; ; try++ {
		var written *unstructured.Unstructured
		if written, verb, err = w.applyOnce(ctx, task); err == nil {
			task.Live = written
			return verb, nil
		}
		if task.Hook != "" && !w.DryRun && serverError(err) && (reread(ctx, w.session, task) != nil || task.Made()) {
			// The hook may be running in spite of the answer.
			return "", fmt.Errorf("%w for a fresh look at it", errLater)
		}
		changed := stale(err) || (apierrors.IsNotFound(err) && task.Live != nil)
		if !changed || try == conflictTries {
			return "", err
		}
		if err := reread(ctx, w.session, task); err != nil {
			return "", err
		}
		if task.Hook != "" {
			// Whose hook that is, is for the plan to say.
			if w.DryRun {
				return "", err
			}
			return "", fmt.Errorf("%w for a fresh look at it", errLater)
		}
	}
}

// applyOnce makes one attempt, in the way that the task's options ask for.
func (w *writer) applyOnce(ctx context.Context, task *decide.Task) (*unstructured.Unstructured, string, error) {
	desired := task.Desired
	if task.Hook == "" {
		var err error
		if desired, err = w.subject.Rules.Respect(desired, task.Live, task.Options.On("RespectIgnoreDifferences")); err != nil {
			return nil, "", refusal{err}
		}
	}
	recreation := task.Recreation()
	force := recreation.Allowed()
	if force && task.Options.On("Replace") {
		if task.Made() && !task.Modified {
			return task.Live, "replaced", nil
		}
		return w.recreate(ctx, task, desired)
	}
	written, verb, err := w.inPlace(ctx, task, desired)
	if force && apierrors.IsInvalid(err) {
		return w.recreate(ctx, task, desired)
	}
	if recreation.Outcome == deletion.Keep && apierrors.IsInvalid(err) {
		err = fmt.Errorf("%w; it is kept: %s", err, recreation.Reason)
	}
	return written, verb, err
}

func (w *writer) inPlace(ctx context.Context, task *decide.Task, desired *unstructured.Unstructured) (written *unstructured.Unstructured, verb string, err error) {
	change := w.subject.Change(desired, task.Live, task.Options)
	// These two copy their template's labels only if they are created with none.
	inherits := (task.Kind == "Job" || task.Kind == "ReplicationController") && len(desired.GetLabels()) == 0
	if task.Live != nil || !inherits {
		change.Labels = map[string]string{v1alpha1.LabelAppSlot: w.session.Slot(task.Live)}
	}
	switch {
	case task.Untracked && !change.ServerSide && task.Live != nil:
		written = task.Live
	case task.Untracked && !change.ServerSide:
		written, err = w.client.Create(ctx, desired)
	case task.Options.On("Replace"):
		written, err = w.replace(ctx, task, change)
	default:
		written, err = w.client.Write(ctx, change)
	}
	switch {
	case err != nil:
		return nil, "", err
	case change.ServerSide:
		verb = "serverside-applied"
	case written == task.Live:
		return written, "unchanged", nil
	case task.Live == nil:
		verb = "created"
	case task.Options.On("Replace"):
		verb = "replaced"
	default:
		verb = "configured"
	}
	if fields := diff.Unstored(desired, written); fields != "" && !task.Options.Off("Validate") {
		verb += ". Warning: the server did not store " + fields
	}
	return written, verb, nil
}

// replace sends the manifest with its last-applied record, and with our own marks, which stay out of that record.
func (w *writer) replace(ctx context.Context, task *decide.Task, change apply.Change) (*unstructured.Unstructured, error) {
	body, err := apply.Recorded(change.Desired)
	if err != nil {
		return nil, refusal{err}
	}
	if task.Order.Force || argocd.Options(nil).For(task.Desired).On("Force") {
		// So that a new owner does not delete and create it a second time.
		apply.Annotate(body, plan.AttemptAnnotation, task.Attempt)
	}
	for key, value := range change.Labels {
		apply.SetLabel(body, key, value)
	}
	return w.client.Replace(ctx, body, change.Live)
}

// recreate deletes the object and creates it anew, but only once the server has found the new one valid.
// A full quota is no excuse: what the old object frees may be too little, and is freed only some time after it has gone.
func (w *writer) recreate(ctx context.Context, task *decide.Task, desired *unstructured.Unstructured) (*unstructured.Unstructured, string, error) {
	if _, err := w.client.DryRun().Create(ctx, withoutOwnAddresses(desired, task.Live)); err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, "", err
	}
	if w.DryRun {
		return task.Live, "replaced", nil
	}
	if err := w.delete(ctx, task, metav1.DeletePropagationBackground); err != nil {
		return nil, "", err
	}
	if task.Live != nil {
		return nil, "", fmt.Errorf("%w for its deletion", errLater)
	}
	written, _, err := w.inPlace(ctx, task, desired)
	return written, "replaced", err
}
