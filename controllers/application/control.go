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
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/confine"
	"github.com/flotilla-dev/flotilla/internal/argocd/health"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/shard"
)

// control reads the control namespace. Whatever a reconcile reads there wakes it when it changes.
type control struct {
	namespace, healthFolder string

	configMaps *shard.Shared[*corev1.ConfigMap]
	secrets    *shard.Shared[*corev1.Secret]
	projects   *shard.Shared[*v1alpha1.AppProject]
	parsed     atomic.Pointer[parsed]
	last       lastRules
	// rules runs Lua rules and jq paths.
	rules *confine.Pool
}

// parsed is one version of argocd-cm.
type parsed struct {
	version  string
	settings *settings.Settings
	health   *health.Rules
	err      error
}

func newControl(fleet *shard.Fleet, opts Options) *control {
	only := []string{opts.ControlNamespace}
	return &control{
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

// surroundings is the control namespace as one reconcile sees it.
type surroundings struct {
	compare.Control
	health  *health.Rules
	rules   *confine.Pool
	sources source.Settings
	// invalid says why argocd-cm cannot be used. Settings is nil then.
	invalid error
	// vanished says that argocd-cm is gone, and Settings are its last rules.
	vanished bool
}

// read fails only if the namespace cannot be read, which says nothing about app.
func (c *control) read(ctx context.Context, app *v1alpha1.Application) (*surroundings, error) {
	rules, vanished, err := c.readSettings(ctx)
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
	return &surroundings{
		Control: compare.Control{Namespace: c.namespace, Settings: p.settings, Secrets: secrets, Project: project},
		health:  p.health, rules: c.rules, invalid: p.err, vanished: vanished,
		sources: source.Settings{Secrets: secrets, Config: rules.Data, KnownHosts: trust[0].Data["ssh_known_hosts"], TLSCerts: trust[1].Data},
	}, nil
}

func (c *control) parse(cm *corev1.ConfigMap) *parsed {
	p := c.parsed.Load()
	if p == nil || p.version != cm.ResourceVersion {
		p = &parsed{version: cm.ResourceVersion, health: health.NewRules(cm.Data, c.healthFolder)}
		p.settings, p.err = settings.Parse(cm.Data)
		p.health.Confine(c.rules)
		c.parsed.Store(p)
	}
	return p
}

// admit is Admit, whose error is an invalidError.
func (s *surroundings) admit(app *v1alpha1.Application) (*compare.Subject, error) {
	if s.invalid != nil {
		return nil, invalidError{s.invalid}
	}
	subject, err := s.Admit(app)
	if err == nil {
		_, err = subject.Project.Windows(app, subject.Cluster)
	}
	if err != nil {
		return nil, invalidError{err}
	}
	subject.Rules.Confine(s.rules)
	return subject, nil
}

// invalidError is a fault of the Application's spec, its project or the settings.
type invalidError struct{ error }
