package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
)

// conflictTries is how often a write is made, each time over a fresh read, before it is left to a later reconcile.
const conflictTries = 5

var (
	// errLater means that a write must wait for the cluster: an object is still going, or a kind still coming.
	errLater    = errors.New("waiting")
	errUnserved = fmt.Errorf("%w for its kind to be served", errLater)
)

// A writer makes the writes of a sync or a deletion.
type writer struct {
	decide.WriteOptions
	subject *compare.Subject
	session *live.Session
	// client stores nothing if DryRun is set.
	client applier.Client
}

// newWriter returns a writer that impersonates the project's service account, if the settings ask for that.
func (c *reconciliation) newWriter(opts decide.WriteOptions) (*writer, error) {
	var user string
	var err error
	if s := c.subject; s.Settings.Impersonate {
		user, err = s.Project.ServiceAccount(s.App, s.Cluster)
		if err != nil && (s.Settings.RequireAccount || !errors.Is(err, settings.ErrNoAccount)) {
			return nil, fmt.Errorf("impersonation: %w", err)
		}
	}
	opts.Propagation = cmp.Or(opts.Propagation, metav1.DeletePropagationForeground)
	client, err := c.session.As(user)
	if err != nil {
		return nil, err
	}
	if opts.DryRun {
		client = client.DryRun()
	}
	return &writer{WriteOptions: opts, subject: c.subject, session: c.session, client: client}, nil
}

// write brings the task's Live up to date, and records the result of an Apply or a Prune that succeeds.
func (w *writer) write(ctx context.Context, write decide.Write) error {
	switch write.Verb {
	case decide.Apply:
		return w.apply(ctx, write.Task)
	case decide.Release:
		return release(ctx, w.session, write.Task)
	}
	err := w.delete(ctx, write.Task, w.Propagation)
	if err == nil && write.Verb == decide.Prune {
		write.Task.Record(v1alpha1.ResultPruned, v1alpha1.OperationSucceeded, w.note("pruned"))
	}
	return err
}

func (w *writer) note(message string) string {
	if w.DryRun {
		return message + " (dry run)"
	}
	return message
}

func (w *writer) delete(ctx context.Context, task *decide.Task, policy metav1.DeletionPropagation) error {
	if w.DryRun {
		return w.client.Delete(ctx, task.Live, policy)
	}
	if task.Live == nil {
		return nil
	}
	remove, uid := w.client.Delete, task.Live.GetUID()
	if w.subject.Owns(task.Live) {
		// Another Application may have adopted it since it was read.
		remove = w.client.DeleteUnchanged
	}
	for try := 1; ; try++ {
		err := remove(ctx, task.Live, policy)
		if err != nil && !apierrors.IsConflict(err) {
			return err
		}
		if readErr := reread(ctx, w.session, task); readErr != nil || err == nil {
			return errors.Join(err, readErr)
		}
		// A new object, or one with a new owner or a new sign of being wanted, is for the next reconcile to judge.
		if try == conflictTries || task.Live == nil || task.Live.GetUID() != uid || !w.subject.Owns(task.Live) || !task.Deletion().Allowed() {
			return err
		}
	}
}

func reread(ctx context.Context, session *live.Session, task *decide.Task) error {
	was := task.Live
	if was == nil {
		was = task.Stub()
	}
	now, err := session.Reread(ctx, was)
	if err == nil {
		task.Live = now
	}
	return err
}

// release takes the hook finalizer off a task's live object. That is our bookkeeping, and is never impersonated.
func release(ctx context.Context, session *live.Session, task *decide.Task) (err error) {
	for try := 0; decide.Held(task.Live); try++ {
		if try == conflictTries {
			return err
		}
		rest := slices.DeleteFunc(task.Live.GetFinalizers(), func(name string) bool { return name == v1alpha1.FinalizerHook })
		released, patchErr := session.SetFinalizers(ctx, task.Live, rest)
		if err = patchErr; err == nil && released.GetDeletionTimestamp() == nil {
			task.Live = released
			return nil
		}
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return err
		}
		// A new hook of that name is a later operation's to release.
		if uid, err := task.Live.GetUID(), reread(ctx, session, task); err != nil || task.Live == nil || task.Live.GetUID() != uid {
			return err
		}
	}
	return nil
}

// describe names an object as kubectl does.
func describe(task *decide.Task) string {
	return strings.ToLower(task.GroupKind().String()) + "/" + task.Name
}
