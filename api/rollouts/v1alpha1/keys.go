package v1alpha1

// Labels.
const (
	// LabelPodTemplateHash identifies a revision on ReplicaSets, pods, runs, Experiments and in Service selectors.
	LabelPodTemplateHash = "rollouts-pod-template-hash"
	// LabelInstanceID reserves an object for the controller that was started with the same id.
	LabelInstanceID = "argo-rollouts.argoproj.io/controller-instance-id"
	// LabelRolloutType gives the role of a Rollout's AnalysisRun: one of the RolloutType constants.
	LabelRolloutType = "rollout-type"
	// LabelStepIndex gives the canary step that an AnalysisRun belongs to.
	LabelStepIndex = "step-index"
	// LabelAnalysisRunUID ties a Job and its pods to their AnalysisRun.
	LabelAnalysisRunUID = "analysisrun.argoproj.io/uid"
)

// Values of LabelRolloutType.
const (
	RolloutTypeStep          = "Step"
	RolloutTypeBackground    = "Background"
	RolloutTypePrePromotion  = "PrePromotion"
	RolloutTypePostPromotion = "PostPromotion"
)

// Annotations.
const (
	AnnotationRevision           = "rollout.argoproj.io/revision"
	AnnotationRevisionHistory    = "rollout.argoproj.io/revision-history"
	AnnotationDesiredReplicas    = "rollout.argoproj.io/desired-replicas"
	AnnotationEphemeralMetadata  = "rollout.argoproj.io/ephemeral-metadata"
	AnnotationWorkloadGeneration = "rollout.argoproj.io/workload-generation"
	AnnotationScaleDownDeadline  = "scale-down-deadline"
	AnnotationManagedBy          = "argo-rollouts.argoproj.io/managed-by-rollouts"
	AnnotationManagedALB         = "rollouts.argoproj.io/managed-alb-annotations"

	AnnotationExperimentName         = "experiment.argoproj.io/name"
	AnnotationExperimentTemplateName = "experiment.argoproj.io/template-name"

	AnnotationAnalysisRunName       = "analysisrun.argoproj.io/name"
	AnnotationAnalysisRunNamespace  = "analysisrun.argoproj.io/namespace"
	AnnotationAnalysisRunMetricName = "analysisrun.argoproj.io/metric-name"
)

// Reasons of a Rollout's conditions and Events.
const (
	ReasonAddedToInformer          = "RolloutAddedToInformer"
	ReasonAvailable                = "AvailableReason"
	ReasonFoundNewReplicaSet       = "FoundNewReplicaSet"
	ReasonInvalidSpec              = "InvalidSpec"
	ReasonNewReplicaSetAvailable   = "NewReplicaSetAvailable"
	ReasonNewReplicaSetCreated     = "NewReplicaSetCreated"
	ReasonProgressDeadlineExceeded = "ProgressDeadlineExceeded"
	ReasonReplicaSetCreateError    = "ReplicaSetCreateError"
	ReasonReplicaSetNotAvailable   = "ReplicaSetNotAvailable"
	ReasonReplicaSetUpdated        = "ReplicaSetUpdated"
	ReasonRolloutAborted           = "RolloutAborted"
	ReasonRolloutCompleted         = "RolloutCompleted"
	ReasonRolloutHealthy           = "RolloutHealthy"
	ReasonRolloutNotCompleted      = "RolloutNotCompleted"
	ReasonRolloutPaused            = "RolloutPaused"
	ReasonRolloutResumed           = "RolloutResumed"
	ReasonRolloutRetry             = "RolloutRetry"
	ReasonRolloutStepCompleted     = "RolloutStepCompleted"
	ReasonRolloutUpdated           = "RolloutUpdated"
	ReasonScalingReplicaSet        = "ScalingReplicaSet"
	ReasonSkipSteps                = "SkipSteps"
	ReasonSwitchService            = "SwitchService"
	ReasonTrafficRoutingError      = "TrafficRoutingError"
	ReasonTrafficWeightUpdated     = "TrafficWeightUpdated"
)
