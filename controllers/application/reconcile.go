package application

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

// maxPlans is more than an operation can make in its stepBudget, at one for each wave and kind.
const maxPlans = 1 << 16

// A reconciliation is one reconcile of one Application, in either queue.
type reconciliation struct {
	*reconciler
	*config
	// app is the Application as the server has it.
	app   *v1alpha1.Application
	state *appState
	// now is the time of the current plan.
	began, now time.Time

	// These are set by open.
	subject *compare.Subject
	session *live.Session
	// unsearched says why the objects that were read may lack some that the status has lost.
	unsearched error
}

// refresh compares an Application with its sources.
func (r *reconciler) refresh(ctx context.Context, app *v1alpha1.Application) (time.Duration, error) {
	if !r.opts.serves(app) {
		r.forget(client.ObjectKeyFromObject(app))
		return 0, nil
	}
	now := time.Now()
	state := r.states.of(app, r.clusters, now)
	wait := state.refresh.throttle.wait(now)
	if _, requested := app.Annotations[v1alpha1.AnnotationRefresh]; !requested && wait <= 0 {
		wait = state.writing.wait(now)
	}
	if wait > 0 {
		return wait, nil
	}
	c, err := r.begin(ctx, app, state, now)
	if err != nil {
		return 0, err
	}
	defer c.close()
	f := &refresh{reconciliation: c}
	return f.finish(reconcile.Run(state.counts.requests.Count(ctx), r.refreshRunner, app, reconcile.Steps[*decide.Observed, decide.Update]{
		Observe: f.observe, Decide: decide.Decide, Perform: f.perform, Store: f.store, Tell: f.tell,
	}))
}

// finish keeps what the next refresh needs to know of this one.
func (f *refresh) finish(again time.Duration, err error) (time.Duration, error) {
	switch o := f.observed; {
	case errors.Is(err, errUnchanged):
		again = f.state.refresh.baseline.again(f.now)
	case pending(err):
		return wakeUpTimeout(err), nil
	case err != nil || o.PausedBy != "" || o.Moved:
		return again, client.IgnoreNotFound(err)
	case f.stored && !o.Behind:
		if f.state.compared(f.began); o.Comparison != nil {
			f.keepBaseline(again)
		}
	}
	f.metrics.reconciled(f.app, f.state.counts.server(), f.state.refresh.throttle.worked(f.began))
	return again, nil
}

// operate takes a sync or a deletion as far as it can go without waiting.
func (r *reconciler) operate(ctx context.Context, app *v1alpha1.Application) (again time.Duration, _ error) {
	key, now := client.ObjectKeyFromObject(app), time.Now()
	if !r.opts.serves(app) || !decide.HasWork(app) {
		// Someone else may have ended the operation between two of its steps.
		if state := r.states.find(key); state != nil {
			state.writing.end()
		}
		r.operationRunner.Forget(key)
		return 0, nil
	}
	state := r.states.of(app, r.clusters, now)
	if wait := state.operation.throttle.wait(now); wait > 0 {
		return wait, nil
	}
	state.writing.begin(now)
	queued := false
	defer func() {
		// One that is queued for its destination has changed nothing.
		if again != decide.Soon && !queued {
			state.writing.end()
			r.refreshes.Enqueue(key)
		}
	}()
	c, err := r.begin(ctx, app, state, now)
	if err != nil {
		return 0, err
	}
	defer c.close()
	p := &operation{reconciliation: c, observed: decide.ObservedOperation{
		App: app, Secrets: c.Secrets, Assess: c.health.Assess, Timeout: r.opts.SyncTimeout,
		PausedBy: settings.ClusterPausedBy(app.Spec.Destination, c.Secrets),
	}}
	again, err = reconcile.Run(state.counts.requests.Count(ctx), r.operationRunner, app, reconcile.Steps[*decide.ObservedOperation, decide.Update]{
		Observe: p.observe, Decide: decide.Operation, Perform: p.perform, Store: p.store, MaxPlans: maxPlans,
	})
	if queued = errors.Is(err, live.ErrBusy); pending(err) || errors.Is(err, errReplaced) {
		return wakeUpTimeout(err), nil
	}
	return again, client.IgnoreNotFound(err)
}

// wakeUpTimeout is how long to wait for the wake-up that a pending error promises. Thousands may be queued for one destination.
func wakeUpTimeout(err error) time.Duration {
	if errors.Is(err, live.ErrBusy) {
		return time.Minute
	}
	return decide.Recheck
}

func (r *reconciler) begin(ctx context.Context, app *v1alpha1.Application, state *appState, now time.Time) (*reconciliation, error) {
	config, err := r.configs.read(ctx, app)
	if err != nil {
		return nil, err
	}
	r.configs.last.save(ctx, config.current, config.saved)
	return &reconciliation{reconciler: r, config: config, app: app, state: state, began: now, now: now}, nil
}

// open connects to the subject's cluster.
func (c *reconciliation) open(subject *compare.Subject, queue live.Queue) (err error) {
	c.subject = subject
	c.session, err = c.state.view.Open(subject, queue)
	return err
}

func (c *reconciliation) close() {
	if c.session != nil {
		c.session.Close()
	}
}
