package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Experiment runs pod templates side by side for a while, with analyses over them. It has no status subresource.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=exp
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Experiment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ExperimentSpec   `json:"spec"`
	Status ExperimentStatus `json:"status,omitempty"`
}

// ExperimentList is a page of Experiments.
//
// +kubebuilder:object:root=true
type ExperimentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Experiment `json:"items"`
}

// ExperimentSpec is what to run, and for how long.
type ExperimentSpec struct {
	Templates []TemplateSpec `json:"templates"`
	// Duration counts from when all templates are available. Without it the Experiment does not end by itself.
	Duration                DurationString `json:"duration,omitempty"`
	ProgressDeadlineSeconds *int32         `json:"progressDeadlineSeconds,omitempty"`
	ScaleDownDelaySeconds   *int32         `json:"scaleDownDelaySeconds,omitempty"`
	Terminate               bool           `json:"terminate,omitempty"`

	Analyses             []ExperimentAnalysisTemplateRef `json:"analyses,omitempty"`
	AnalysisRunMetadata  AnalysisRunMetadata             `json:"analysisRunMetadata,omitempty"`
	DryRun               []DryRun                        `json:"dryRun,omitempty"`
	MeasurementRetention []MeasurementRetention          `json:"measurementRetention,omitempty"`
}

// TemplateSpec becomes one ReplicaSet of an Experiment.
type TemplateSpec struct {
	Name            string                 `json:"name"`
	Selector        *metav1.LabelSelector  `json:"selector"`
	Template        corev1.PodTemplateSpec `json:"template"`
	Replicas        *int32                 `json:"replicas,omitempty"`
	MinReadySeconds int32                  `json:"minReadySeconds,omitempty"`
	Service         *TemplateService       `json:"service,omitempty"`
}

// TemplateService asks for a Service over a template's pods, by default named after their ReplicaSet.
type TemplateService struct {
	Name string `json:"name,omitempty"`
}

// ExperimentAnalysisTemplateRef is an analysis that an Experiment runs once its pods are available.
type ExperimentAnalysisTemplateRef struct {
	Name                  string     `json:"name"`
	TemplateName          string     `json:"templateName"`
	ClusterScope          *bool      `json:"clusterScope,omitempty"`
	Args                  []Argument `json:"args,omitempty"`
	RequiredForCompletion bool       `json:"requiredForCompletion,omitempty"`
}

// ExperimentStatus is an Experiment's progress and verdict.
type ExperimentStatus struct {
	Phase            AnalysisPhase                 `json:"phase,omitempty"`
	Message          string                        `json:"message,omitempty"`
	Conditions       []ExperimentCondition         `json:"conditions,omitempty"`
	AvailableAt      *metav1.Time                  `json:"availableAt,omitempty"`
	TemplateStatuses []TemplateStatus              `json:"templateStatuses,omitempty"`
	AnalysisRuns     []ExperimentAnalysisRunStatus `json:"analysisRuns,omitempty"`
}

// TemplateStatus is the state of one template's ReplicaSet.
type TemplateStatus struct {
	Name               string             `json:"name"`
	Status             TemplateStatusCode `json:"status,omitempty"`
	Message            string             `json:"message,omitempty"`
	LastTransitionTime *metav1.Time       `json:"lastTransitionTime,omitempty"`

	Replicas          int32 `json:"replicas"`
	UpdatedReplicas   int32 `json:"updatedReplicas"`
	ReadyReplicas     int32 `json:"readyReplicas"`
	AvailableReplicas int32 `json:"availableReplicas"`

	PodTemplateHash string `json:"podTemplateHash,omitempty"`
	CollisionCount  *int32 `json:"collisionCount,omitempty"`
	ServiceName     string `json:"serviceName,omitempty"`
}

// TemplateStatusCode is the phase of one template.
type TemplateStatusCode string

// The phases of a template.
const (
	TemplateStatusProgressing TemplateStatusCode = "Progressing"
	TemplateStatusRunning     TemplateStatusCode = "Running"
	TemplateStatusSuccessful  TemplateStatusCode = "Successful"
	TemplateStatusError       TemplateStatusCode = "Error"
	TemplateStatusFailed      TemplateStatusCode = "Failed"
)

// Completed reports whether c is final.
func (c TemplateStatusCode) Completed() bool {
	return c == TemplateStatusSuccessful || c == TemplateStatusError || c == TemplateStatusFailed
}

// ExperimentAnalysisRunStatus mirrors one of an Experiment's AnalysisRuns.
type ExperimentAnalysisRunStatus struct {
	Name        string        `json:"name"`
	AnalysisRun string        `json:"analysisRun"`
	Phase       AnalysisPhase `json:"phase"`
	Message     string        `json:"message,omitempty"`
}

// ExperimentCondition is one aspect of an Experiment's state.
type ExperimentCondition struct {
	Type               ExperimentConditionType `json:"type"`
	Status             corev1.ConditionStatus  `json:"status"`
	Reason             string                  `json:"reason"`
	Message            string                  `json:"message"`
	LastUpdateTime     metav1.Time             `json:"lastUpdateTime"`
	LastTransitionTime metav1.Time             `json:"lastTransitionTime"`
}

// ExperimentConditionType names an ExperimentCondition.
type ExperimentConditionType string

// The conditions of an Experiment.
const (
	ExperimentInvalidSpec ExperimentConditionType = "InvalidSpec"
	ExperimentProgressing ExperimentConditionType = "Progressing"
)
