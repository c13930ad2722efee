package decide

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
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
