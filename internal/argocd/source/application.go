package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/repository"
)

const maxMessageBytes = 2000

// application is the state of one Render.
type application struct {
	*Renderer
	Request
	session   *repository.Session
	locations []repository.Location // by source, resolved
}

func newApplication(r *Renderer, request Request) *application {
	settings := request.Settings
	return &application{Renderer: r, Request: request, session: &repository.Session{
		Store:   r.store,
		Access:  repository.Access{Secrets: settings.Secrets, KnownHosts: settings.KnownHosts, TLSCerts: settings.TLSCerts, Permitted: request.Permitted},
		Project: request.Project, Since: request.Since, Refetch: request.Hard, AsOf: time.Now(),
	}}
}

func (a *application) resolve(ctx context.Context) (revisions []string, _ error) {
	// Two sources on one branch must get the same commit, even if a push lands between them.
	resolved := map[repository.Location]string{}
	for i, source := range a.Sources {
		at := repository.Location{URL: source.RepoURL, Chart: source.Chart, Revision: source.TargetRevision, TagPrefix: source.TagPrefix}
		if i < len(a.Revisions) && a.Revisions[i] != "" {
			at.Revision = a.Revisions[i]
		}
		revision, ok := resolved[at]
		if !ok {
			var err error
			if revision, err = a.session.Resolve(ctx, at); err != nil {
				return nil, a.explain(i, err)
			}
		}
		resolved[at] = revision
		at.Revision = revision
		a.locations, revisions = append(a.locations, at), append(revisions, revision)
	}
	return revisions, nil
}

func (a *application) render(ctx context.Context, i int) (*output, error) {
	source := a.Sources[i]
	if lendsOnly(source) {
		return &output{}, nil
	}
	a.session.PassCredentials = source.Helm != nil && source.Helm.PassCredentials
	key := keyOf(a.App, a.Project, a.Namespace, source, a.toolSettings())
	kept, _ := a.outputs.Get(key)
	o, err := a.reusable(ctx, kept, i)
	if err != nil {
		return nil, err
	}
	if o == nil {
		in := newInputs(ctx, a, i)
		if o = a.renderAfresh(ctx, in); in.failure != nil { // whatever the tool made of it, it has not seen all of its input
			return nil, in.failure
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !errors.Is(o.err, render.ErrWorker) && (len(kept) == 0 || o != kept[0]) {
		a.keep(key, o, kept)
	}
	return o, o.err
}

func (a *application) renderAfresh(ctx context.Context, in *inputs) *output {
	o := &output{app: a.App, begun: time.Now(), at: keyOf(a.locations)}
	job, err := a.plan(ctx, a.Sources[in.source], in.ask)
	if err == nil {
		o.objects, err = a.run(ctx, job, in.ask)
	}
	if o.tool, o.err, o.asked = job.Type, err, in.observations(); err != nil {
		o.objects = nil
	}
	o.remotes = in.resolved
	o.expectOwnValues()
	if o.tool != "" {
		a.metrics.record(o)
	}
	return o
}

// failure is an error whose message is fit for a status.
type failure struct {
	message string
	cause   error
}

func (f failure) Error() string { return f.message }
func (f failure) Unwrap() error { return f.cause }

func (a *application) explain(i int, err error) error {
	message := argocd.RedactURLs(label(a.Sources, i) + err.Error())
	if len(message) > maxMessageBytes { // tools put the file first and the cause last
		message = fmt.Sprintf("%s ... %s", message[:maxMessageBytes/2], message[len(message)-maxMessageBytes/2:])
	}
	return failure{strings.ToValidUTF8(message, ""), err}
}
