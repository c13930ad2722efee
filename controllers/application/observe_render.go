package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// render returns the manifests of target. Inline manifests stand in for them until the next operation.
func (c *reconciliation) render(ctx context.Context, target decide.Target, d decide.Demand) (source.Result, error) {
	r, app := c.reconciler, c.subject.App
	if state := app.Status.OperationState; state != nil && state.Operation.Sync != nil && len(state.Operation.Sync.Manifests) > 0 {
		return inline(state.Operation.Sync.Manifests, len(target.Sources))
	}
	key, apisSince := client.ObjectKeyFromObject(app), c.now.Add(-max(c.Settings.Interval, time.Minute))
	if d.Hard {
		apisSince = d.Since
	}
	result, err := c.renderer.Render(ctx, source.Request{
		App: c.subject.Instance, Name: app.Name, Project: app.Spec.ProjectName(), Namespace: app.Spec.Destination.Namespace,
		Sources: target.Sources, Revisions: target.Revisions, Since: d.Since, Hard: d.Hard,
		Cluster: c.session.Capabilities(apisSince), Permitted: c.subject.Project.PermitsRepository, Settings: c.sources,
		Wake: func() { r.wake(key) }, Encoded: true,

		Live: c.lookup(), Synced: source.LastSynced(app),
	})
	switch {
	case errors.Is(err, source.ErrInvalid):
		return result, invalidError{err}
	case err != nil:
		return result, renderError{err}
	}
	return result, nil
}

// lookup lets charts read the Application's objects from the caches that comparisons use.
func (c *reconciliation) lookup() func(context.Context, render.Object) ([]*unstructured.Unstructured, error) {
	reader := source.NewLookup(c.subject, c.session)
	return func(ctx context.Context, wanted render.Object) ([]*unstructured.Unstructured, error) {
		objects, err := reader.Find(ctx, wanted)
		if pending(err) {
			err = source.ErrPending
		}
		return objects, err
	}
}

func inline(manifests []string, sources int) (source.Result, error) {
	result := source.Result{Revisions: make([]string, sources), Types: make([]string, sources)}
	for i, text := range manifests {
		objects, err := manifest.Parse([]byte(text))
		if err != nil {
			return result, renderError{fmt.Errorf("operation.sync.manifests[%d]: %w", i, err)}
		}
		result.Objects = append(result.Objects, objects...)
	}
	return result, nil
}

// renderLatest renders the spec's sources at their newest revisions.
//
// The lookup that this replica has may be older than what the last owner saw, or than the commit that a new
// Application is about. So one that predates the Application here is trusted only if it brings no surprise.
func (c *reconciliation) renderLatest(ctx context.Context, d decide.Demand) (source.Result, error) {
	app, seenAt := c.subject.App, c.state.seenAt
	result, err := c.render(ctx, decide.Latest(app), d)
	if pending(err) || errors.Is(err, source.ErrUnreachable) || !d.Since.Before(seenAt) {
		return result, err
	}
	known, state := decide.Revisions(app), app.Status.OperationState
	if err == nil && (len(known) == 0 || slices.Equal(known, result.Revisions)) &&
		(state == nil || slices.Equal(decide.TargetOf(app).Revisions, result.Revisions) || app.Spec.AutoSync() == nil) {
		return result, nil
	}
	c.state.notBefore(seenAt)
	d.Since = seenAt
	return c.render(ctx, decide.Latest(app), d)
}

// input decodes the manifests, once the replica's budget has room for comparing them.
func (c *reconciliation) input(ctx context.Context, rendered source.Result) (compare.Input, error) {
	const copies = 2 // as rendered, and as it would be applied
	var size int64
	for _, text := range rendered.Encoded {
		size += copies * live.SizeOfJSON(text)
	}
	if err := c.session.Memory.Take(ctx, size); err != nil {
		return compare.Input{}, err
	}
	for _, text := range rendered.Encoded {
		obj := &unstructured.Unstructured{}
		if err := json.Unmarshal(text, &obj.Object); err != nil {
			return compare.Input{}, err
		}
		rendered.Objects = append(rendered.Objects, obj)
	}
	return compare.Input{Manifests: rendered.Objects, Live: searcher{c.session, c}, ServerSide: c.opts.ServerSideDiff, Memo: &c.state.memo}, nil
}

func (c *reconciliation) compare(ctx context.Context, target decide.Target, rendered source.Result) (*decide.Comparison, error) {
	c.session.Memory.Reuse()
	in, err := c.input(ctx, rendered)
	if err != nil {
		return nil, err
	}
	compared, err := c.subject.Compare(ctx, in)
	if err != nil {
		return nil, err
	}
	target.Revisions = rendered.Revisions
	target.Destination = v1alpha1.ApplicationDestination{Server: c.subject.Cluster.Server, Namespace: c.subject.App.Spec.Destination.Namespace}
	return &decide.Comparison{Comparison: compared, Subject: c.subject, Target: target, Types: rendered.Types, Assess: c.health.Assess}, nil
}

// pair sets manifests beside live objects, without diffs. With none it lists what the Application has.
func (c *reconciliation) pair(ctx context.Context, rendered source.Result) (*decide.Comparison, error) {
	in, err := c.input(ctx, rendered)
	if err != nil {
		return nil, err
	}
	paired, err := c.subject.Pair(ctx, in)
	if err != nil {
		return nil, err
	}
	return &decide.Comparison{Comparison: paired, Subject: c.subject, Assess: c.health.Assess}, nil
}

// changedPaths reports whether a file under the Application's manifest-generate-paths differs between two targets' revisions.
func (c *reconciliation) changedPaths(ctx context.Context, from, to decide.Target) (bool, error) {
	request := source.Request{Project: c.app.Spec.ProjectName(), Sources: to.Sources, Revisions: to.Revisions, Settings: c.sources}
	return c.renderer.Changed(ctx, request, from.Revisions, c.app.Annotations[decide.AnnotationPaths])
}
