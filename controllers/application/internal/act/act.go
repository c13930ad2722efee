// Package act carries out a plan's actions on a destination cluster.
package act

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/internal/reconcile/applier"
)

const (
	parallelWrites = 8
	// conflictTries is how often a write is repeated over a fresh read before the step is put off.
	conflictTries = 5
)

// ErrLater means that an action must wait for the cluster: an object is still going, or a kind still coming.
var ErrLater = errors.New("waiting")

// ErrUnserved is the ErrLater for a kind that is still coming.
var ErrUnserved = fmt.Errorf("%w for its kind to be served", ErrLater)

// An Actor writes for one Application.
type Actor struct {
	// DryRun has the server check each write without storing it. Coming lists the namespaces that it would create.
	DryRun bool
	Coming []string
	// Patient takes a missing kind for one that is about to be served.
	Patient     bool
	Propagation metav1.DeletionPropagation

	subject *compare.Subject
	session *live.Session
	writer  applier.Client
}

// New returns an Actor that impersonates the project's service account, if the settings ask for that.
func New(subject *compare.Subject, session *live.Session) (*Actor, error) {
	var user string
	var err error
	if subject.Settings.Impersonate {
		user, err = subject.Project.ServiceAccount(subject.App, subject.Cluster)
		if err != nil && (subject.Settings.RequireAccount || !errors.Is(err, settings.ErrNoAccount)) {
			return nil, fmt.Errorf("impersonation: %w", err)
		}
	}
	a := &Actor{subject: subject, session: session, Propagation: metav1.DeletePropagationForeground}
	a.writer, err = session.As(user)
	return a, err
}

// refusal is a failure of our own making that no repetition would mend.
type refusal struct{ error }

// Refused reports whether err is a verdict on a write. Anything else leaves its outcome open, and is tried again.
func Refused(err error) bool {
	var status apierrors.APIStatus
	if errors.As(err, &refusal{}) || errors.Is(err, apply.ErrNoPatch) {
		return true
	}
	return errors.As(err, &status) && !Stale(err) && !Passing(err)
}

// Passing reports an answer that tells of the server's own trouble, or of a token that has expired. A 500 can also
// be a verdict: a failing webhook, a field that the schema lacks, and an object too large for etcd all get one.
func Passing(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	answer := status.Status()
	says := func(text string) bool { return strings.Contains(answer.Message, text) }
	if answer.Code == http.StatusInternalServerError && !apierrors.IsServerTimeout(err) {
		return (answer.Reason == metav1.StatusReasonInternalError || says("etcdserver:")) && !says("webhook") && !says("too large")
	}
	return answer.Code == http.StatusTooManyRequests || answer.Code == http.StatusUnauthorized || ServerError(err)
}

// ServerError reports any 5xx answer. It does not prove that a write was not stored.
func ServerError(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Code >= http.StatusInternalServerError
}

// Stale reports whether a write failed because the object was not as it had been read.
func Stale(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// Do carries out the actions of one step, and brings each task's Live and Result up to date.
// A refused Apply or Prune is that task's result, and no error.
func (a *Actor) Do(ctx context.Context, actions []decide.Action) error {
	if len(actions) == 1 {
		return a.do(ctx, actions[0])
	}
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for _, action := range actions {
		group.Go(func() (err error) {
			// The library recovers only from panics in the reconcile's own goroutine.
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("%s: panic: %v", action.Task.Key, cause)
				}
			}()
			return a.do(ctx, action)
		})
	}
	return group.Wait()
}

func (a *Actor) do(ctx context.Context, action decide.Action) (err error) {
	task := action.Task
	switch action.Verb {
	case decide.Apply:
		err = a.apply(ctx, task)
	case decide.Prune:
		if err = a.delete(ctx, task, a.Propagation); err == nil {
			task.Record(v1alpha1.ResultPruned, v1alpha1.OperationSucceeded, a.note("pruned"))
		}
	case decide.Delete:
		err = a.delete(ctx, task, a.Propagation)
	case decide.Release:
		err = release(ctx, a.session, task)
	}
	if Refused(err) && (action.Verb == decide.Apply || action.Verb == decide.Prune) {
		task.Record(v1alpha1.ResultSyncFailed, v1alpha1.OperationFailed, err.Error())
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", task.Key, err)
	}
	return nil
}

func (a *Actor) note(message string) string {
	if a.DryRun {
		return message + " (dry run)"
	}
	return message
}

func (a *Actor) delete(ctx context.Context, task *decide.Task, policy metav1.DeletionPropagation) error {
	if a.DryRun {
		return a.writer.DryRun().Delete(ctx, task.Live, policy)
	}
	if task.Live == nil {
		return nil
	}
	remove, uid := a.writer.Delete, task.Live.GetUID()
	if a.subject.Owns(task.Live) {
		// Another Application may have adopted it since it was read.
		remove = a.writer.DeleteUnchanged
	}
	for try := 1; ; try++ {
		err := remove(ctx, task.Live, policy)
		if err != nil && !apierrors.IsConflict(err) {
			return err
		}
		if readErr := reread(ctx, a.session, task); readErr != nil || err == nil {
			return errors.Join(err, readErr)
		}
		// A new object, or one with a new owner or a new sign of being wanted, is for the next reconcile to judge.
		if try == conflictTries || task.Live == nil || task.Live.GetUID() != uid || !a.subject.Owns(task.Live) || !task.Deletion().Allowed() {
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
		if err := reread(ctx, session, task); err != nil {
			return err
		}
	}
	return nil
}

// Dismiss releases a hook that no operation wants, and with stop deletes it first.
func Dismiss(ctx context.Context, session *live.Session, task *decide.Task, stop bool) error {
	if stop {
		if err := session.Applier().Delete(ctx, task.Live, metav1.DeletePropagationBackground); err != nil {
			return err
		}
	}
	return release(ctx, session, task)
}

// describe names an object as kubectl does.
func describe(task *decide.Task) string {
	return strings.ToLower(task.GroupKind().String()) + "/" + task.Name
}
