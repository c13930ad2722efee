package report

import "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"

// Types of conditions that Argo CD lacks. Its UI shows those that end in Warning as warnings.
const (
	// ConditionPaused says that the cluster's Secret has paused the Application.
	ConditionPaused v1alpha1.ConditionType = "PausedWarning"
	// ConditionKept lists the surplus objects that a prune spares.
	ConditionKept v1alpha1.ConditionType = "KeptResourceWarning"
	// ConditionSettings tells of settings that have no effect, or have vanished.
	ConditionSettings v1alpha1.ConditionType = "SettingsWarning"
	// ConditionSearch says that objects which the status has lost may not all have been found.
	ConditionSearch v1alpha1.ConditionType = "IncompleteSearchWarning"
)
