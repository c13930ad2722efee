package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// Types of conditions that Argo CD lacks. Its UI shows those that end in Warning as warnings.
const (
	// conditionPaused says that the cluster's Secret has paused the Application.
	conditionPaused v1alpha1.ConditionType = "PausedWarning"
	// conditionKept lists the surplus objects that a prune spares.
	conditionKept v1alpha1.ConditionType = "KeptResourceWarning"
	// conditionSettings tells of settings that have no effect, or have vanished.
	conditionSettings v1alpha1.ConditionType = "SettingsWarning"
	// conditionSearch says that objects which the status has lost may not all have been found.
	conditionSearch v1alpha1.ConditionType = "IncompleteSearchWarning"
	// conditionTruncated says that status.resources does not list every object.
	conditionTruncated v1alpha1.ConditionType = "StatusTruncatedWarning"
	// conditionLeftBehind names the objects that stay in a cluster which is no longer the destination.
	conditionLeftBehind v1alpha1.ConditionType = "LeftBehindWarning"
)

// setConditions replaces app's conditions, apart from those of the types to keep. One that stays keeps its time.
func setConditions(app *v1alpha1.Application, wanted []v1alpha1.ApplicationCondition, now time.Time, keep ...v1alpha1.ConditionType) {
	old := app.Status.Conditions
	all := slices.DeleteFunc(slices.Clone(old), func(c v1alpha1.ApplicationCondition) bool { return !slices.Contains(keep, c.Type) })
	for _, c := range wanted {
		c.Message, c.LastTransitionTime = plan.Shorten(c.Message, longMessage), stamp(now)
		if i := slices.IndexFunc(old, saysSame(c)); i >= 0 {
			c = old[i]
		}
		if !Shows(all, c) {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b v1alpha1.ApplicationCondition) int { return cmp.Compare(a.Type, b.Type) })
	app.Status.Conditions = all
}

// setCondition sets or, with no message, removes the conditions of one type.
func setCondition(app *v1alpha1.Application, kind v1alpha1.ConditionType, message string, now time.Time) {
	var keep []v1alpha1.ConditionType
	for _, c := range app.Status.Conditions {
		if c.Type != kind {
			keep = append(keep, c.Type)
		}
	}
	var wanted []v1alpha1.ApplicationCondition
	if message != "" {
		wanted = append(wanted, v1alpha1.ApplicationCondition{Type: kind, Message: message})
	}
	setConditions(app, wanted, now, keep...)
}

func hasCondition(app *v1alpha1.Application, kind v1alpha1.ConditionType) bool {
	return slices.ContainsFunc(app.Status.Conditions, func(c v1alpha1.ApplicationCondition) bool { return c.Type == kind })
}

// Shows reports whether conditions has one that says the same as c.
func Shows(conditions []v1alpha1.ApplicationCondition, c v1alpha1.ApplicationCondition) bool {
	return slices.ContainsFunc(conditions, saysSame(c))
}

func saysSame(c v1alpha1.ApplicationCondition) func(v1alpha1.ApplicationCondition) bool {
	return func(other v1alpha1.ApplicationCondition) bool {
		return other.Type == c.Type && other.Message == c.Message
	}
}

// MarkQuarantined withdraws the last verdict, which nothing keeps true any more.
func MarkQuarantined(app *v1alpha1.Application, message string, now time.Time) {
	app.Status.Sync.Status = v1alpha1.SyncUnknown
	setConditions(app, []v1alpha1.ApplicationCondition{{Type: v1alpha1.ConditionComparisonError, Message: message}}, now, conditionInherited)
}

// listed joins as many entries as a message has room for.
func listed(entries []string) string { return joinFirst(10, entries, "; ") }

func joinFirst(most int, entries []string, separator string) string {
	if len(entries) > most {
		entries = append(entries[:most:most], fmt.Sprintf("and %d more", len(entries)-most))
	}
	return strings.Join(entries, separator)
}
