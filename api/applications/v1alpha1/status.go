package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ApplicationStatus is the result of the last comparison, and the record of operations.
type ApplicationStatus struct {
	Sync           SyncStatus             `json:"sync,omitempty,omitzero"`
	Health         HealthStatus           `json:"health,omitempty,omitzero"`
	Resources      []ResourceStatus       `json:"resources,omitempty"`
	Conditions     []ApplicationCondition `json:"conditions,omitempty"`
	OperationState *OperationState        `json:"operationState,omitempty"`
	// History lists successful full syncs, oldest first.
	History []RevisionHistory `json:"history,omitempty"`
	// ReconciledAt is when the sources were last compared at their newest revisions.
	ReconciledAt        *metav1.Time       `json:"reconciledAt,omitempty"`
	SourceType          SourceType         `json:"sourceType,omitempty"`
	SourceTypes         []SourceType       `json:"sourceTypes,omitempty"`
	Summary             ApplicationSummary `json:"summary,omitempty,omitzero"`
	ControllerNamespace string             `json:"controllerNamespace,omitempty"`
	// ResourceHealthSource is empty when Resources carries each object's health.
	ResourceHealthSource string `json:"resourceHealthSource,omitempty"`
	// ObservedAt is when the present diff first judged the Application. Argo CD no longer writes it.
	ObservedAt     *metav1.Time          `json:"observedAt,omitempty"`
	SourceHydrator *SourceHydratorStatus `json:"sourceHydrator,omitempty"`
}

// SyncStatusCode says whether live objects match their manifests.
type SyncStatusCode string

// The sync status codes.
const (
	Synced      SyncStatusCode = "Synced"
	OutOfSync   SyncStatusCode = "OutOfSync"
	SyncUnknown SyncStatusCode = "Unknown"
)

// SyncStatus is the verdict of a comparison, and what was compared.
type SyncStatus struct {
	Status     SyncStatusCode `json:"status"`
	ComparedTo ComparedTo     `json:"comparedTo,omitempty,omitzero"`
	Revision   string         `json:"revision,omitempty"`
	Revisions  []string       `json:"revisions,omitempty"`
}

// ComparedTo is the part of the spec that a comparison used.
type ComparedTo struct {
	Source            ApplicationSource           `json:"source,omitempty,omitzero"`
	Sources           []ApplicationSource         `json:"sources,omitempty"`
	Destination       ApplicationDestination      `json:"destination"`
	IgnoreDifferences []ResourceIgnoreDifferences `json:"ignoreDifferences,omitempty"`
}

// HealthStatusCode says how an object is doing.
type HealthStatusCode string

// The health codes, from best to worst.
const (
	HealthHealthy     HealthStatusCode = "Healthy"
	HealthSuspended   HealthStatusCode = "Suspended"
	HealthProgressing HealthStatusCode = "Progressing"
	HealthMissing     HealthStatusCode = "Missing"
	HealthDegraded    HealthStatusCode = "Degraded"
	HealthUnknown     HealthStatusCode = "Unknown"
)

// HealthStatus is the health of an Application or of one of its objects.
type HealthStatus struct {
	Status             HealthStatusCode `json:"status,omitempty"`
	Message            string           `json:"message,omitempty"`
	LastTransitionTime *metav1.Time     `json:"lastTransitionTime,omitempty"`
}

// ResourceStatus is the state of one object that the Application manages.
type ResourceStatus struct {
	Group                        string         `json:"group,omitempty"`
	Version                      string         `json:"version,omitempty"`
	Kind                         string         `json:"kind,omitempty"`
	Namespace                    string         `json:"namespace,omitempty"`
	Name                         string         `json:"name,omitempty"`
	Status                       SyncStatusCode `json:"status,omitempty"`
	Health                       *HealthStatus  `json:"health,omitempty"`
	Hook                         bool           `json:"hook,omitempty"`
	RequiresPruning              bool           `json:"requiresPruning,omitempty"`
	RequiresDeletionConfirmation bool           `json:"requiresDeletionConfirmation,omitempty"`
	SyncWave                     int64          `json:"syncWave,omitempty"`
}

// ConditionType names a problem. Those that end in Error stop syncs.
type ConditionType string

// The condition types.
const (
	ConditionInvalidSpecError        ConditionType = "InvalidSpecError"
	ConditionComparisonError         ConditionType = "ComparisonError"
	ConditionSyncError               ConditionType = "SyncError"
	ConditionDeletionError           ConditionType = "DeletionError"
	ConditionSharedResourceWarning   ConditionType = "SharedResourceWarning"
	ConditionRepeatedResourceWarning ConditionType = "RepeatedResourceWarning"
	ConditionExcludedResourceWarning ConditionType = "ExcludedResourceWarning"
	ConditionOrphanedResourceWarning ConditionType = "OrphanedResourceWarning"
)

// ApplicationCondition is a problem that holds now. It is removed when it no longer does.
type ApplicationCondition struct {
	Type               ConditionType `json:"type"`
	Message            string        `json:"message"`
	LastTransitionTime *metav1.Time  `json:"lastTransitionTime,omitempty"`
}

// RevisionHistory is one successful full sync.
type RevisionHistory struct {
	ID              int64               `json:"id"`
	Revision        string              `json:"revision,omitempty"`
	Revisions       []string            `json:"revisions,omitempty"`
	Source          ApplicationSource   `json:"source,omitempty,omitzero"`
	Sources         []ApplicationSource `json:"sources,omitempty"`
	DeployStartedAt *metav1.Time        `json:"deployStartedAt,omitempty"`
	DeployedAt      metav1.Time         `json:"deployedAt"`
	InitiatedBy     OperationInitiator  `json:"initiatedBy,omitempty,omitzero"`
}

// ApplicationSummary is a digest of the live objects.
type ApplicationSummary struct {
	Images       []string `json:"images,omitempty"`
	ExternalURLs []string `json:"externalURLs,omitempty"`
	IsAppOfApps  bool     `json:"isAppOfApps,omitempty"`
}
