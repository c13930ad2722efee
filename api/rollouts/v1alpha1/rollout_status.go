package v1alpha1

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RolloutStatus is a Rollout's whole progress. Users write to it too: promote, abort and retry are patches of it.
type RolloutStatus struct {
	Phase      RolloutPhase       `json:"phase,omitempty"`
	Message    string             `json:"message,omitempty"`
	Conditions []RolloutCondition `json:"conditions,omitempty"`
	// ObservedGeneration and WorkloadObservedGeneration are numbers in decimal.
	ObservedGeneration         string `json:"observedGeneration,omitempty"`
	WorkloadObservedGeneration string `json:"workloadObservedGeneration,omitempty"`

	CurrentPodHash string `json:"currentPodHash,omitempty"`
	// StableRS is the hash of the last revision that was fully promoted.
	StableRS         string `json:"stableRS,omitempty"`
	CollisionCount   *int32 `json:"collisionCount,omitempty"`
	CurrentStepHash  string `json:"currentStepHash,omitempty"`
	CurrentStepIndex *int32 `json:"currentStepIndex,omitempty"`

	// ControllerPause stays true when a user clears PauseConditions, which is how a promotion is recognised.
	ControllerPause bool             `json:"controllerPause,omitempty"`
	PauseConditions []PauseCondition `json:"pauseConditions,omitempty"`
	PromoteFull     bool             `json:"promoteFull,omitempty"`
	Abort           bool             `json:"abort,omitempty"`
	AbortedAt       *metav1.Time     `json:"abortedAt,omitempty"`
	RestartedAt     *metav1.Time     `json:"restartedAt,omitempty"`

	Replicas          int32 `json:"replicas,omitempty"`
	UpdatedReplicas   int32 `json:"updatedReplicas,omitempty"`
	ReadyReplicas     int32 `json:"readyReplicas,omitempty"`
	AvailableReplicas int32 `json:"availableReplicas,omitempty"`
	// HPAReplicas and Selector back the scale subresource.
	HPAReplicas int32  `json:"HPAReplicas,omitempty"`
	Selector    string `json:"selector,omitempty"`

	Canary    CanaryStatus           `json:"canary,omitempty"`
	BlueGreen BlueGreenStatus        `json:"blueGreen,omitempty"`
	ALB       *ALBStatus             `json:"alb,omitempty"`
	ALBs      []ALBStatus            `json:"albs,omitempty"`
	Duration  *RolloutDurationStatus `json:"duration,omitempty"`
}

// Condition returns the condition of the given type, or nil.
func (s *RolloutStatus) Condition(t RolloutConditionType) *RolloutCondition {
	for i := range s.Conditions {
		if s.Conditions[i].Type == t {
			return &s.Conditions[i]
		}
	}
	return nil
}

// RolloutPhase sums up a Rollout in one word.
type RolloutPhase string

// The phases of a Rollout.
const (
	RolloutPhaseHealthy     RolloutPhase = "Healthy"
	RolloutPhaseProgressing RolloutPhase = "Progressing"
	RolloutPhasePaused      RolloutPhase = "Paused"
	RolloutPhaseDegraded    RolloutPhase = "Degraded"
)

// RolloutCondition is one aspect of a Rollout's state.
type RolloutCondition struct {
	Type               RolloutConditionType   `json:"type"`
	Status             corev1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason"`
	Message            string                 `json:"message"`
	LastUpdateTime     metav1.Time            `json:"lastUpdateTime"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime"`
}

// RolloutConditionType names a RolloutCondition.
type RolloutConditionType string

// The conditions of a Rollout.
const (
	RolloutInvalidSpec    RolloutConditionType = "InvalidSpec"
	RolloutAvailable      RolloutConditionType = "Available"
	RolloutCompleted      RolloutConditionType = "Completed"
	RolloutHealthy        RolloutConditionType = "Healthy"
	RolloutPaused         RolloutConditionType = "Paused"
	RolloutProgressing    RolloutConditionType = "Progressing"
	RolloutReplicaFailure RolloutConditionType = "ReplicaFailure"
)

// PauseCondition records why, and since when, the controller has been waiting.
type PauseCondition struct {
	Reason    PauseReason `json:"reason"`
	StartTime metav1.Time `json:"startTime"`
}

// PauseReason is the cause of a PauseCondition.
type PauseReason string

// The causes of a pause.
const (
	PauseReasonBlueGreenPause         PauseReason = "BlueGreenPause"
	PauseReasonCanaryPauseStep        PauseReason = "CanaryPauseStep"
	PauseReasonInconclusiveAnalysis   PauseReason = "InconclusiveAnalysisRun"
	PauseReasonInconclusiveExperiment PauseReason = "InconclusiveExperiment"
)

// BlueGreenStatus is the progress of a blue-green Rollout. Its selectors are revision hashes.
type BlueGreenStatus struct {
	ActiveSelector  string `json:"activeSelector,omitempty"`
	PreviewSelector string `json:"previewSelector,omitempty"`
	// ScaleUpPreviewCheckPoint records that the preview was approved and may grow past PreviewReplicaCount.
	ScaleUpPreviewCheckPoint       bool                      `json:"scaleUpPreviewCheckPoint,omitempty"`
	PrePromotionAnalysisRunStatus  *RolloutAnalysisRunStatus `json:"prePromotionAnalysisRunStatus,omitempty"`
	PostPromotionAnalysisRunStatus *RolloutAnalysisRunStatus `json:"postPromotionAnalysisRunStatus,omitempty"`
}

// CanaryStatus is the progress of a canary Rollout.
type CanaryStatus struct {
	Weights                            *TrafficWeights           `json:"weights,omitempty"`
	StablePingPong                     PingPongType              `json:"stablePingPong,omitempty"`
	CurrentExperiment                  string                    `json:"currentExperiment,omitempty"`
	CurrentStepAnalysisRunStatus       *RolloutAnalysisRunStatus `json:"currentStepAnalysisRunStatus,omitempty"`
	CurrentBackgroundAnalysisRunStatus *RolloutAnalysisRunStatus `json:"currentBackgroundAnalysisRunStatus,omitempty"`
	StepPluginStatuses                 []StepPluginStatus        `json:"stepPluginStatuses,omitempty"`
}

// PingPongType names one of the two ping-pong Services.
type PingPongType string

// The two ping-pong Services.
const (
	PPPing PingPongType = "ping"
	PPPong PingPongType = "pong"
)

// TrafficWeights is the split that the routers were last given.
type TrafficWeights struct {
	Canary     WeightDestination   `json:"canary"`
	Stable     WeightDestination   `json:"stable"`
	Additional []WeightDestination `json:"additional,omitempty"`
	// Verified is nil where the router cannot tell whether the split is in effect.
	Verified *bool `json:"verified,omitempty"`
}

// WeightDestination is one side of a split.
type WeightDestination struct {
	Weight          int32  `json:"weight"`
	ServiceName     string `json:"serviceName,omitempty"`
	PodTemplateHash string `json:"podTemplateHash,omitempty"`
}

// RolloutAnalysisRunStatus mirrors an AnalysisRun that the Rollout depends on.
type RolloutAnalysisRunStatus struct {
	Name    string        `json:"name"`
	Status  AnalysisPhase `json:"status"`
	Message string        `json:"message,omitempty"`
}

// StepPluginStatus is the record of one call of a step plugin.
type StepPluginStatus struct {
	Index      int32          `json:"index"`
	Name       string         `json:"name"`
	Operation  string         `json:"operation"`
	Phase      string         `json:"phase,omitempty"`
	Message    string         `json:"message,omitempty"`
	Disabled   bool           `json:"disabled,omitempty"`
	Executions int32          `json:"executions,omitempty"`
	Backoff    DurationString `json:"backoff,omitempty"`
	StartedAt  *metav1.Time   `json:"startedAt,omitempty"`
	UpdatedAt  *metav1.Time   `json:"updatedAt,omitempty"`
	FinishedAt *metav1.Time   `json:"finishedAt,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Status json.RawMessage `json:"status,omitempty"`
}

// ALBStatus names the AWS resources behind one Ingress.
type ALBStatus struct {
	Ingress           string         `json:"ingress,omitempty"`
	LoadBalancer      AwsResourceRef `json:"loadBalancer,omitempty"`
	CanaryTargetGroup AwsResourceRef `json:"canaryTargetGroup,omitempty"`
	StableTargetGroup AwsResourceRef `json:"stableTargetGroup,omitempty"`
}

// AwsResourceRef identifies an AWS resource.
type AwsResourceRef struct {
	Name string `json:"name"`
	// +optional
	FullName string `json:"fullName"`
	ARN      string `json:"arn"`
}

// RolloutDurationStatus times the latest release.
type RolloutDurationStatus struct {
	RolloutStartedAt *metav1.Time      `json:"rolloutStartedAt,omitempty"`
	FinishedAt       *metav1.Time      `json:"finishedAt,omitempty"`
	CompletionStatus *CompletionStatus `json:"completionStatus,omitempty"`
	// ManualPauseStartedAt is set while the release waits for a person.
	ManualPauseStartedAt            *metav1.Time `json:"manualPauseStartedAt,omitempty"`
	TotalManualPauseDurationSeconds *int64       `json:"totalManualPauseDurationSeconds,omitempty"`
}

// CompletionStatus says how a release ended.
type CompletionStatus string

// The ways in which a release ends.
const (
	CompletionStatusPromoted       CompletionStatus = "Promoted"
	CompletionStatusFastPromoted   CompletionStatus = "FastPromoted"
	CompletionStatusRolledBack     CompletionStatus = "RolledBack"
	CompletionStatusFastRolledBack CompletionStatus = "FastRolledBack"
	CompletionStatusAborted        CompletionStatus = "Aborted"
	CompletionStatusSuperseded     CompletionStatus = "Superseded"
)
