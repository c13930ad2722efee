package application

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/shard"
)

// errReplaced means that someone has ended or replaced the attempt that a reconcile was working on.
var errReplaced = errors.New("the operation has changed")

// operation is a reconciliation of the operation queue. What it has read lasts from plan to plan.
type operation struct {
	*reconciliation
	observed decide.ObservedOperation
	// activity is that of the current plan.
	activity decide.Activity
	rendered source.Result
	writer   *writer
	// seen counts the outcomes that have been taken in.
	seen int
	// outdated says that the last plan could not be stored for a conflict, and conflicts how many in a row could not.
	outdated  bool
	conflicts int
	// supersededAt is the version of the Application that observed.Superseded is about.
	supersededAt string
}

// observe takes in how the last plan has gone, and reads what the next one lacks.
func (p *operation) observe(ctx context.Context, now time.Time, tried plan.Outcomes) (*decide.ObservedOperation, error) {
	o, timers, outcomes := &p.observed, &p.state.operation.timers, tried[p.seen:]
	p.now, p.seen = now, len(tried)
	if err := errors.Join(p.takeIn(ctx, outcomes), p.reread(ctx)); err != nil {
		return nil, err
	}
	var err error
	switch o.Activity(now) {
	case decide.Beginning:
		timers.Asked(p.app.Operation, now)
	case decide.Retrying:
		p.observeSuperseded(ctx)
	case decide.Syncing:
		timers.See(p.app, now)
		// It may fetch, so only for a sync that the project has admitted.
		if err = p.observeSync(ctx); o.Sync != nil {
			p.observeSuperseded(ctx)
		}
	case decide.Deleting:
		err = p.observeDeletion(ctx)
	}
	if inconclusive(ctx, err) {
		return nil, err
	}
	o.Fault, o.Timers = cmp.Or(o.Fault, classify(err)), *timers
	// A fault that has just been found may end the attempt.
	if p.activity = o.Activity(now); p.activity == decide.Abandoning && o.Hooks == nil && decide.HasHooksToStop(p.app) {
		o.Hooks = &decide.Hooks{}
		if o.Hooks.Items, o.Hooks.Err = p.observeHooks(ctx); inconclusive(ctx, o.Hooks.Err) {
			return nil, o.Hooks.Err
		}
	}
	return o, nil
}

// takeIn fails only if the reconcile must end.
func (p *operation) takeIn(ctx context.Context, outcomes plan.Outcomes) (end error) {
	o := &p.observed
	for _, outcome := range outcomes {
		fault := classify(outcome.Err)
		if fault != nil && (shard.Interrupted(ctx, fault.Err) || p.activity == decide.Abandoning && apierrors.IsConflict(fault.Err)) {
			end = fault.Err
		}
		write, isWrite := outcome.Change.(decide.Write)
		if !isWrite {
			o.Fault = cmp.Or(o.Fault, fault)
			continue
		}
		if p.activity == decide.Syncing {
			p.state.operation.timers.Wrote(write, fault, p.now)
		}
		o.Wrote(write, fault)
	}
	return end
}

// reread reads the Application live after a conflict, and fails unless the same attempt is still running.
func (p *operation) reread(ctx context.Context) error {
	if !p.outdated {
		return nil
	}
	fresh := &v1alpha1.Application{}
	if err := p.client.Get(ctx, client.ObjectKeyFromObject(p.app), fresh); err != nil {
		return err
	}
	if !p.opts.serves(fresh) || !argocd.Running(fresh) || decide.Attempt(fresh) != decide.Attempt(p.app) || pinned(fresh) != pinned(p.app) {
		return errReplaced
	}
	*p.app, p.outdated, p.observed.ComparedAfter = *fresh, false, false
	return nil
}

func pinned(app *v1alpha1.Application) bool { return app.Status.OperationState.SyncResult != nil }

// readHooks fills in the live objects of hooks. If one is wrongly taken for absent, creating it fails and has
// it read again, so no hook runs twice for that.
func (p *operation) readHooks(ctx context.Context, tasks []*decide.Task) error {
	var refs []compare.Ref
	for _, task := range tasks {
		if task.Hook != "" && task.Refusal == nil {
			refs = append(refs, task.Ref)
		}
	}
	if len(refs) == 0 {
		return nil
	}
	found, err := p.session.Observe(ctx, refs)
	for _, task := range tasks {
		if task.Hook != "" {
			task.Live = found[task.Key]
		}
		// That would fail the attempt, and until a hook is labelled a cache may show the one before it.
		if err == nil && task.Refusal == nil && task.Missing() {
			err = reread(ctx, p.session, task)
		}
	}
	return err
}

// observeHooks lists the Application's objects where the running operation has written.
func (p *operation) observeHooks(ctx context.Context) ([]compare.Item, error) {
	if p.invalid != nil {
		return nil, p.invalid
	}
	if p.session == nil {
		app := p.app
		if from, moved := decide.MovedFrom(app, p.Secrets); moved {
			app = app.DeepCopy()
			app.Spec.Destination = from
		}
		subject, err := p.Locate(app)
		if subject == nil {
			return nil, err
		}
		if err := p.open(subject, live.Operations); err != nil {
			return nil, err
		}
	}
	owned, err := p.pair(ctx, source.Result{})
	if err != nil {
		return nil, err
	}
	p.writer, err = p.newWriter(decide.WriteOptions{})
	return owned.Items, err
}

func (p *operation) observeDeletion(ctx context.Context) error {
	o := &p.observed
	if o.Removal != nil || p.invalid != nil {
		return p.invalid
	}
	subject, err := p.Locate(p.app)
	if errors.Is(err, compare.ErrNoDestination) {
		o.NoDestination = err
		return nil
	}
	if err == nil {
		err = p.open(subject, live.Operations)
	}
	// Only delete hooks are rendered for, so that a cascade needs no repository.
	if err == nil && decide.HasDeleteHooks(p.app) {
		p.rendered, err = p.renderDeleteHooks(ctx)
	}
	if err != nil {
		return err
	}
	c, err := p.pair(ctx, p.rendered)
	if err != nil {
		return err
	}
	o.Removal = decide.NewRemoval(subject, c.Items)
	o.Removal.Unsearched, o.Removal.SearchErr = p.unsearched, p.state.search.incomplete()
	if err := p.readHooks(ctx, o.Removal.Hooks); err != nil {
		return err
	}
	p.writer, err = p.newWriter(o.Removal.WriteOptions())
	return err
}

func (p *operation) renderDeleteHooks(ctx context.Context) (source.Result, error) {
	target := decide.Latest(p.app)
	if decide.Current(p.app) {
		target = decide.LastCompared(p.app)
	}
	if err := errors.Join(p.subject.Project.AdmitSources(target.Sources), argocd.CheckPlugin(p.app)); err != nil {
		return source.Result{}, err
	}
	return p.render(ctx, target, decide.Demand{Since: p.now.Add(-decide.RetryPause)})
}
