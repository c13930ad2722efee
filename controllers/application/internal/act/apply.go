package act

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
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
)

func (a *Actor) apply(ctx context.Context, task *decide.Task) error {
	if task.Hook != "" {
		// A generated name was not known when the manifest was marked.
		if err := a.subject.Stamp(task.Desired); err != nil {
			return refusal{err}
		}
	}
	verb, err := a.writeFresh(ctx, task)
	switch {
	case a.DryRun && (err == nil || a.excused(task, err)):
		task.Record(v1alpha1.ResultSynced, v1alpha1.OperationSucceeded, a.note(describe(task)+" "+cmp.Or(verb, "created")))
		return nil
	case meta.IsNoMatchError(err) && a.Patient:
		return ErrUnserved
	case meta.IsNoMatchError(err):
		return refusal{err}
	case err != nil:
		if task.Hook != "" && !a.DryRun && task.Made() {
			// The answer to its creation was lost, and no watch covers it yet.
			a.label(ctx, task)
		}
		return err
	}
	a.session.Wrote(task.Live)
	task.Record(v1alpha1.ResultSynced, v1alpha1.OperationRunning, describe(task)+" "+verb)
	if !task.Untracked {
		// Should this fail, the object is read live until a refresh has labelled it.
		a.label(ctx, task)
	}
	return nil
}

// label races with the controller of an object that was created a moment ago.
func (a *Actor) label(ctx context.Context, task *decide.Task) {
	for live, try := task.Live, 0; live != nil && live.GetUID() == task.Live.GetUID() && try < conflictTries; try++ {
		labelled, err := a.session.Label(ctx, live)
		if err == nil {
			task.Live = labelled
		}
		if !apierrors.IsConflict(err) {
			return
		}
		live, _ = a.session.Applier().Get(ctx, live)
	}
}

// checkScope guards against a kind that came to be served after the project had judged the object as namespaced.
func (a *Actor) checkScope(task *decide.Task) error {
	placed := task.Stub()
	if err := a.writer.Place(placed, ""); err != nil {
		return err
	}
	if placed.GetNamespace() != task.Namespace {
		return fmt.Errorf("%w for a fresh look at its kind", ErrLater)
	}
	return nil
}

// excused reports whether a dry run failed only for want of what an earlier task would have done.
func (a *Actor) excused(task *decide.Task, err error) bool {
	return meta.IsNoMatchError(err) || (apierrors.IsNotFound(err) && slices.Contains(a.Coming, task.Namespace)) ||
		(task.Hook != "" && apierrors.IsAlreadyExists(err))
}

// writeFresh writes, and does so again over a live read for as long as the object turns out to have changed.
func (a *Actor) writeFresh(ctx context.Context, task *decide.Task) (verb string, err error) {
	if err := a.checkScope(task); err != nil {
		return "", err
	}
	if a.DryRun && task.Hook != "" {
		task.Live = nil
	}
	for try := 1; ; try++ {
		var written *unstructured.Unstructured
		if written, verb, err = a.write(ctx, task); err == nil {
			task.Live = written
			return verb, nil
		}
		if task.Hook != "" && !a.DryRun && ServerError(err) && (reread(ctx, a.session, task) != nil || task.Made()) {
			// The hook may be running in spite of the answer.
			return "", fmt.Errorf("%w for a fresh look at it", ErrLater)
		}
		stale := Stale(err) || (apierrors.IsNotFound(err) && task.Live != nil)
		if !stale || try == conflictTries {
			return "", err
		}
		if err := reread(ctx, a.session, task); err != nil {
			return "", err
		}
		if task.Hook != "" {
			// Whose hook that is, is for the plan to say.
			if a.DryRun {
				return "", err
			}
			return "", fmt.Errorf("%w for a fresh look at it", ErrLater)
		}
	}
}

// write makes one attempt, in the way that the task's options ask for.
func (a *Actor) write(ctx context.Context, task *decide.Task) (*unstructured.Unstructured, string, error) {
	desired := task.Desired
	if task.Hook == "" {
		var err error
		if desired, err = a.subject.Rules.Respect(desired, task.Live, task.Options.On("RespectIgnoreDifferences")); err != nil {
			return nil, "", refusal{err}
		}
	}
	w := write{Actor: a, task: task, desired: desired, applier: a.writer}
	if a.DryRun {
		w.applier = w.applier.DryRun()
	}
	recreation := task.Recreation()
	force := recreation.Allowed()
	if force && task.Options.On("Replace") {
		if task.Made() && !task.Modified {
			return task.Live, "replaced", nil
		}
		return w.recreate(ctx)
	}
	written, verb, err := w.inPlace(ctx)
	if force && apierrors.IsInvalid(err) {
		return w.recreate(ctx)
	}
	if recreation.Outcome == deletion.Keep && apierrors.IsInvalid(err) {
		err = fmt.Errorf("%w; it is kept: %s", err, recreation.Reason)
	}
	return written, verb, err
}

type write struct {
	*Actor
	task    *decide.Task
	desired *unstructured.Unstructured
	applier applier.Client
}

func (w write) inPlace(ctx context.Context) (written *unstructured.Unstructured, verb string, err error) {
	task := w.task
	change := w.subject.Change(w.desired, task.Live, task.Options)
	// These two copy their template's labels only if they are created with none.
	inherits := (task.Kind == "Job" || task.Kind == "ReplicationController") && len(w.desired.GetLabels()) == 0
	if task.Live != nil || !inherits {
		change.Labels = map[string]string{v1alpha1.LabelAppSlot: w.session.Slot(task.Live)}
	}
	switch {
	case task.Untracked && !change.ServerSide && task.Live != nil:
		written = task.Live
	case task.Untracked && !change.ServerSide:
		written, err = w.applier.Create(ctx, w.desired)
	case task.Options.On("Replace"):
		written, err = w.replace(ctx, change)
	default:
		written, err = w.applier.Write(ctx, change)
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
	if fields := diff.Unstored(w.desired, written); fields != "" && !task.Options.Off("Validate") {
		verb += ". Warning: the server did not store " + fields
	}
	return written, verb, nil
}

// replace sends the manifest with its last-applied record, and with our own marks, which stay out of that record.
func (w write) replace(ctx context.Context, change apply.Change) (*unstructured.Unstructured, error) {
	body, err := apply.Recorded(change.Desired)
	if err != nil {
		return nil, refusal{err}
	}
	if w.task.Order.Force || argocd.Options(nil).For(w.task.Desired).On("Force") {
		// So that a new owner does not delete and create it a second time.
		apply.Annotate(body, children.AttemptAnnotation, w.task.Attempt)
	}
	for key, value := range change.Labels {
		apply.SetLabel(body, key, value)
	}
	return w.applier.Replace(ctx, body, change.Live)
}

// recreate deletes the object and creates it anew, but only once the server has found the new one valid.
// A full quota is no excuse: what the old object frees may be too little, and is freed only some time after it has gone.
func (w write) recreate(ctx context.Context) (*unstructured.Unstructured, string, error) {
	if _, err := w.applier.DryRun().Create(ctx, withoutOwnAddresses(w.desired, w.task.Live)); err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, "", err
	}
	if w.DryRun {
		return w.task.Live, "replaced", nil
	}
	if err := w.delete(ctx, w.task, metav1.DeletePropagationBackground); err != nil {
		return nil, "", err
	}
	if w.task.Live != nil {
		return nil, "", fmt.Errorf("%w for its deletion", ErrLater)
	}
	written, _, err := w.inPlace(ctx)
	return written, "replaced", err
}
