package compare

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

// Control is what the control namespace holds.
type Control struct {
	Namespace string
	Settings  *settings.Settings
	// Secrets are those with the secret-type label.
	Secrets []*corev1.Secret
	// Project reads an AppProject, and reports a missing one as the API server does.
	Project func(name string) (*v1alpha1.AppProject, error)
}

// Subject is an Application together with everything that governs it.
type Subject struct {
	App *v1alpha1.Application
	// Instance is the Application's name in tracking marks.
	Instance string
	Settings *settings.Settings
	Project  *settings.Project
	Cluster  settings.Cluster
	Rules    *diff.Rules
}

// ErrNoDestination marks the failure to find an Application's cluster.
var ErrNoDestination = errors.New("unusable destination")

// Locate finds the project and the cluster of app. That is all that deleting it needs.
func (c Control) Locate(app *v1alpha1.Application) (*Subject, error) {
	s := &Subject{App: app, Instance: app.InstanceName(c.Namespace), Settings: c.Settings}
	var err error
	if s.Cluster, err = settings.ResolveCluster(app.Spec.Destination, c.Secrets, c.Settings.InCluster); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDestination, err)
	}
	s.Project, err = settings.LoadProject(app.Spec.ProjectName(), c.Settings.GlobalProjects, func(name string) (*v1alpha1.AppProject, error) {
		p, err := c.Project(name)
		if apierrors.IsNotFound(err) {
			err = fmt.Errorf("project %q does not exist in namespace %s", name, c.Namespace)
		}
		return p, err
	})
	if err != nil {
		return nil, err
	}
	s.Project.Adopt(c.Secrets)
	return s, s.Project.Admit(app, s.Cluster)
}

// Admit is Locate, and also checks the rest of the spec. Its error is the Application's InvalidSpecError.
func (c Control) Admit(app *v1alpha1.Application) (*Subject, error) {
	if app.Spec.SourceHydrator != nil {
		return nil, errors.New("spec.sourceHydrator is not supported")
	}
	if len(app.Spec.AllSources()) == 0 {
		return nil, errors.New("spec has neither source nor sources")
	}
	if err := argocd.CheckPlugin(app); err != nil {
		return nil, err
	}
	s, err := c.Locate(app)
	if err != nil {
		return nil, err
	}
	if err := s.Project.AdmitSources(app.Spec.AllSources()); err != nil {
		return nil, err
	}
	if err := s.SyncOptions().Check(); err != nil {
		return nil, fmt.Errorf("spec.syncPolicy: %w", err)
	}
	s.Rules, err = diff.NewRules(c.Settings, app.Spec.IgnoreDifferences)
	return s, err
}

// SyncOptions returns the spec's sync options.
func (s *Subject) SyncOptions() argocd.Options {
	if s.App.Spec.SyncPolicy == nil {
		return nil
	}
	return s.App.Spec.SyncPolicy.SyncOptions
}

// conditionUnknownOption names sync options that mean nothing. Argo CD passes over them in silence, so
// Applications that work there carry them, and refusing those would stop their releases.
const conditionUnknownOption v1alpha1.ConditionType = "UnknownOptionWarning"

func (c *Comparison) warnOfUnknown(options argocd.Options, where string) {
	if unknown := options.Unknown(); len(unknown) > 0 {
		c.warn(conditionUnknownOption, "%s: unknown sync options have no effect: %s", where, strings.Join(unknown, ", "))
	}
}
