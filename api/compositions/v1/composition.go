package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Composition is one use of a Synthesizer, and owns the objects that come of it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Synthesizer",type=string,JSONPath=`.spec.synthesizer.name`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.status.currentSynthesis.synthesized`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.simplified.status`
// +kubebuilder:printcolumn:name="Error",type=string,JSONPath=`.status.simplified.error`
type Composition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   CompositionSpec   `json:"spec,omitempty"`
	Status CompositionStatus `json:"status,omitempty"`
}

// CompositionList is a list of Compositions.
//
// +kubebuilder:object:root=true
type CompositionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Composition `json:"items"`
}

// CompositionSpec names a Synthesizer and what it is given.
type CompositionSpec struct {
	Synthesizer SynthesizerRef `json:"synthesizer,omitempty"`
	Bindings    []Binding      `json:"bindings,omitempty"`
	// +kubebuilder:validation:MaxItems=500
	SynthesisEnv []EnvVar `json:"synthesisEnv,omitempty"`
	// DependsOn lists Compositions that are ready before this one is synthesized, and outlive it.
	// +kubebuilder:validation:MaxItems=50
	DependsOn []Dependency `json:"dependsOn,omitempty"`
}

// SynthesizerRef names a Synthesizer.
//
// +kubebuilder:validation:XValidation:rule="has(self.name) || has(self.labelSelector)",message="name the Synthesizer"
type SynthesizerRef struct {
	Name string `json:"name,omitempty"`
	// LabelSelector is not supported, and is refused in the Composition's status.
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// Binding supplies the object for one of the Synthesizer's refs.
type Binding struct {
	Key      string          `json:"key"`
	Resource ResourceBinding `json:"resource"`
}

// ResourceBinding names an input. Its namespace has no default.
type ResourceBinding struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// EnvVar is a variable in the synthesizer's environment.
type EnvVar struct {
	// +kubebuilder:validation:MaxLength=100
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

// Dependency names another Composition. Its namespace has no default.
type Dependency struct {
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// CompositionStatus holds all of a Composition's progress.
type CompositionStatus struct {
	Simplified *SimplifiedStatus `json:"simplified,omitempty"`
	// InFlightSynthesis is running, or is the last attempt if that did not succeed.
	InFlightSynthesis *Synthesis `json:"inFlightSynthesis,omitempty"`
	// CurrentSynthesis is the last that succeeded. Its output is in force.
	CurrentSynthesis  *Synthesis        `json:"currentSynthesis,omitempty"`
	PreviousSynthesis *Synthesis        `json:"previousSynthesis,omitempty"`
	InputRevisions    []InputRevision   `json:"inputRevisions,omitempty"`
	DependencyStatus  *DependencyStatus `json:"dependencyStatus,omitempty"`
}

// SimplifiedStatus is the summary that kubectl prints.
type SimplifiedStatus struct {
	Status string `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Values of SimplifiedStatus.Status. The first that applies is shown.
const (
	StatusWaitingOnDependents   = "WaitingOnDependents"
	StatusDeleting              = "Deleting"
	StatusMissingSynthesizer    = "MissingSynthesizer"
	StatusSynthesisBackoff      = "SynthesisBackoff"
	StatusSynthesizing          = "Synthesizing"
	StatusMissingInputs         = "MissingInputs"
	StatusMismatchedInputs      = "MismatchedInputs"
	StatusWaitingOnDependencies = "WaitingOnDependencies"
	StatusPendingSynthesis      = "PendingSynthesis"
	StatusReady                 = "Ready"
	StatusNotReady              = "NotReady"
	StatusReconciling           = "Reconciling"
)

// Synthesis records one run of the Synthesizer.
type Synthesis struct {
	UUID                          string `json:"uuid,omitempty"`
	ObservedCompositionGeneration int64  `json:"observedCompositionGeneration,omitempty"`
	ObservedSynthesizerGeneration int64  `json:"observedSynthesizerGeneration,omitempty"`

	Initialized *metav1.Time `json:"initialized,omitempty"`
	Synthesized *metav1.Time `json:"synthesized,omitempty"`
	Reconciled  *metav1.Time `json:"reconciled,omitempty"`
	Ready       *metav1.Time `json:"ready,omitempty"`
	// Canceled is when the run failed, or was given up for a newer one. A failure has an error among its results.
	Canceled *metav1.Time `json:"canceled,omitempty"`

	Attempts       int                `json:"attempts,omitempty"`
	ResourceSlices []ResourceSliceRef `json:"resourceSlices,omitempty"`
	Results        []Result           `json:"results,omitempty"`
	InputRevisions []InputRevision    `json:"inputRevisions,omitempty"`
	// Deferred marks a run that a paced rollout started, and its retries.
	Deferred bool `json:"deferred,omitempty"`
}

// ResourceSliceRef names a ResourceSlice in the Composition's namespace.
type ResourceSliceRef struct {
	Name string `json:"name,omitempty"`
}

// Result is a message about a synthesis.
type Result struct {
	Message  string            `json:"message,omitempty"`
	Severity string            `json:"severity,omitempty"`
	Tags     map[string]string `json:"tags,omitempty"`
}

// SeverityError is the severity of a Result that fails its synthesis.
const SeverityError = "error"

// InputRevision is the version of one input. All but the first two fields come from its annotations.
type InputRevision struct {
	Key                   string `json:"key,omitempty"`
	ResourceVersion       string `json:"resourceVersion,omitempty"`
	Revision              *int64 `json:"revision,omitempty"`
	SynthesizerGeneration *int64 `json:"synthesizerGeneration,omitempty"`
	CompositionGeneration *int64 `json:"compositionGeneration,omitempty"`
	IgnoreSideEffects     *bool  `json:"ignoreSideEffects,omitempty"`
}

// DependencyStatus says which other Compositions hold this one back.
type DependencyStatus struct {
	Blocked   bool      `json:"blocked,omitempty"`
	Reason    string    `json:"reason,omitempty"`
	BlockedBy []Blocker `json:"blockedBy,omitempty"`
}

// Blocker is a Composition that is waited for.
type Blocker struct {
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Reason    string `json:"reason,omitempty"`
}
