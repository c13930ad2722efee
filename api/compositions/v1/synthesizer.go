package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Synthesizer is a program, in a container image, that turns input objects into the objects to apply.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.spec.image`
type Synthesizer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   SynthesizerSpec   `json:"spec,omitempty"`
	Status SynthesizerStatus `json:"status,omitempty"`
}

// SynthesizerList is a list of Synthesizers.
//
// +kubebuilder:object:root=true
type SynthesizerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Synthesizer `json:"items"`
}

// SynthesizerSpec says what to run. Any change to it starts a rollout.
//
// +kubebuilder:validation:XValidation:rule="duration(self.execTimeout) <= duration(self.podTimeout)",message="execTimeout must not exceed podTimeout"
type SynthesizerSpec struct {
	Image string `json:"image,omitempty"`
	// +kubebuilder:default={"synthesize"}
	Command []string `json:"command,omitempty"`
	// ExecTimeout limits the command, unless it is left at its default.
	// +kubebuilder:default="10s"
	ExecTimeout *metav1.Duration `json:"execTimeout,omitempty"`
	// PodTimeout limits a whole attempt in place of the controller's limit, unless it is left at its default.
	// +kubebuilder:default="2m"
	PodTimeout   *metav1.Duration `json:"podTimeout,omitempty"`
	Refs         []Ref            `json:"refs,omitempty"`
	PodOverrides PodOverrides     `json:"podOverrides,omitempty"`
}

// SynthesizerStatus is empty.
type SynthesizerStatus struct{}

// Ref declares one input.
type Ref struct {
	Key      string      `json:"key"`
	Resource ResourceRef `json:"resource"`
	// Defer makes changes to this input wait their turn, like changes to the Synthesizer.
	Defer bool `json:"defer,omitempty"`
	// +kubebuilder:default=false
	Optional bool `json:"optional,omitempty"`
}

// ResourceRef is an input's kind. With a name, it also serves every Composition that does not bind the key.
type ResourceRef struct {
	Group     string `json:"group,omitempty"`
	Version   string `json:"version,omitempty"`
	Kind      string `json:"kind"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// PodOverrides are settings for synthesis pods.
type PodOverrides struct {
	Labels      map[string]string           `json:"labels,omitempty"`
	Annotations map[string]string           `json:"annotations,omitempty"`
	Resources   corev1.ResourceRequirements `json:"resources,omitempty"`
	Affinity    *corev1.Affinity            `json:"affinity,omitempty"`
}
