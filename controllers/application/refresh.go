package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/alarm"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/shard"
)

const (
	// A repository's outage shows after sourceTolerance, and a failing read of the cluster after clusterTolerance.
	sourceTolerance  = 3 * time.Minute
	clusterTolerance = 5 * time.Second
	// retryPause spaces the comparisons of an Application whose repository or cluster is failing.
	retryPause = 10 * time.Second
)

func (r *reconciler) refresh(ctx context.Context, app *v1alpha1.Application) (time.Duration, error) {
	if !r.opts.serves(app) {
		r.forget(client.ObjectKeyFromObject(app))
		return 0, nil
	}
	m, began := r.memories.of(app, r.clusters), time.Now()
	if wait := m.refresh.pace.wait(); wait > 0 {
		return wait, nil
	}
	if _, requested := app.Annotations[v1alpha1.AnnotationRefresh]; !requested {
		if wait := m.step.standBack(); wait > 0 {
			return wait, nil
		}
	}
	v, err := r.visit(ctx, app, m)
	if err != nil {
		return 0, err
	}
	defer v.close()
	if cause := v.pausedBy(); cause != "" {
		return 0, v.showPause(ctx, cause)
	}
	if v.moved() != "" {
		// The operation queue still has hooks to stop at the old destination.
		return recheck, nil
	}
	f := &refresh{visit: v, now: began}
	switch err := f.run(m.counts.requests.Count(ctx)); {
	case pending(err):
		return patience(err), nil
	case err != nil:
		return f.again, client.IgnoreNotFound(err)
	}
	m.refresh.pace.worked(began)
	r.metrics.reconciled(app, m.counts.server(), time.Since(began))
	return f.again, nil
}

// refresh is one comparison of an Application, and what follows from it.
type refresh struct {
	*visit
	now    time.Time
	demand demand
	// behind says that the newest revisions are not to be had yet, and those in status were compared.
	behind   bool
	again    time.Duration
	orphaned []apply.Key
	// manifests is a digest of what was rendered.
	manifests uint64
}

func (f *refresh) within(d time.Duration) { alarm.Within(&f.again, max(d, time.Millisecond)) }

func (f *refresh) run(ctx context.Context) error {
	f.app.Spec.Project = f.app.Spec.ProjectName()
	c, err := f.observe(ctx)
	switch {
	case errors.Is(err, errUnchanged):
		return nil
	case pending(err) || shard.Interrupted(ctx, err) || apierrors.IsConflict(err):
		return err
	case err != nil && f.tolerate(err), err == nil && len(c.Unreadable.Kinds) > 0 && f.tolerate(&c.Unreadable):
		return nil
	case err != nil:
		f.fail(ctx, err)
	default:
		f.tend(ctx, c)
		f.decide(ctx, c)
		f.show(ctx, c.Items, true)
	}
	if !f.behind && (f.demand.due || !slices.Equal(report.Revisions(f.stored), report.Revisions(f.app))) {
		f.app.Status.ReconciledAt = operation.Stamp(f.now)
		delete(f.app.Annotations, v1alpha1.AnnotationRefresh)
		delete(f.app.Annotations, v1alpha1.AnnotationRefreshTimestamp)
	}
	f.app.Status.ControllerNamespace = f.Namespace
	announce := f.reportLeftBehind()
	if err := f.commit(ctx); err != nil {
		return err
	}
	announce(ctx)
	if err == nil && !f.behind {
		f.keepBaseline()
	}
	return nil
}

func (f *refresh) observe(ctx context.Context) (c report.Comparison, err error) {
	last, changes := f.memory.refresh.baseline, f.memory.view.Changes()
	f.memory.refresh.baseline = nil
	subject, err := f.admit(f.app)
	if f.invalid == nil {
		f.demand = f.memory.demand(f.app, f.Settings, f.now)
	} else {
		_, f.demand.due = f.app.Annotations[v1alpha1.AnnotationRefresh]
	}
	if err != nil {
		f.memory.view.Detach()
		return c, err
	}
	f.memory.counts.setServer(subject.Cluster.Server)
	if f.demand.fresh {
		f.memory.view.Sweep()
		f.memory.memo.Expire()
		if f.demand.hard {
			f.memory.memo.Clear()
		}
		if f.demand.hard && f.demand.requested {
			f.memory.view.Doubt()
		}
	}
	if err := f.open(subject, live.Refreshes); err != nil {
		return c, err
	}
	rendered, err := f.renderLatest(ctx, f.demand)
	if err == nil {
		if f.manifests = digest(rendered); f.unchanged(ctx, last, changes, rendered) {
			f.keep(last)
			return c, errUnchanged
		}
		c, err = f.compare(ctx, operation.Latest(f.app), rendered)
	}
	if err == nil && len(c.Unreadable.Kinds) == 0 {
		f.memory.refresh.failingSince = time.Time{}
	}
	if errors.Is(err, source.ErrPending) || (errors.Is(err, source.ErrUnreachable) && f.tolerate(err)) {
		return f.compareKnown(ctx, err)
	}
	return c, err
}

// compareKnown keeps drift and health current while a repository is slow or down. Failing that, it returns cause.
func (f *refresh) compareKnown(ctx context.Context, cause error) (c report.Comparison, err error) {
	known := operation.Latest(f.app)
	if known.Revisions = report.Revisions(f.app); len(known.Revisions) == 0 || !f.settled() {
		return c, cause
	}
	rendered, err := f.render(ctx, known, demand{})
	if err != nil {
		return c, cause
	}
	f.behind = true
	f.within(retryPause)
	return f.compare(ctx, known, rendered)
}

// settled reports whether status holds a good comparison of the present spec, which nobody waits to see renewed.
func (f *refresh) settled() bool {
	return !f.demand.requested && report.Current(f.app) && f.app.Status.Sync.Status != v1alpha1.SyncUnknown
}

// tolerate reports whether a fault may yet pass without showing in status, and arranges another try.
func (f *refresh) tolerate(err error) bool {
	tolerance := clusterTolerance
	switch {
	case errors.Is(err, source.ErrUnreachable):
		tolerance = sourceTolerance
		if f.now.Sub(f.demand.since) > retryPause/2 {
			f.memory.notBefore(f.now.Add(-retryPause / 2))
		}
	case errors.As(err, &invalidError{}), errors.As(err, &renderError{}), errors.As(err, &compare.Fault{}), errors.Is(err, live.ErrUnreachable):
		return false
	}
	since := &f.memory.refresh.failingSince
	if since.IsZero() {
		*since = f.now
	}
	left := since.Add(tolerance).Sub(f.now)
	if left <= 0 || !f.settled() {
		f.within(retryPause)
		return false
	}
	f.within(min(left, retryPause, tolerance/5))
	return true
}

func (f *refresh) fail(ctx context.Context, err error) {
	condition := v1alpha1.ApplicationCondition{Type: v1alpha1.ConditionComparisonError, Message: err.Error()}
	var owned *report.Comparison
	if errors.As(err, &invalidError{}) {
		condition.Type = v1alpha1.ConditionInvalidSpecError
	} else if errors.As(err, &renderError{}) {
		owned, _ = f.owned(ctx) // Without them, health is Unknown too.
	}
	if owned != nil {
		f.show(ctx, owned.Items, false)
	}
	report.Failed(f.app, owned, f.now)
	report.Conditions(f.app, []v1alpha1.ApplicationCondition{condition}, f.now, v1alpha1.ConditionDeletionError, report.ConditionTruncated, operation.ConditionInherited)
}

func (f *refresh) decide(ctx context.Context, c report.Comparison) {
	actionable, inherited := f.withoutInherited(c)
	report.Compared(f.app, c, f.now)
	if f.app.DeletionTimestamp == nil {
		keepFinalizers(f.app, decide.Finalizers(c.Items))
	}
	conditions := slices.Concat(c.Warnings, inherited, f.orphans(ctx), f.spared(ctx, c), f.settingsWarnings(c.Items), f.memory.search.warnings())
	decision := f.automate(ctx, actionable)
	if decision.Wait > 0 {
		f.within(decision.Wait)
	}
	switch {
	case decision.Refusal != "":
		conditions = append(conditions, v1alpha1.ApplicationCondition{Type: v1alpha1.ConditionSyncError, Message: decision.Refusal})
	case decision.Start != nil && (!f.behind || len(decision.Start.Sync.Resources) > 0):
		f.start(decision.Start, c.Target)
	}
	report.Conditions(f.app, conditions, f.now, v1alpha1.ConditionDeletionError)
}

// keepFinalizers gives app exactly the delete-hook finalizers that are wanted.
func keepFinalizers(app *v1alpha1.Application, wanted []string) {
	app.Finalizers = without(app.Finalizers, func(name string) bool { return decide.IsHookFinalizer(name) && !slices.Contains(wanted, name) })
	for _, name := range wanted {
		if !slices.Contains(app.Finalizers, name) {
			app.Finalizers = append(app.Finalizers, name)
		}
	}
}

// start requests the sync and begins it in the same write, unless a sync window is shut.
func (f *refresh) start(op *v1alpha1.Operation, target operation.Target) {
	windows, _ := f.subject.Project.Windows(f.app, f.subject.Cluster) // admit has checked them.
	if !windows.Allow(f.now, false, time.Time{}) {
		f.within(windows.NextChange(f.now))
		return
	}
	f.app.Operation = op
	f.noteDestination()
	operation.Begin(f.app, f.now)
	// Inline manifests have no revision, so the operation must find one itself.
	if !slices.Contains(target.Revisions, "") {
		operation.Pin(f.app, target)
	}
}

func (f *refresh) commit(ctx context.Context) error {
	was, started := f.stored.Status, f.stored.Operation == nil && f.app.Operation != nil
	if err := f.save(ctx); err != nil {
		return err
	}
	if !f.behind {
		f.memory.served(f.now)
	}
	if !f.demand.nextPoll.IsZero() {
		f.within(time.Until(f.demand.nextPoll))
	}
	if started {
		revisions := strings.Join(report.Revisions(f.app), ", ")
		f.events.Normal(ctx, f.app, "OperationStarted", fmt.Sprintf("Initiated automated sync to '%s'", revisions))
	} else if change := transition(was, f.app.Status); change != "" && f.memory.refresh.events.Allow() {
		f.events.Normal(ctx, f.app, "ResourceUpdated", change)
	}
	return nil
}

// transition words a change of sync or health status. An Application's first status is none.
func transition(from, to v1alpha1.ApplicationStatus) string {
	var parts []string
	if from.Sync.Status != "" && from.Sync.Status != to.Sync.Status {
		parts = append(parts, fmt.Sprintf("Updated sync status: %s -> %s", from.Sync.Status, to.Sync.Status))
	}
	if from.Health.Status != "" && from.Health.Status != to.Health.Status {
		parts = append(parts, fmt.Sprintf("Updated health status: %s -> %s", from.Health.Status, to.Health.Status))
	}
	return strings.Join(parts, "; ")
}
