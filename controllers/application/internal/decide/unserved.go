package decide

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

// unservedSettings names the settings that bear on the Application and have no effect.
func (o *Observed) unservedSettings() (unserved []string) {
	add := func(where string, keys []settings.Key) {
		for _, key := range keys {
			if !key.Harmless {
				unserved = append(unserved, where+": "+key.String())
			}
		}
	}
	add("spec.syncPolicy", settings.UnservedOptions(o.Subject.SyncOptions()))
	add("metadata", settings.UnservedAnnotations(o.App.Annotations))
	add("ConfigMap "+settings.ConfigMap, o.Subject.Settings.Unserved)
	for _, secret := range o.Secrets {
		if o.uses(secret) {
			add("Secret "+secret.Name, settings.UnservedInSecret(secret))
		}
	}
	for _, item := range o.Comparison.Items {
		if item.Desired == nil {
			continue
		}
		if keys := settings.UnservedAnnotations(item.Desired.GetAnnotations()); len(keys) > 0 {
			add(item.String(), keys)
		}
	}
	return unserved
}

// uses reports whether a Secret describes the Application's cluster, or may sign in to one of its repositories.
func (o *Observed) uses(secret *corev1.Secret) bool {
	text := func(key string) string { return strings.TrimSpace(string(secret.Data[key])) }
	kind := secret.Labels[v1alpha1.LabelSecretType]
	if kind == "cluster" {
		return strings.TrimRight(text("server"), "/") == o.Subject.Cluster.Server
	}
	if project := text("project"); text("url") == "" || (project != "" && project != o.App.Spec.ProjectName()) {
		return false
	}
	url := argocd.NormalizeURL(text("url"))
	return slices.ContainsFunc(o.App.Spec.AllSources(), func(s v1alpha1.ApplicationSource) bool {
		rest, ok := strings.CutPrefix(argocd.NormalizeURL(s.RepoURL), url)
		return ok && (rest == "" || kind == "repo-creds")
	})
}
