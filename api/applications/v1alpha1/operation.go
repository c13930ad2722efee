package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Operation is a request to sync.
type Operation struct {
	Sync        *SyncOperation     `json:"sync,omitempty"`
	InitiatedBy OperationInitiator `json:"initiatedBy,omitempty,omitzero"`
	Info        []Info             `json:"info,omitempty"`
	Retry       RetryStrategy      `json:"retry,omitempty,omitzero"`
}

// OperationInitiator says who asked for an operation.
type OperationInitiator struct {
	Username  string `json:"username,omitempty"`
	Automated bool   `json:"automated,omitempty"`
}

// SyncOperation says what to sync. Sources and revisions default to the spec's; a rollback names old ones.
type SyncOperation struct {
	Revision  string              `json:"revision,omitempty"`
	Revisions []string            `json:"revisions,omitempty"`
	Source    *ApplicationSource  `json:"source,omitempty"`
	Sources   []ApplicationSource `json:"sources,omitempty"`
	Prune     bool                `json:"prune,omitempty"`
	DryRun    bool                `json:"dryRun,omitempty"`
	// Resources makes the sync partial: it runs no hooks and leaves no history.
	Resources []SyncOperationResource `json:"resources,omitempty"`
	// SyncOptions are the only ones in force: the spec's are not consulted.
	SyncOptions  []string      `json:"syncOptions,omitempty"`
	SyncStrategy *SyncStrategy `json:"syncStrategy,omitempty"`
	// Manifests replace rendering until the next operation.
	Manifests []string `json:"manifests,omitempty"`
	// SelfHealAttemptsCount counts consecutive self-heals, for their backoff.
	SelfHealAttemptsCount int64 `json:"autoHealAttemptsCount,omitempty"`
}

// SyncOperationResource selects an object for a partial sync.
type SyncOperationResource struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// SyncStrategy chooses between running hooks, the default, and only applying.
type SyncStrategy struct {
	Apply *SyncStrategyOptions `json:"apply,omitempty"`
	Hook  *SyncStrategyOptions `json:"hook,omitempty"`
}

// SyncStrategyOptions tunes either strategy.
type SyncStrategyOptions struct {
	// Force permits deleting and re-creating an object that cannot be patched.
	Force bool `json:"force,omitempty"`
}

// OperationPhase is the state of an operation, or of one of its steps.
type OperationPhase string

// The operation phases. A client writes Terminating to stop an operation.
const (
	OperationRunning     OperationPhase = "Running"
	OperationTerminating OperationPhase = "Terminating"
	OperationSucceeded   OperationPhase = "Succeeded"
	OperationFailed      OperationPhase = "Failed"
	OperationError       OperationPhase = "Error"
)

// Completed reports whether the phase is final.
func (p OperationPhase) Completed() bool {
	return p == OperationSucceeded || p == OperationFailed || p == OperationError
}

// OperationState is the progress of the current or last operation. It is all that is needed to resume one.
type OperationState struct {
	Operation  Operation            `json:"operation"`
	Phase      OperationPhase       `json:"phase"`
	Message    string               `json:"message,omitempty"`
	SyncResult *SyncOperationResult `json:"syncResult,omitempty"`
	StartedAt  metav1.Time          `json:"startedAt"`
	// FinishedAt is also set while a Running operation waits to be retried.
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
	RetryCount int64        `json:"retryCount,omitempty"`
}

// SyncOperationResult pins what is being synced, and records each step.
type SyncOperationResult struct {
	Resources                []ResourceResult          `json:"resources,omitempty"`
	Revision                 string                    `json:"revision"`
	Revisions                []string                  `json:"revisions,omitempty"`
	Source                   ApplicationSource         `json:"source,omitempty,omitzero"`
	Sources                  []ApplicationSource       `json:"sources,omitempty"`
	ManagedNamespaceMetadata *ManagedNamespaceMetadata `json:"managedNamespaceMetadata,omitempty"`
}

// ResultCode is what a sync did to an object.
type ResultCode string

// The result codes.
const (
	ResultSynced       ResultCode = "Synced"
	ResultSyncFailed   ResultCode = "SyncFailed"
	ResultPruned       ResultCode = "Pruned"
	ResultPruneSkipped ResultCode = "PruneSkipped"
)

// SyncPhase is a stage of a sync.
type SyncPhase string

// The sync phases, in order. SyncFail runs only after a failure.
const (
	SyncPhasePreSync  SyncPhase = "PreSync"
	SyncPhaseSync     SyncPhase = "Sync"
	SyncPhasePostSync SyncPhase = "PostSync"
	SyncPhaseSyncFail SyncPhase = "SyncFail"
)

// HookType says when a hook runs.
type HookType string

// The hook types. Skip marks an object that is never applied.
const (
	HookPreSync    HookType = "PreSync"
	HookSync       HookType = "Sync"
	HookPostSync   HookType = "PostSync"
	HookSyncFail   HookType = "SyncFail"
	HookSkip       HookType = "Skip"
	HookPreDelete  HookType = "PreDelete"
	HookPostDelete HookType = "PostDelete"
)

// ResourceResult is one step of a sync.
type ResourceResult struct {
	Group     string     `json:"group"`
	Version   string     `json:"version"`
	Kind      string     `json:"kind"`
	Namespace string     `json:"namespace"`
	Name      string     `json:"name"`
	Status    ResultCode `json:"status,omitempty"`
	Message   string     `json:"message,omitempty"`
	HookType  HookType   `json:"hookType,omitempty"`
	// HookPhase is the state of the step, whether it is a hook or not.
	HookPhase OperationPhase `json:"hookPhase,omitempty"`
	SyncPhase SyncPhase      `json:"syncPhase,omitempty"`
	Images    []string       `json:"images,omitempty"`
}
