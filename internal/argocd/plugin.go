package argocd

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

// CheckPlugin refuses an Application that a plugin has claimed by its discovery rule. Only the status shows that,
// and as a plain folder it would deploy the plugin's placeholders.
//
// Sources may have been reordered since, so each one that names no tool is in doubt.
func CheckPlugin(app *v1alpha1.Application) error {
	const plugin v1alpha1.SourceType = "Plugin"
	if app.Status.SourceType != plugin && !slices.Contains(app.Status.SourceTypes, plugin) {
		return nil
	}
	if !discoverable(app) {
		return nil
	}
	return errors.New("a plugin rendered this Application, and plugins are not supported; once it needs none, " +
		"give each source a helm, kustomize or directory block that is not empty, or remove status.sourceType and status.sourceTypes")
}

// PluginUnknown reports whether a plugin may have deployed app, though its status does not say so: Argo CD clears
// the type of a source that it fails to render.
func PluginUnknown(app *v1alpha1.Application) bool {
	status := app.Status
	typed := status.SourceType != "" || slices.ContainsFunc(status.SourceTypes, func(t v1alpha1.SourceType) bool { return t != "" })
	return !typed && len(status.History) > 0 && status.Sync.Status == v1alpha1.SyncUnknown && discoverable(app)
}

func discoverable(app *v1alpha1.Application) bool {
	return slices.ContainsFunc(app.Spec.AllSources(), func(s v1alpha1.ApplicationSource) bool {
		lendsOnly := s.Ref != "" && s.Path == ""
		return !lendsOnly && s.Plugin == nil && isEmpty(s.Helm) && isEmpty(s.Kustomize) && isEmpty(s.Directory)
	})
}

func isEmpty[T any](block *T) bool { return block == nil || equality.Semantic.DeepEqual(block, new(T)) }
