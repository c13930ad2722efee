package application

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
)

// observeSync renders what the attempt syncs and, once that is pinned, lays the tasks out.
func (p *operation) observeSync(ctx context.Context) error {
	o := &p.observed
	if o.Target == nil {
		if err := p.renderTarget(ctx); err != nil {
			return err
		}
	}
	if o.Target == nil || !pinned(p.app) || o.Sync != nil {
		return nil
	}
	c, err := p.compare(ctx, *o.Target, p.rendered)
	if err != nil {
		return err
	}
	p.noteDiscovery(c)
	var extra []*decide.Task
	if ref, wanted := decide.NamespaceRef(p.app, c.Items); wanted {
		namespace, err := p.session.Applier().Get(ctx, ref.Stub())
		if err != nil {
			return err
		}
		extra = decide.NamespaceTasks(p.subject, ref, namespace)
	}
	unreadable := map[schema.GroupKind]*decide.Fault{}
	for kind, err := range c.Unreadable.Kinds {
		unreadable[kind] = classify(err)
	}
	s, fault := decide.NewSync(p.app, c.Items, unreadable, extra...)
	if fault != nil {
		return fault
	}
	if err := p.readHooks(ctx, s.Tasks); err != nil {
		return err
	}
	if p.writer, err = p.newWriter(s.WriteOptions(p.state.operation.timers, p.now)); err != nil {
		return invalidError{err}
	}
	// The comparison may have taken longer than the budget itself.
	o.Sync, o.Deadline = s, time.Now().Add(stepBudget)
	return nil
}

// renderTarget renders nothing while a sync window is shut.
func (p *operation) renderTarget(ctx context.Context) error {
	if err := decide.CheckRequest(p.app.Status.OperationState.Operation.Sync); err != nil {
		return invalidError{err}
	}
	subject, windows, err := p.admit(p.app)
	if p.observed.Windows = windows; err != nil || p.observed.WindowShut(p.now) {
		return err
	}
	if err := p.open(subject, live.Operations); err != nil {
		return err
	}
	target, d := decide.TargetOf(p.app), decide.Demand{}
	if err := subject.Project.AdmitSources(target.Sources); err != nil {
		return invalidError{err}
	}
	if !pinned(p.app) {
		d.Since = p.state.operation.timers.SeenAt
	}
	if p.rendered, err = p.render(ctx, target, d); err == nil {
		target.Revisions, p.observed.Target = p.rendered.Revisions, &target
	}
	return err
}

func (p *operation) observeSuperseded(ctx context.Context) {
	o := &p.observed
	if !decide.Superseded(p.app, p.now) {
		o.Superseded = false
		return
	}
	if p.supersededAt == p.app.ResourceVersion {
		return
	}
	running, compared := decide.TargetOf(p.app), decide.LastCompared(p.app)
	p.supersededAt, o.Superseded = p.app.ResourceVersion, true
	if p.app.Annotations[decide.AnnotationPaths] != "" && equality.Semantic.DeepEqual(running.Sources, compared.Sources) {
		// The policy starts no sync for a commit outside these paths.
		changed, err := p.changedPaths(ctx, running, compared)
		o.Superseded = err == nil && changed
	}
}

// compareAfter compares the Application as the end of its operation will leave it. It is nil unless that can be done at once.
func (p *operation) compareAfter(ctx context.Context, ended *v1alpha1.Application) *decide.Comparison {
	after, subject := *p.reconciliation, *p.subject
	subject.App, after.subject = ended, &subject
	rendered, err := after.renderLatest(ctx, decide.Demand{Since: p.state.notBefore(time.Time{})})
	if err != nil {
		return nil
	}
	c, err := after.compare(ctx, decide.Latest(ended), rendered)
	if err != nil || len(c.Unreadable.Kinds) > 0 {
		return nil
	}
	return c
}
