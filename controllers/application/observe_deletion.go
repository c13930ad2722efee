package application

import (
	"context"
	"errors"

	"github.com/flotilla-dev/flotilla/controllers/application/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/live"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
)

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
	c, unsearched, err := p.pair(ctx, p.rendered)
	if err != nil {
		return err
	}
	o.Removal = decide.NewRemoval(subject, c.Items)
	o.Removal.Unsearched, o.Removal.SearchErr = unsearched, p.state.search.incomplete()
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
