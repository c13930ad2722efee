package application

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/operation"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// recheck is the safety net under a wait that a wake-up should end.
const recheck = 5 * time.Second

// A visit is one reconcile of one Application, in either queue.
type visit struct {
	*reconciler
	*surroundings
	// stored is the Application as the server has it, and app as this visit wants it.
	stored, app *v1alpha1.Application
	memory      *memory

	// These are set by open.
	subject *compare.Subject
	session *live.Session
	// unreadable is set when a sync is observed.
	unreadable map[schema.GroupKind]error
	// unsearched says why the objects that were observed may lack some that the status has lost.
	unsearched error
}

func (r *reconciler) visit(ctx context.Context, app *v1alpha1.Application, m *memory) (*visit, error) {
	around, err := r.control.read(ctx, app)
	if err != nil {
		return nil, err
	}
	return &visit{reconciler: r, surroundings: around, stored: app, app: app.DeepCopy(), memory: m}, nil
}

func (v *visit) open(subject *compare.Subject, queue live.Queue) (err error) {
	v.subject = subject
	v.session, err = v.memory.view.Open(subject, queue)
	return err
}

func (v *visit) close() {
	if v.session != nil {
		v.session.Close()
	}
}

// pending reports whether err only says that something is under way, which will wake the Application.
func pending(err error) bool {
	return errors.Is(err, source.ErrPending) || errors.Is(err, live.ErrPending) || errors.Is(err, live.ErrShort)
}

// patience is how long to wait for the wake-up that a pending error promises. Thousands may be in line for one destination.
func patience(err error) time.Duration {
	if errors.Is(err, live.ErrBusy) {
		return time.Minute
	}
	return recheck
}

// renderError is a fault of the sources. The cluster can still be read.
type renderError struct{ error }

func (e renderError) Unwrap() error { return e.error }

// render returns the manifests of target. Inline manifests stand in for them until the next operation.
func (v *visit) render(ctx context.Context, target operation.Target, d demand) (source.Result, error) {
	if state := v.app.Status.OperationState; state != nil && state.Operation.Sync != nil && len(state.Operation.Sync.Manifests) > 0 {
		return inline(state.Operation.Sync.Manifests, len(target.Sources))
	}
	key, apisSince := client.ObjectKeyFromObject(v.app), time.Now().Add(-max(v.Settings.Interval, time.Minute))
	if d.hard {
		apisSince = d.since
	}
	result, err := v.renderer.Render(ctx, source.Request{
		App: v.subject.Instance, Name: v.app.Name, Project: v.app.Spec.ProjectName(), Namespace: v.app.Spec.Destination.Namespace,
		Sources: target.Sources, Revisions: target.Revisions, Since: d.since, Hard: d.hard,
		Cluster: v.session.Capabilities(apisSince), Permitted: v.subject.Project.PermitsRepository, Settings: v.sources,
		Wake: func() { v.wake(key) }, Encoded: true,

		Live: v.liveObjects(), Synced: source.LastSynced(v.app),
	})
	switch {
	case errors.Is(err, source.ErrInvalid):
		return result, invalidError{err}
	case err != nil:
		return result, renderError{err}
	}
	return result, nil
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
func (v *visit) renderLatest(ctx context.Context, d demand) (source.Result, error) {
	result, err := v.render(ctx, operation.Latest(v.app), d)
	seenAt := v.memory.freshness.seenAt
	if pending(err) || errors.Is(err, source.ErrUnreachable) || !d.since.Before(seenAt) {
		return result, err
	}
	known, state := report.Revisions(v.app), v.app.Status.OperationState
	if err == nil && (len(known) == 0 || slices.Equal(known, result.Revisions)) &&
		(state == nil || slices.Equal(operation.TargetOf(v.app).Revisions, result.Revisions) || v.app.Spec.AutoSync() == nil) {
		return result, nil
	}
	v.memory.notBefore(seenAt)
	d.since = seenAt
	return v.render(ctx, operation.Latest(v.app), d)
}

// input decodes the manifests, once the replica's budget has room for comparing them.
func (v *visit) input(ctx context.Context, rendered source.Result) (compare.Input, error) {
	const copies = 2 // as rendered, and as it would be applied
	var size int64
	for _, text := range rendered.Encoded {
		size += copies * live.SizeOfJSON(text)
	}
	if err := v.session.Memory.Take(ctx, size); err != nil {
		return compare.Input{}, err
	}
	for _, text := range rendered.Encoded {
		obj := &unstructured.Unstructured{}
		if err := json.Unmarshal(text, &obj.Object); err != nil {
			return compare.Input{}, err
		}
		rendered.Objects = append(rendered.Objects, obj)
	}
	return compare.Input{Manifests: rendered.Objects, Live: searching{v.session, v}, ServerSide: v.opts.ServerSideDiff, Memo: &v.memory.memo}, nil
}

func (v *visit) compare(ctx context.Context, target operation.Target, rendered source.Result) (report.Comparison, error) {
	v.session.Memory.Reuse()
	in, err := v.input(ctx, rendered)
	if err != nil {
		return report.Comparison{}, err
	}
	c, err := v.subject.Compare(ctx, in)
	target.Revisions = rendered.Revisions
	target.Destination = v1alpha1.ApplicationDestination{Server: v.subject.Cluster.Server, Namespace: v.app.Spec.Destination.Namespace}
	return report.Comparison{Comparison: c, Subject: v.subject, Target: target, Types: rendered.Types, Assess: v.health.Assess}, err
}

func (v *visit) pair(ctx context.Context, rendered source.Result) (*compare.Comparison, error) {
	in, err := v.input(ctx, rendered)
	if err != nil {
		return nil, err
	}
	return v.subject.Pair(ctx, in)
}

// owned lists the Application's live objects, without its sources.
func (v *visit) owned(ctx context.Context) (*report.Comparison, error) {
	c, err := v.pair(ctx, source.Result{})
	if err != nil {
		return nil, err
	}
	return &report.Comparison{Comparison: c, Subject: v.subject, Assess: v.health.Assess}, nil
}
