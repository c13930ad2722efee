// Package preview does on the user's machine, with the same code, what the controller does to refresh an Application.
package preview

import (
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// Control is what the control namespace holds.
type Control struct {
	compare.Control
	// NoSecrets is the refusal that a user gets who may not read the credentials. Much works without them.
	NoSecrets error

	Sources source.Settings
}

// ReadControl reads the control namespace. Each project is read at its first use, until ctx ends.
func ReadControl(ctx context.Context, api client.Reader, namespace string) (c Control, err error) {
	var secrets corev1.SecretList
	if err := api.List(ctx, &secrets, client.InNamespace(namespace), client.HasLabels{v1alpha1.LabelSecretType}); apierrors.IsForbidden(err) {
		c.NoSecrets = fmt.Errorf("reading the credentials: %w", err)
	} else if err != nil {
		return c, fmt.Errorf("reading the credentials: %w", err)
	}
	for i := range secrets.Items {
		c.Secrets = append(c.Secrets, &secrets.Items[i])
	}
	data := map[string]map[string]string{}
	for _, name := range []string{settings.CopyConfigMap, settings.ConfigMap, settings.KnownHostsConfigMap, settings.TLSCertsConfigMap} {
		var configMap corev1.ConfigMap
		if err := api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &configMap); client.IgnoreNotFound(err) != nil {
			return c, fmt.Errorf("reading the settings: %w", err)
		}
		if data[name] = configMap.Data; name == settings.ConfigMap && configMap.Name == "" {
			data[name] = data[settings.CopyConfigMap]
		}
	}
	c.Sources = source.Settings{
		Secrets: c.Secrets, Config: data[settings.ConfigMap],
		KnownHosts: data[settings.KnownHostsConfigMap]["ssh_known_hosts"], TLSCerts: data[settings.TLSCertsConfigMap],
	}
	var projects once[string, *v1alpha1.AppProject]
	c.Namespace, c.Project = namespace, func(name string) (*v1alpha1.AppProject, error) {
		return projects.get(name, func() (*v1alpha1.AppProject, error) {
			project := &v1alpha1.AppProject{}
			return project, api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, project)
		})
	}
	c.Settings, err = settings.Parse(c.Sources.Config)
	return c, err
}

// once keeps the first result for each key.
type once[K comparable, V any] struct{ results sync.Map }

func (o *once[K, V]) get(key K, work func() (V, error)) (V, error) {
	result, _ := o.results.LoadOrStore(key, sync.OnceValues(work))
	return result.(func() (V, error))()
}
