package act

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/apply"
	"github.com/flotilla-dev/flotilla/internal/children"
	"github.com/flotilla-dev/flotilla/internal/gitops/compare"
	"github.com/flotilla-dev/flotilla/internal/gitops/deletion"
	"github.com/flotilla-dev/flotilla/internal/gitops/diff"
	"github.com/flotilla-dev/flotilla/internal/gitops/directive"
)

// roomyRecord is the largest last-applied record that a replaced object gets. Replace=true is the way out for
// objects too large for one, but without it no diff can tell that a field has left the manifest.
const roomyRecord = 128 << 10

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
	if !task.Options.Off("Validate") {
		w.applier = w.applier.Strict()
	}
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
	applier apply.Applier
}

func (w write) inPlace(ctx context.Context) (written *unstructured.Unstructured, verb string, err error) {
	live, replace := w.task.Live, w.task.Options.On("Replace")
	if w.task.Options.On("ServerSideApply") && !replace {
		written, err = w.serverSide(ctx)
		return written, "serverside-applied", err
	}
	body, err := w.body()
	switch {
	case err != nil:
	case live == nil:
		written, err = w.applier.Create(ctx, body)
		verb = "created"
	case replace:
		written, err = w.applier.Replace(ctx, body, live)
		verb = "replaced"
	default:
		last := apply.LastApplied(live)
		if last != nil {
			last = diff.FoldSecret(last)
		}
		if written, err = w.applier.Merge(ctx, last, body, live); err == nil && written == live {
			return live, "unchanged", nil
		}
		verb = "configured"
	}
	return written, verb, err
}

// body is the manifest with its last-applied record, and with our own marks, which stay out of that record.
func (w write) body() (*unstructured.Unstructured, error) {
	task := w.task
	if task.Untracked {
		return w.desired, nil
	}
	body, err := apply.Recorded(w.desired)
	if err != nil {
		return nil, refusal{err}
	}
	if task.Options.On("Replace") {
		if len(apply.Annotation(body, corev1.LastAppliedConfigAnnotation)) > roomyRecord {
			body = w.desired.DeepCopy()
		}
		if task.Order.Force || directive.Options(nil).For(task.Desired).On("Force") {
			// So that a new owner does not delete and create it a second time.
			apply.Annotate(body, children.AttemptAnnotation, task.Attempt)
		}
	}
	// These two copy their template's labels only if they are created with none.
	inherits := (task.Kind == "Job" || task.Kind == "ReplicationController") && len(body.GetLabels()) == 0
	if task.Live != nil || !inherits {
		apply.SetLabel(body, v1alpha1.LabelAppSlot, w.session.Slot(task.Live))
	}
	return body, nil
}

func (w write) serverSide(ctx context.Context) (*unstructured.Unstructured, error) {
	if live := w.task.Live; live != nil && !w.DryRun && !w.task.Options.Off("ClientSideApplyMigration") {
		from := cmp.Or(w.subject.App.Annotations["argocd.argoproj.io/client-side-apply-migration-manager"], "kubectl-client-side-apply")
		if _, err := w.applier.Migrate(ctx, live, compare.Manager, from, compare.Manager); err != nil {
			return nil, err
		}
	}
	return w.applier.Apply(ctx, w.desired)
}

// recreate deletes the object and creates it anew, but only once the server has found the new one valid.
func (w write) recreate(ctx context.Context) (*unstructured.Unstructured, string, error) {
	if _, err := w.applier.DryRun().Create(ctx, w.desired); err != nil && !apierrors.IsAlreadyExists(err) && !takenByItself(err) {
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

// takenByItself reports whether a trial creation may have failed only because the old object holds its
// address, port or quota.
func takenByItself(err error) bool {
	return strings.Contains(err.Error(), "already allocated") || strings.Contains(err.Error(), "exceeded quota")
}
