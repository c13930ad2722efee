package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Rollout keeps a set of pods running and moves them to a new template by canary steps or a blue-green switch.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=ro
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.HPAReplicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name=Current,type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name=Up-to-date,type=integer,JSONPath=`.status.updatedReplicas`
// +kubebuilder:printcolumn:name=Available,type=integer,JSONPath=`.status.availableReplicas`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Rollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   RolloutSpec   `json:"spec"`
	Status RolloutStatus `json:"status,omitempty"`
}

// RolloutList is a page of Rollouts.
//
// +kubebuilder:object:root=true
type RolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Rollout `json:"items"`
}

// RolloutSpec says what to run and how to release it.
type RolloutSpec struct {
	Replicas *int32 `json:"replicas,omitempty"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message=".spec.selector is immutable"
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Template is left out when WorkloadRef supplies it.
	// +optional
	Template    corev1.PodTemplateSpec `json:"template,omitzero"`
	WorkloadRef *ObjectRef             `json:"workloadRef,omitempty"`
	// +optional
	Strategy RolloutStrategy `json:"strategy"`

	MinReadySeconds         int32                `json:"minReadySeconds,omitempty"`
	ProgressDeadlineSeconds *int32               `json:"progressDeadlineSeconds,omitempty"`
	ProgressDeadlineAbort   bool                 `json:"progressDeadlineAbort,omitempty"`
	RevisionHistoryLimit    *int32               `json:"revisionHistoryLimit,omitempty"`
	RollbackWindow          *RollbackWindowSpec  `json:"rollbackWindow,omitempty"`
	Analysis                *AnalysisRunStrategy `json:"analysis,omitempty"`

	// Paused is the user's hold, apart from the pauses that the controller records in the status.
	Paused bool `json:"paused,omitempty"`
	// RestartAt has every pod that is older than this time replaced.
	RestartAt *metav1.Time `json:"restartAt,omitempty"`
}

// ObjectRef names the Deployment, ReplicaSet or PodTemplate whose template a Rollout borrows.
type ObjectRef struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name,omitempty"`
	// ScaleDown says when a Deployment's own pods go: one of the ScaleDown constants.
	ScaleDown string `json:"scaleDown,omitempty"`
}

// Values of ObjectRef.ScaleDown.
const (
	ScaleDownNever         = "never"
	ScaleDownOnSuccess     = "onsuccess"
	ScaleDownProgressively = "progressively"
)

// RollbackWindowSpec lets a return to one of the last few revisions skip steps and analysis.
type RollbackWindowSpec struct {
	Revisions int32 `json:"revisions,omitempty"`
}

// AnalysisRunStrategy limits how many finished runs and Experiments are kept.
type AnalysisRunStrategy struct {
	SuccessfulRunHistoryLimit   *int32 `json:"successfulRunHistoryLimit,omitempty"`
	UnsuccessfulRunHistoryLimit *int32 `json:"unsuccessfulRunHistoryLimit,omitempty"`
}

// RolloutStrategy holds exactly one strategy.
type RolloutStrategy struct {
	BlueGreen *BlueGreenStrategy `json:"blueGreen,omitempty"`
	Canary    *CanaryStrategy    `json:"canary,omitempty"`
}

// BlueGreenStrategy brings up the new revision in full and then switches a Service to it.
type BlueGreenStrategy struct {
	ActiveService       string              `json:"activeService"`
	PreviewService      string              `json:"previewService,omitempty"`
	PreviewReplicaCount *int32              `json:"previewReplicaCount,omitempty"`
	MaxUnavailable      *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	AntiAffinity        *AntiAffinity       `json:"antiAffinity,omitempty"`

	AutoPromotionEnabled  *bool            `json:"autoPromotionEnabled,omitempty"`
	AutoPromotionSeconds  int32            `json:"autoPromotionSeconds,omitempty"`
	PrePromotionAnalysis  *RolloutAnalysis `json:"prePromotionAnalysis,omitempty"`
	PostPromotionAnalysis *RolloutAnalysis `json:"postPromotionAnalysis,omitempty"`

	ScaleDownDelaySeconds       *int32 `json:"scaleDownDelaySeconds,omitempty"`
	ScaleDownDelayRevisionLimit *int32 `json:"scaleDownDelayRevisionLimit,omitempty"`
	AbortScaleDownDelaySeconds  *int32 `json:"abortScaleDownDelaySeconds,omitempty"`

	ActiveMetadata  *PodTemplateMetadata `json:"activeMetadata,omitempty"`
	PreviewMetadata *PodTemplateMetadata `json:"previewMetadata,omitempty"`
}

// CanaryStrategy moves pods, or routed traffic, to the new revision step by step.
type CanaryStrategy struct {
	Steps []CanaryStep `json:"steps,omitempty"`
	// Analysis runs in the background for the length of the update.
	Analysis *RolloutAnalysisBackground `json:"analysis,omitempty"`

	MaxSurge                 *intstr.IntOrString       `json:"maxSurge,omitempty"`
	MaxUnavailable           *intstr.IntOrString       `json:"maxUnavailable,omitempty"`
	ReplicaProgressThreshold *ReplicaProgressThreshold `json:"replicaProgressThreshold,omitempty"`
	AntiAffinity             *AntiAffinity             `json:"antiAffinity,omitempty"`

	CanaryService  string               `json:"canaryService,omitempty"`
	StableService  string               `json:"stableService,omitempty"`
	CanaryMetadata *PodTemplateMetadata `json:"canaryMetadata,omitempty"`
	StableMetadata *PodTemplateMetadata `json:"stableMetadata,omitempty"`

	// TrafficRouting is needed by every field below it.
	TrafficRouting              *RolloutTrafficRouting `json:"trafficRouting,omitempty"`
	PingPong                    *PingPongSpec          `json:"pingPong,omitempty"`
	DynamicStableScale          bool                   `json:"dynamicStableScale,omitempty"`
	MinPodsPerReplicaSet        *int32                 `json:"minPodsPerReplicaSet,omitempty"`
	ScaleDownDelaySeconds       *int32                 `json:"scaleDownDelaySeconds,omitempty"`
	ScaleDownDelayRevisionLimit *int32                 `json:"scaleDownDelayRevisionLimit,omitempty"`
	AbortScaleDownDelaySeconds  *int32                 `json:"abortScaleDownDelaySeconds,omitempty"`
}

// PingPongSpec names two Services that swap the stable and canary roles at each promotion.
type PingPongSpec struct {
	PingService string `json:"pingService"`
	PongService string `json:"pongService"`
}

// ReplicaProgressThreshold says how many of a step's pods must be available for the step to finish.
type ReplicaProgressThreshold struct {
	Type  ProgressType `json:"type"`
	Value int32        `json:"value"`
}

// ProgressType is the unit of a ReplicaProgressThreshold.
type ProgressType string

// Units of a ReplicaProgressThreshold.
const (
	ProgressTypePercentage ProgressType = "Percent"
	ProgressTypePods       ProgressType = "Pods"
)

// AntiAffinity keeps new pods off the nodes of stable ones. It holds exactly one field.
type AntiAffinity struct {
	Preferred *PreferredAntiAffinity `json:"preferredDuringSchedulingIgnoredDuringExecution,omitempty"`
	Required  *RequiredAntiAffinity  `json:"requiredDuringSchedulingIgnoredDuringExecution,omitempty"`
}

// PreferredAntiAffinity is a wish to the scheduler, with a weight from 1 to 100.
type PreferredAntiAffinity struct {
	Weight int32 `json:"weight"`
}

// RequiredAntiAffinity is a rule that the scheduler must keep.
type RequiredAntiAffinity struct{}

// PodTemplateMetadata is added to pods.
type PodTemplateMetadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}
