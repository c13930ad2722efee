package application

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/confine"
	"github.com/flotilla-dev/flotilla/internal/argocd/health"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/shard"
)

// configReader reads the control namespace. Whatever a reconcile reads there wakes it when it changes.
type configReader struct {
	namespace, healthFolder string

	configMaps *shard.Shared[*corev1.ConfigMap]
	secrets    *shard.Shared[*corev1.Secret]
	projects   *shard.Shared[*v1alpha1.AppProject]
	parsed     atomic.Pointer[parsedSettings]
	last       lastRules
	// rules runs health rules and jq paths.
	rules *confine.Pool
}

// parsedSettings is one version of argocd-cm.
type parsedSettings struct {
	version  string
	settings *settings.Settings
	health   *health.Rules
	err      error
}

func newConfigReader(fleet *shard.Fleet, opts Options) *configReader {
	only := []string{opts.ControlNamespace}
	return &configReader{
		namespace: opts.ControlNamespace, healthFolder: opts.HealthFolder, last: lastRules{client: fleet.Client(), log: fleet.Logger()},
		rules: confine.NewPool(fleet.Memory()),
		// No label selector: settings that lack their label must not be passed over in silence.
		configMaps: shard.Share[*corev1.ConfigMap](fleet, shard.CacheOptions{Namespaces: only, Trim: trimConfigMap}),
		secrets: shard.Share[*corev1.Secret](fleet, shard.CacheOptions{
			Namespaces: only, Selector: v1alpha1.LabelSecretType, Trim: trimSecret,
		}),
		projects: shard.Share[*v1alpha1.AppProject](fleet, shard.CacheOptions{Namespaces: only}),
	}
}

// trimSecret drops the annotations that mean nothing here, among them kubectl's copy of the whole Secret.
func trimSecret(secret client.Object) {
	annotations := secret.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !strings.HasPrefix(key, settings.Prefix) })
	secret.SetAnnotations(annotations)
}

func trimConfigMap(object client.Object) {
	object.SetAnnotations(nil)
	read := []string{settings.ConfigMap, settings.CopyConfigMap, settings.KnownHostsConfigMap, settings.TLSCertsConfigMap}
	if cm, ok := object.(*corev1.ConfigMap); ok && !slices.Contains(read, cm.Name) {
		cm.Data, cm.BinaryData = nil, nil
	}
}

// config is the control namespace as one reconcile sees it.
type config struct {
	compare.Control
	health  *health.Rules
	rules   *confine.Pool
	sources source.Settings
	// invalid says why argocd-cm cannot be used. Settings is nil then.
	invalid error
	// vanished says that argocd-cm is gone, and Settings are its last rules.
	vanished bool
	// current is argocd-cm if it exists and is valid, and saved the copy of its rules.
	current, saved *corev1.ConfigMap
}

// read fails only if the namespace cannot be read, which says nothing about app.
func (c *configReader) read(ctx context.Context, app *v1alpha1.Application) (*config, error) {
	rules, saved, gone, err := c.readSettings(ctx)
	if err != nil {
		return nil, err
	}
	var trust [2]corev1.ConfigMap
	for i, name := range []string{settings.KnownHostsConfigMap, settings.TLSCertsConfigMap} {
		cm, err := c.configMaps.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: name})
		if err == nil {
			trust[i] = *cm
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	secrets, err := c.secrets.PeekFor(ctx, c.namespace, concerningSecrets(app))
	if err != nil {
		return nil, err
	}
	project := func(name string) (*v1alpha1.AppProject, error) {
		return c.projects.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: name})
	}
	if _, err := project(app.Spec.ProjectName()); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	p := c.parse(rules)
	read := &config{
		Control: compare.Control{Namespace: c.namespace, Settings: p.settings, Secrets: secrets, Project: project},
		health:  p.health, rules: c.rules, invalid: p.err, vanished: gone && len(settings.Served(rules.Data)) > 0,
		sources: source.Settings{Secrets: secrets, Config: rules.Data, KnownHosts: trust[0].Data["ssh_known_hosts"], TLSCerts: trust[1].Data},
	}
	if !gone && p.err == nil {
		read.current, read.saved = rules, saved
	}
	return read, nil
}

// readSettings returns argocd-cm, or if that is gone its last rules, or else an empty ConfigMap. saved is the copy of its rules.
func (c *configReader) readSettings(ctx context.Context) (cm, saved *corev1.ConfigMap, gone bool, err error) {
	// One watch brings both. So whoever reads the copy first never writes older rules over it.
	saved, err = c.configMaps.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: settings.CopyConfigMap})
	if apierrors.IsNotFound(err) {
		saved = &corev1.ConfigMap{}
	} else if err != nil {
		return nil, nil, false, err
	}
	cm, err = c.configMaps.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: settings.ConfigMap})
	if apierrors.IsNotFound(err) {
		return c.last.recall(saved), saved, true, nil
	}
	return cm, saved, false, err
}

func (c *configReader) parse(cm *corev1.ConfigMap) *parsedSettings {
	p := c.parsed.Load()
	if p == nil || p.version != cm.ResourceVersion {
		p = &parsedSettings{version: cm.ResourceVersion, health: health.NewRules(cm.Data, c.healthFolder)}
		p.settings, p.err = settings.Parse(cm.Data)
		p.health.Confine(c.rules)
		c.parsed.Store(p)
	}
	return p
}

// admit is Admit, with the sync windows. Its error is an invalidError.
func (c *config) admit(app *v1alpha1.Application) (subject *compare.Subject, windows settings.Windows, err error) {
	if c.invalid != nil {
		return nil, nil, invalidError{c.invalid}
	}
	if subject, err = c.Admit(app); err == nil {
		windows, err = subject.Project.Windows(app, subject.Cluster)
	}
	if err != nil {
		return nil, nil, invalidError{err}
	}
	subject.Rules.Confine(c.rules)
	return subject, windows, nil
}

// concerningSecrets tells which Secrets wake app when they change. Only a render knows of the further repositories that
// a source names, so an Application that is failing is woken by every repository's. Any other meets those at its next poll.
func concerningSecrets(app *v1alpha1.Application) func(*corev1.Secret) bool {
	dest, urls := app.Spec.Destination, []string{}
	for _, s := range app.Spec.AllSources() {
		urls = append(urls, comparableURL(s.RepoURL))
	}
	failing := app.Status.Sync.Status == "" || app.Status.Sync.Status == v1alpha1.SyncUnknown || argocd.Busy(app)
	return func(secret *corev1.Secret) bool {
		if secret.Labels[v1alpha1.LabelSecretType] == "cluster" {
			return settings.ConcernsCluster(dest, secret) || argocd.Skipped(secret)
		}
		own, template := comparableURL(string(secret.Data["url"])), secret.Labels[v1alpha1.LabelSecretType] != "repository"
		return failing || slices.ContainsFunc(urls, func(url string) bool { return url == own || template && strings.HasPrefix(url, own) })
	}
}

func comparableURL(url string) string { return strings.TrimPrefix(argocd.NormalizeURL(url), "oci://") }
