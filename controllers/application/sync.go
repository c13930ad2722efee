package application

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/act"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/shard"
)

const (
	// stepBudget is how long one reconcile writes before it stores its progress and lets others have the worker.
	stepBudget = 5 * time.Second
	// settleTime is what a controller gets to notice a write, where its object's status cannot show that it has.
	settleTime = 2 * time.Second
	// kindPatience is how long a kind may take to be served after its CRD was applied.
	kindPatience = 10 * time.Second
	shortPause   = 250 * time.Millisecond
)

// final reports whether err ends the attempt. Other errors may pass by themselves.
func final(err error) bool {
	switch {
	case errors.As(err, &invalidError{}), errors.Is(err, errTooLarge), errors.As(err, &compare.Fault{}):
		return true
	case errors.As(err, &renderError{}):
		passing := []error{source.ErrUnreachable, render.ErrWorker, source.ErrDestination, source.ErrUndiscovered, live.ErrDiscovery}
		return !slices.ContainsFunc(passing, func(cause error) bool { return errors.Is(err, cause) })
	}
	// A verdict on a manifest is its task's result. What comes here is about a read, or about our bookkeeping.
	return act.Refused(err) && !act.ServerError(err)
}

// sync observes the running attempt, and takes its next steps.
func (v *visit) sync(ctx context.Context) (time.Duration, error) {
	state := v.app.Status.OperationState
	if err := decide.CheckRequest(state.Operation.Sync); err != nil {
		return 0, invalidError{err}
	}
	subject, err := v.admit(v.app)
	if err != nil {
		return 0, err
	}
	windows, _ := subject.Project.Windows(v.app, subject.Cluster) // admit has checked them.
	if now := time.Now(); !windows.Allow(now, !state.Operation.InitiatedBy.Automated, state.StartedAt.Time) {
		return windows.NextChange(now), v.record(ctx, func(app *v1alpha1.Application) { setMessage(app, "Sync operation blocked by sync window") })
	}
	if err := v.open(subject, live.Operations); err != nil {
		return 0, err
	}
	began := time.Now()
	s, err := v.observeSync(ctx)
	if err != nil {
		return 0, err
	}
	actor, err := v.actorFor(s)
	if err != nil {
		return 0, invalidError{err}
	}
	if s.HasHooks() && !slices.ContainsFunc(s.Results(), isHook) {
		if err := v.record(ctx, holdForHooks); err != nil || v.stopping() {
			return 0, err
		}
	}
	return v.steps(ctx, s, actor, began)
}

func holdForHooks(app *v1alpha1.Application) {
	if app.DeletionTimestamp == nil && !slices.Contains(app.Finalizers, operation.FinalizerHooks) {
		app.Finalizers = append(app.Finalizers, operation.FinalizerHooks)
	}
}

// stopping reports whether a write has brought news that the operation must not go on.
func (v *visit) stopping() bool {
	return v.app.Status.OperationState.Phase != v1alpha1.OperationRunning || v.reasonToStop(time.Now()) != ""
}

// observeSync renders what the attempt syncs, pins that if it is the first to, and lays the tasks out.
func (v *visit) observeSync(ctx context.Context) (*decide.Sync, error) {
	target, d := operation.TargetOf(v.app), demand{}
	if err := v.subject.Project.AdmitSources(target.Sources); err != nil {
		return nil, invalidError{err}
	}
	pinned := v.app.Status.OperationState.SyncResult != nil
	if !pinned {
		d.since = v.memory.operation.seenAt
	}
	rendered, err := v.render(ctx, target, d)
	if err != nil {
		return nil, err
	}
	if target.Revisions = rendered.Revisions; !pinned {
		if err := v.record(ctx, func(app *v1alpha1.Application) { operation.Pin(app, target) }); err != nil {
			return nil, err
		}
		if v.stopping() {
			return nil, errSuperseded
		}
	}
	c, err := v.compare(ctx, target, rendered)
	if err != nil {
		return nil, err
	}
	v.noteDiscovery(c)
	op := &v.app.Status.OperationState.Operation
	// A retry may have rendered something other than what the policy judged.
	if err := operation.CheckEmpty(v.app, op, c.Items); err != nil {
		return nil, renderError{err}
	}
	extra, err := v.namespaceTask(ctx, c.Items)
	if err != nil {
		return nil, err
	}
	s := decide.NewSync(v.app, c.Items, extra...)
	v.unreadable = c.Unreadable.Kinds
	if err := v.checkWritten(s.Tasks); err != nil {
		return nil, err
	}
	return s, v.readHooks(ctx, s.Tasks)
}

func (v *visit) namespaceTask(ctx context.Context, items []compare.Item) ([]*decide.Task, error) {
	ref, wanted := decide.NamespaceRef(v.app, items)
	if !wanted {
		return nil, nil
	}
	namespace, err := v.session.Applier().Get(ctx, ref.Stub())
	if err != nil {
		return nil, err
	}
	task := decide.NamespaceTask(ref, namespace, v.app.Status.OperationState.SyncResult.ManagedNamespaceMetadata)
	if task == nil {
		return nil, nil
	}
	task.Refusal = v.subject.Project.Permit(ref.Key, v.subject.Cluster)
	return []*decide.Task{task}, nil
}

// readHooks fills in the live objects of hooks. If one is wrongly taken for absent, creating it fails and has
// it read again, so no hook runs twice for that.
func (v *visit) readHooks(ctx context.Context, tasks []*decide.Task) error {
	var refs []compare.Ref
	for _, task := range tasks {
		if task.Hook != "" && task.Refusal == nil {
			refs = append(refs, task.Ref)
		}
	}
	if len(refs) == 0 {
		return nil
	}
	found, err := v.session.Observe(ctx, refs)
	for _, task := range tasks {
		if task.Hook != "" {
			task.Live = found[task.Key]
		}
	}
	return err
}

func (v *visit) actorFor(s *decide.Sync) (*act.Actor, error) {
	actor, err := act.New(v.subject, v.session)
	if err != nil {
		return nil, err
	}
	actor.DryRun = s.Request.DryRun
	if policy := argocd.Options(s.Request.SyncOptions).Value("PrunePropagationPolicy"); policy != "" {
		actor.Propagation = metav1.DeletionPropagation(strings.ToUpper(policy[:1]) + policy[1:])
	}
	for _, task := range s.Tasks {
		if task.Kind == "Namespace" && task.Live == nil {
			actor.Coming = append(actor.Coming, task.Name)
		}
	}
	since := v.memory.operation.unservedSince
	actor.Patient = since.IsZero() || time.Since(since) < kindPatience
	return actor, nil
}

// steps decides and acts in turn, until the sync ends, must wait, or has had its share of time.
func (v *visit) steps(ctx context.Context, s *decide.Sync, actor *act.Actor, began time.Time) (time.Duration, error) {
	m := &v.memory.operation
	progress := func(message string) error {
		return v.record(ctx, func(app *v1alpha1.Application) {
			app.Status.OperationState.SyncResult.Resources = s.Results()
			setMessage(app, message)
		})
	}
	const busy = "one or more tasks are running"
	for deadline := time.Now().Add(stepBudget); time.Now().Before(deadline); {
		s.Settling, s.Redefining = time.Since(m.appliedAt) < settleTime, time.Since(m.redefinedAt) < settleTime
		switch step := s.Next(v.health.Assess); {
		case step.Save:
			if err := progress(busy); err != nil || v.stopping() {
				return 0, err
			}
		case len(step.Inspect) > 0:
			if err := v.inspectTasks(ctx, step.Inspect); err != nil {
				return v.putOff(ctx, err, progress)
			}
		case len(step.Actions) > 0 && v.unreadable[step.Actions[0].Task.GroupKind()] != nil:
			return v.awaitReadable(ctx, s, v.unreadable[step.Actions[0].Task.GroupKind()], progress)
		case len(step.Actions) > 0:
			err := actor.Do(ctx, step.Actions)
			s.Share(step.Actions)
			if step.Actions[0].Verb == decide.Apply {
				m.appliedAt = time.Now()
			}
			if slices.ContainsFunc(step.Actions, decide.Action.Redefines) {
				m.redefinedAt = m.appliedAt
			}
			if err != nil {
				return v.putOff(ctx, err, progress)
			}
		case step.Phase.Completed():
			return 0, v.end(ctx, step.Phase, step.Message, s.Results())
		case step.Unhealthy && !s.Settling && s.Outdated(v.app.Status.Resources) && v.superseded(ctx, time.Now()):
			return v.giveWay(ctx)
		default:
			m.pace.worked(began)
			if s.Settling || s.Redefining {
				return max(time.Until(m.appliedAt.Add(settleTime)), shortPause), progress(step.Message)
			}
			return recheck, progress(step.Message)
		}
	}
	return soon, progress(busy)
}

// putOff stores what a step achieved before one of its actions could not be made.
func (v *visit) putOff(ctx context.Context, cause error, progress func(message string) error) (time.Duration, error) {
	if shard.Interrupted(ctx, cause) {
		return 0, cause
	}
	if m := &v.memory.operation; errors.Is(cause, act.ErrUnserved) && m.unservedSince.IsZero() {
		m.unservedSince = time.Now()
	}
	if errors.Is(cause, act.ErrLater) {
		return shortPause, progress(cause.Error())
	}
	if err := progress("waiting: " + cause.Error()); err != nil {
		return 0, err
	}
	if act.Stale(cause) {
		return shortPause, nil
	}
	return 0, cause
}
