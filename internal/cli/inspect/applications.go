package inspect

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/argocd/source"
)

func (i *Inspector) application(_ context.Context, app *v1alpha1.Application) ([]string, error) {
	if argocd.PluginUnknown(app) {
		return listOf("its last render failed, so its status does not tell whether a plugin deployed it; let Argo CD render it first"), nil
	}
	if err := applicationAlone(app); err != nil || i.client == nil {
		return messages(err), nil
	}
	control, err := i.control()
	if err != nil {
		return nil, err
	}
	// Of a project that cannot be read, Admit would speak as of one that forbids.
	if _, err := control.Project(app.Spec.ProjectName()); err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	err = admit(control.Control, app)
	if err != nil && control.NoSecrets != nil {
		return nil, fmt.Errorf("%w, as far as can be told without Secrets: %w", err, control.NoSecrets)
	}
	return messages(err), nil
}

// applicationAlone puts app into a project that allows everything, and on a cluster that is known.
func applicationAlone(app *v1alpha1.Application) error {
	defaults, err := settings.Parse(nil)
	if err != nil {
		return err
	}
	app = app.DeepCopy()
	if to := &app.Spec.Destination; (to.Server == "") != (to.Name == "") {
		to.Server, to.Name = v1alpha1.InClusterServer, ""
	}
	return admit(compare.Control{Namespace: app.Namespace, Settings: defaults, Project: func(string) (*v1alpha1.AppProject, error) {
		return &v1alpha1.AppProject{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace}, Spec: v1alpha1.AppProjectSpec{
			SourceRepos: []string{"*"}, Destinations: []v1alpha1.ApplicationDestination{{Server: "*", Namespace: "*"}},
		}}, nil
	}}, app)
}

func admit(control compare.Control, app *v1alpha1.Application) error {
	subject, err := control.Admit(app)
	if err != nil {
		return err
	}
	_, err = subject.Project.Windows(app, subject.Cluster)
	return errors.Join(err, source.Validate(app.Spec.AllSources()))
}

func appProject(p *v1alpha1.AppProject) []string {
	loaded, err := settings.LoadProject(p.Name, nil, func(string) (*v1alpha1.AppProject, error) { return p, nil })
	if err == nil {
		err = loaded.AdmitSources(nil)
	}
	return messages(err)
}
