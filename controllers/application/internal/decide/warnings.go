package decide

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/deletion"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Warnings holds what a refresh has found beside the comparison, for conditions.
type Warnings struct {
	// Orphans are the objects in the destination namespace that belong to no Application, if the project asks for them.
	Orphans           []apply.Key
	OrphansIncomplete bool
	// SettingsGone says that argocd-cm is gone, and its last rules are in force.
	SettingsGone bool
	// Search says why a search for objects that the status has lost could not read some kind.
	Search error
}

func (d *refresh) warnings() (conditions []v1alpha1.ApplicationCondition) {
	warn := func(kind v1alpha1.ConditionType, message string) {
		conditions = append(conditions, v1alpha1.ApplicationCondition{Type: kind, Message: message})
	}
	w := d.Warnings
	if (len(w.Orphans) > 0 || w.OrphansIncomplete) && ptr.Deref(d.Subject.Project.Orphans().Warn, false) {
		message := fmt.Sprintf("Application has %d orphaned resources", len(w.Orphans))
		if w.OrphansIncomplete {
			message += ", and some kinds cannot be listed"
		}
		warn(v1alpha1.ConditionOrphanedResourceWarning, message)
	}
	if kept := keptFromPrune(d.Comparison.Items); len(kept) > 0 {
		warn(conditionKept, "A prune keeps "+listed(kept))
		if d.Comparison.Guards.Undiscovered != "" {
			d.Within(RetryPause)
		}
	}
	if unserved := d.unservedSettings(); len(unserved) > 0 {
		warn(conditionSettings, listed(unserved))
	}
	if w.SettingsGone {
		warn(conditionSettings, fmt.Sprintf("The ConfigMap %s is gone, and its last rules stay in force. Create it again, from %s or empty.",
			settings.ConfigMap, settings.CopyConfigMap))
	}
	if w.Search != nil {
		warn(conditionSearch, searchWarning(w.Search))
	}
	return conditions
}

func searchWarning(cause error) string {
	return "Objects that the status does not list may have been missed: " + cause.Error()
}

// keptFromPrune lists, with the reasons, the surplus objects that a prune would keep.
func keptFromPrune(items []compare.Item) (kept []string) {
	for _, item := range items {
		if !item.Surplus() || !item.Drifted() {
			continue
		}
		if verdict := item.Prune(nil); verdict.Outcome == deletion.Keep {
			kept = append(kept, fmt.Sprintf("%s: %s", item.Key, verdict.Reason))
		}
	}
	return kept
}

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
