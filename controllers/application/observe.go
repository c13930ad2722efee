package application

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// refresh is a reconciliation of the refresh queue.
type refresh struct {
	*reconciliation
	observed *decide.Observed
	// manifests is a digest of what was rendered.
	manifests uint64
	// stored says that the server has the plan's status.
	stored bool
}

// observe compares once. A second plan only learns how the actions of the first have gone.
func (f *refresh) observe(ctx context.Context, now time.Time, tried plan.Outcomes) (*decide.Observed, error) {
	if f.now = now; f.observed != nil {
		f.observed.Metadata.Tried = tried
		return f.observed, nil
	}
	o := &decide.Observed{App: f.app, ControlNamespace: f.Namespace, Secrets: f.Secrets, Began: f.began}
	f.observed = o
	if o.PausedBy = settings.ClusterPausedBy(f.app.Spec.Destination, f.Secrets); o.PausedBy != "" {
		f.state.view.Detach()
		return o, nil
	}
	if _, o.Moved = decide.MovedFrom(f.app, f.Secrets); o.Moved {
		return o, nil
	}
	var err error
	if o.Comparison, err = f.compareLatest(ctx); errors.Is(err, errUnchanged) || inconclusive(ctx, err) {
		return nil, err
	}
	if err == nil && len(o.Comparison.Unreadable.Kinds) > 0 {
		err = &o.Comparison.Unreadable
	}
	switch f.noteFault(err); {
	case o.Tolerates(now):
	case o.Comparison != nil:
		return o, f.observeBeside(ctx, o.Comparison)
	case o.Fault.OfSources():
		o.Owned, _ = f.pair(ctx, source.Result{}) // Without them, health is Unknown too.
	}
	return o, nil
}

func (f *refresh) compareLatest(ctx context.Context) (c *decide.Comparison, err error) {
	o, last, changes := f.observed, f.state.refresh.baseline, f.state.view.Changes()
	f.state.refresh.baseline = nil
	if f.invalid == nil {
		o.Demand = f.state.demand(f.app, f.Settings, f.now)
	} else {
		_, o.Demand.Due = f.app.Annotations[v1alpha1.AnnotationRefresh]
	}
	if o.Subject, o.Windows, err = f.admit(f.app); err != nil {
		f.state.view.Detach()
		return nil, err
	}
	f.state.counts.setServer(o.Subject.Cluster.Server)
	f.expireCaches(o.Demand)
	if err := f.open(o.Subject, live.Refreshes); err != nil {
		return nil, err
	}
	rendered, err := f.renderLatest(ctx, o.Demand)
	if err == nil {
		if f.manifests = digest(rendered); f.unchanged(ctx, last, changes, rendered) {
			f.state.refresh.baseline = last
			return nil, errUnchanged
		}
		c, err = f.compare(ctx, decide.Latest(f.app), rendered)
	}
	switch {
	case err == nil && len(c.Unreadable.Kinds) == 0:
		f.state.refresh.failingSince = time.Time{}
	case errors.Is(err, source.ErrPending):
		return f.compareKnown(ctx, err)
	case errors.Is(err, source.ErrUnreachable):
		if f.noteFault(err); o.Tolerates(f.now) {
			return f.compareKnown(ctx, err)
		}
	}
	return c, err
}

func (f *refresh) expireCaches(d decide.Demand) {
	if !d.Fresh {
		return
	}
	f.state.view.Sweep()
	f.state.memo.Expire()
	if d.Hard {
		f.state.memo.Clear()
	}
	if d.Hard && d.Requested {
		f.state.view.Doubt()
	}
}

// compareKnown keeps drift and health current while a repository is slow or down. Failing that, it returns cause.
func (f *refresh) compareKnown(ctx context.Context, cause error) (*decide.Comparison, error) {
	known := decide.LastCompared(f.app)
	if len(known.Revisions) == 0 || !f.observed.StatusHolds() {
		return nil, cause
	}
	rendered, err := f.render(ctx, known, decide.Demand{})
	if err != nil {
		return nil, cause
	}
	f.observed.Behind = true
	return f.compare(ctx, known, rendered)
}

// noteFault takes in how the comparison has failed, if it has, and since when.
func (f *refresh) noteFault(err error) {
	o, since := f.observed, &f.state.refresh.failingSince
	if o.Fault = classify(err); o.Fault != nil && o.Fault.Tolerance() > 0 && since.IsZero() {
		*since = f.now
	}
	if o.FailingSince = *since; errors.Is(err, source.ErrUnreachable) {
		// The next try must not be served this failure again.
		f.state.notBefore(f.now.Add(-decide.RetryPause / 2))
	}
}

// observeBeside reads what a decision needs beside the comparison.
func (f *refresh) observeBeside(ctx context.Context, c *decide.Comparison) error {
	o := f.observed
	o.Warnings = decide.Warnings{SettingsGone: f.vanished, Search: f.state.search.incomplete()}
	if f.subject.Project.Orphans() != nil && f.app.Spec.Destination.Namespace != "" {
		keys, err := f.session.Orphans(ctx, o.Demand.Since)
		for _, key := range keys {
			if f.subject.Project.CountsAsOrphan(key, f.subject.Cluster) {
				o.Warnings.Orphans = append(o.Warnings.Orphans, key)
			}
		}
		o.Warnings.OrphansIncomplete = err != nil
	}
	f.state.counts.orphans.Store(int64(len(o.Warnings.Orphans)))
	if err := f.inspectSurplus(ctx, c); err != nil {
		return err
	}
	if decide.NeedsRevisionCheck(f.app, c) {
		// Any other failure means that the last revision is gone or broken, and so unlike this one.
		switch alike, err := f.alike(ctx, decide.TargetOf(f.app), c.Target); {
		case pending(err) || ctx.Err() != nil:
			o.Revisions.Pending = true
		case err != nil && !final(renderError{err}):
			o.Revisions.Err = err
		default:
			o.Revisions.Alike = alike
		}
	}
	// Last, so that no slow read comes between the confirmation and the labels.
	o.Metadata.Unlabelled, o.Metadata.Unconfirmed = f.session.Unlabelled(c.Items, func() bool { return f.stillServed(ctx) })
	return nil
}

// stillServed confirms that the Application has not been released. That takes the labels off its objects, and the news
// of it may arrive later than theirs.
func (f *refresh) stillServed(ctx context.Context) bool {
	var now v1alpha1.Application
	return f.client.Get(ctx, client.ObjectKeyFromObject(f.app), &now) == nil && f.opts.serves(&now)
}

// alike goes by manifest-generate-paths. It compares the manifests too, in case that leaves out a file that they are made from.
func (f *refresh) alike(ctx context.Context, last, current decide.Target) (bool, error) {
	question := fmt.Sprint(f.app.Annotations[decide.AnnotationPaths], last.Revisions, current.Revisions)
	if f.state.refresh.sameRevisions == question {
		return true, nil
	}
	var rendered [2]source.Result
	for i, target := range []decide.Target{last, current} {
		var err error
		if rendered[i], err = f.render(ctx, target, decide.Demand{}); err != nil {
			return false, err
		}
	}
	if !slices.EqualFunc(rendered[0].Encoded, rendered[1].Encoded, bytes.Equal) {
		return false, nil
	}
	if changed, err := f.changedPaths(ctx, last, current); err != nil || changed {
		return false, err
	}
	f.state.refresh.sameRevisions = question
	return true, nil
}
