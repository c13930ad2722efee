package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The hydrator's types exist so that such Applications are stored whole and can be refused by name.

// SourceHydrator commits rendered manifests to a branch, and syncs from there.
type SourceHydrator struct {
	DrySource  DrySource  `json:"drySource"`
	SyncSource SyncSource `json:"syncSource"`
	HydrateTo  *HydrateTo `json:"hydrateTo,omitempty"`
}

// DrySource is what the hydrator renders.
type DrySource struct {
	RepoURL        string                      `json:"repoURL"`
	TargetRevision string                      `json:"targetRevision"`
	Path           string                      `json:"path"`
	Directory      *ApplicationSourceDirectory `json:"directory,omitempty"`
	Helm           *ApplicationSourceHelm      `json:"helm,omitempty"`
	Kustomize      *ApplicationSourceKustomize `json:"kustomize,omitempty"`
	Plugin         *ApplicationSourcePlugin    `json:"plugin,omitempty"`
}

// SyncSource is where hydrated manifests are synced from.
type SyncSource struct {
	RepoURL      string `json:"repoURL,omitempty"`
	TargetBranch string `json:"targetBranch"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:Pattern=`^.{2,}|[^./]$`
	Path string `json:"path"`
}

// HydrateTo is a staging branch for hydrated manifests.
type HydrateTo struct {
	TargetBranch string `json:"targetBranch"`
}

// SourceHydratorStatus is the hydrator's progress.
type SourceHydratorStatus struct {
	CurrentOperation        *HydrateOperation           `json:"currentOperation,omitempty"`
	LastSuccessfulOperation *SuccessfulHydrateOperation `json:"lastSuccessfulOperation,omitempty"`
	LastComparedDryRevision string                      `json:"lastComparedDryRevision,omitempty"`
}

// HydrateOperation is one run of the hydrator.
type HydrateOperation struct {
	// +kubebuilder:validation:Enum=Hydrating;Failed;Hydrated
	Phase          string          `json:"phase"`
	Message        string          `json:"message"`
	StartedAt      *metav1.Time    `json:"startedAt,omitempty"`
	FinishedAt     *metav1.Time    `json:"finishedAt,omitempty"`
	DrySHA         string          `json:"drySHA,omitempty"`
	HydratedSHA    string          `json:"hydratedSHA,omitempty"`
	SourceHydrator *SourceHydrator `json:"sourceHydrator,omitempty"`
}

// SuccessfulHydrateOperation is the hydrator's last good run.
type SuccessfulHydrateOperation struct {
	DrySHA         string          `json:"drySHA,omitempty"`
	HydratedSHA    string          `json:"hydratedSHA,omitempty"`
	SourceHydrator *SourceHydrator `json:"sourceHydrator,omitempty"`
}
