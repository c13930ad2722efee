package app

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/apply"
	"github.com/flotilla-dev/flotilla/internal/gitops/compare"
	"github.com/flotilla-dev/flotilla/internal/gitops/settings"
	"github.com/flotilla-dev/flotilla/internal/gitops/source"
)

// control is what the control namespace holds.
type control struct {
	compare.Control
	sources source.Settings
}

func readControl(ctx context.Context, t target) (c control, err error) {
	var secrets corev1.SecretList
	if err := t.client.List(ctx, &secrets, client.InNamespace(t.control), client.HasLabels{v1alpha1.LabelSecretType}); err != nil {
		return c, fmt.Errorf("reading the credentials: %w", err)
	}
	for i := range secrets.Items {
		c.Secrets = append(c.Secrets, &secrets.Items[i])
	}
	data := map[string]map[string]string{}
	for _, name := range []string{settings.ConfigMap, settings.KnownHostsConfigMap, settings.TLSCertsConfigMap} {
		var configMap corev1.ConfigMap
		if err := t.client.Get(ctx, client.ObjectKey{Namespace: t.control, Name: name}, &configMap); client.IgnoreNotFound(err) != nil {
			return c, fmt.Errorf("reading the settings: %w", err)
		}
		data[name] = configMap.Data
	}
	c.sources = source.Settings{
		Secrets: c.Secrets, Config: data[settings.ConfigMap],
		KnownHosts: data[settings.KnownHostsConfigMap]["ssh_known_hosts"], TLSCerts: data[settings.TLSCertsConfigMap],
	}
	c.Namespace = t.control
	c.Project = func(name string) (*v1alpha1.AppProject, error) {
		project := &v1alpha1.AppProject{}
		return project, t.client.Get(ctx, client.ObjectKey{Namespace: t.control, Name: name}, project)
	}
	c.Settings, err = settings.Parse(c.sources.Config)
	return c, err
}

// compare does here, with the same code, what the controller does for a refresh.
func (o *diffOptions) compare(ctx context.Context, t target, c control, app *v1alpha1.Application) (*compare.Comparison, error) {
	subject, err := c.Admit(app)
	if err != nil {
		return nil, err
	}
	config, err := t.flags.RESTConfig()
	if err == nil {
		config, err = subject.Cluster.RESTConfig(config)
	}
	if err != nil {
		return nil, err
	}
	config.WarningHandlerWithContext = rest.NoWarnings{}
	destination, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	renderer := source.New(source.Options{})
	defer renderer.Close()
	rendered, err := renderer.Render(ctx, source.Request{
		App: subject.Instance, Name: app.Name, Project: app.Spec.ProjectName(), Namespace: app.Spec.Destination.Namespace,
		Sources: app.Spec.AllSources(), Revisions: o.revisions, Permitted: subject.Project.PermitsRepository, Settings: c.sources,
		Cluster: func(ctx context.Context) (string, []string, error) { return capabilities(ctx, config) },
	})
	if err != nil {
		return nil, err
	}
	return subject.Compare(ctx, compare.Input{
		Manifests: rendered.Objects, Live: compare.Direct(apply.New(destination, compare.Manager)), ServerSide: o.serverSide,
	})
}

func capabilities(ctx context.Context, config *rest.Config) (version string, apis []string, _ error) {
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return "", nil, err
	}
	info, err := server.ServerVersionWithContext(ctx)
	if err != nil {
		return "", nil, err
	}
	_, lists, err := server.ServerGroupsAndResourcesWithContext(ctx)
	down, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return "", nil, err
	}
	for groupVersion := range down {
		apis = append(apis, groupVersion.String())
	}
	for _, list := range lists {
		apis = append(apis, list.GroupVersion)
		for _, resource := range list.APIResources {
			apis = append(apis, list.GroupVersion+"/"+resource.Kind)
		}
	}
	return info.GitVersion, apis, nil
}
