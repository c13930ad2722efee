package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ResourceSlice holds part of a synthesis' output. The slices are the only inventory of what was applied.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type ResourceSlice struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ResourceSliceSpec   `json:"spec,omitempty"`
	Status ResourceSliceStatus `json:"status,omitempty"`
}

// ResourceSliceList is a list of ResourceSlices.
//
// +kubebuilder:object:root=true
type ResourceSliceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ResourceSlice `json:"items"`
}

// ResourceSliceSpec is written once.
type ResourceSliceSpec struct {
	SynthesisUUID string     `json:"synthesisUUID,omitempty"`
	Resources     []Manifest `json:"resources,omitempty"`
}

// Manifest is one object, as JSON text.
type Manifest struct {
	Manifest string `json:"manifest,omitempty"`
	// Deleted marks a tombstone: an object that an earlier output had, and that is to be pruned.
	Deleted bool `json:"deleted,omitempty"`
}

// ResourceSliceStatus has a state for each manifest, at the same index.
type ResourceSliceStatus struct {
	Resources []ResourceState `json:"resources,omitempty"`
}

// ResourceState is how far one manifest has got.
type ResourceState struct {
	Reconciled          bool         `json:"reconciled,omitempty"`
	Ready               *metav1.Time `json:"ready,omitempty"`
	Deleted             bool         `json:"deleted,omitempty"`
	ReconciliationError string       `json:"reconciliationError,omitempty"`
}
