package application

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/application/internal/report"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

// settingsWarnings names the settings that bear on the Application and have no effect, and says if argocd-cm is gone.
func (v *visit) settingsWarnings(items []compare.Item) (warnings []v1alpha1.ApplicationCondition) {
	var unserved []string
	add := func(where string, keys []settings.Key) {
		for _, key := range keys {
			if !key.Harmless {
				unserved = append(unserved, where+": "+key.String())
			}
		}
	}
	add("spec.syncPolicy", settings.UnservedOptions(v.subject.SyncOptions()))
	add("metadata", settings.UnservedAnnotations(v.app.Annotations))
	add("ConfigMap "+settings.ConfigMap, v.Settings.Unserved)
	for _, secret := range v.Secrets {
		if v.uses(secret) {
			add("Secret "+secret.Name, settings.UnservedInSecret(secret))
		}
	}
	for _, item := range items {
		if item.Desired == nil {
			continue
		}
		if keys := settings.UnservedAnnotations(item.Desired.GetAnnotations()); len(keys) > 0 {
			add(item.String(), keys)
		}
	}
	if len(unserved) > 0 {
		warnings = append(warnings, v1alpha1.ApplicationCondition{Type: report.ConditionSettings, Message: listed(unserved)})
	}
	if v.vanished {
		warnings = append(warnings, v1alpha1.ApplicationCondition{Type: report.ConditionSettings, Message: fmt.Sprintf(
			"The ConfigMap %s is gone, and its last rules stay in force. Create it again, from %s or empty.", settings.ConfigMap, settings.CopyConfigMap)})
	}
	return warnings
}

// uses reports whether a Secret describes the Application's cluster, or may sign in to one of its repositories.
func (v *visit) uses(secret *corev1.Secret) bool {
	text := func(key string) string { return strings.TrimSpace(string(secret.Data[key])) }
	kind := secret.Labels[v1alpha1.LabelSecretType]
	if kind == "cluster" {
		return strings.TrimRight(text("server"), "/") == v.subject.Cluster.Server
	}
	if project := text("project"); text("url") == "" || (project != "" && project != v.app.Spec.ProjectName()) {
		return false
	}
	url := argocd.NormalizeURL(text("url"))
	return slices.ContainsFunc(v.app.Spec.AllSources(), func(s v1alpha1.ApplicationSource) bool {
		rest, ok := strings.CutPrefix(argocd.NormalizeURL(s.RepoURL), url)
		return ok && (rest == "" || kind == "repo-creds")
	})
}
