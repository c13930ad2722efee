// Package preview does on the user's machine, with the same code, what the controller does to refresh an Application.
package preview

import (
	"context"
	"errors"

	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
)

// A Previewer shares repositories and connections among Applications. It is safe for concurrent use.
type Previewer struct {
	home     *rest.Config
	control  Control
	renderer *source.Renderer
	clusters once[settings.Cluster, *cluster]
}

// New returns a Previewer for the Applications of the cluster at home.
func New(home *rest.Config, control Control) *Previewer {
	return &Previewer{home: home, control: control, renderer: source.New(source.Options{})}
}

// Close ends the rendering processes.
func (p *Previewer) Close() { p.renderer.Close() }

// Options vary a comparison.
type Options struct {
	// Revisions, where set, replace the sources' target revisions, by position.
	Revisions []string
	// ServerSide and NoDryRuns are as in compare.Input.
	ServerSide, NoDryRuns bool
}

// A RenderError is a failure to get the manifests.
type RenderError struct{ error }

func (e RenderError) Unwrap() error { return e.error }

// Compare renders an Application, and sets it against its destination.
func (p *Previewer) Compare(ctx context.Context, app *v1alpha1.Application, opts Options) (*compare.Subject, *compare.Comparison, error) {
	subject, err := p.control.Admit(app)
	if err != nil {
		return nil, nil, err
	}
	at, err := p.clusters.get(subject.Cluster, func() (*cluster, error) { return connect(ctx, subject.Cluster, p.home) })
	if err != nil {
		return nil, nil, err
	}
	rendered, err := p.renderer.Render(ctx, source.Request{
		App: subject.Instance, Name: app.Name, Project: app.Spec.ProjectName(), Namespace: app.Spec.Destination.Namespace,
		Sources: app.Spec.AllSources(), Revisions: opts.Revisions, Permitted: subject.Project.PermitsRepository, Settings: p.control.Sources,
		Cluster: func(context.Context) (string, []string, error) { return at.version, at.apis, nil },
		Live:    source.NewLookup(subject, at.liveFor(subject)).Find, Synced: source.LastSynced(app),
	})
	if errors.Is(err, source.ErrDestination) {
		return nil, nil, err
	}
	if err != nil {
		return nil, nil, RenderError{err}
	}
	comparison, err := subject.Compare(ctx, compare.Input{
		Manifests: rendered.Objects, Live: at.liveFor(subject), ServerSide: opts.ServerSide, NoDryRuns: opts.NoDryRuns,
	})
	return subject, comparison, err
}
