package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// AnalysisTemplate is a reusable set of metrics in one namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=at
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type AnalysisTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AnalysisTemplateSpec `json:"spec"`
}

// AnalysisTemplateList is a page of AnalysisTemplates.
//
// +kubebuilder:object:root=true
type AnalysisTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []AnalysisTemplate `json:"items"`
}

// ClusterAnalysisTemplate is a set of metrics that every namespace can use.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=cat,scope=Cluster
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterAnalysisTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AnalysisTemplateSpec `json:"spec"`
}

// ClusterAnalysisTemplateList is a page of ClusterAnalysisTemplates.
//
// +kubebuilder:object:root=true
type ClusterAnalysisTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []ClusterAnalysisTemplate `json:"items"`
}

// AnalysisTemplateSpec holds metrics of its own and those of the templates that it includes.
type AnalysisTemplateSpec struct {
	Metrics              []Metric               `json:"metrics,omitempty"`
	Templates            []AnalysisTemplateRef  `json:"templates,omitempty"`
	Args                 []Argument             `json:"args,omitempty"`
	DryRun               []DryRun               `json:"dryRun,omitempty"`
	MeasurementRetention []MeasurementRetention `json:"measurementRetention,omitempty"`
}

// AnalysisRun measures metrics and reaches a verdict. It has no status subresource.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=ar
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type AnalysisRun struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AnalysisRunSpec `json:"spec"`
	// +optional
	Status AnalysisRunStatus `json:"status,omitzero"`
}

// AnalysisRunList is a page of AnalysisRuns.
//
// +kubebuilder:object:root=true
type AnalysisRunList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []AnalysisRun `json:"items"`
}

// AnalysisRunSpec is what to measure.
type AnalysisRunSpec struct {
	Metrics              []Metric               `json:"metrics"`
	Args                 []Argument             `json:"args,omitempty"`
	DryRun               []DryRun               `json:"dryRun,omitempty"`
	MeasurementRetention []MeasurementRetention `json:"measurementRetention,omitempty"`
	TTLStrategy          *TTLStrategy           `json:"ttlStrategy,omitempty"`
	// Terminate ends the run with the measurements that it has.
	Terminate bool `json:"terminate,omitempty"`
}

// TTLStrategy deletes a finished run. The value for its outcome wins over SecondsAfterCompletion.
type TTLStrategy struct {
	SecondsAfterCompletion *int32 `json:"secondsAfterCompletion,omitempty"`
	SecondsAfterSuccess    *int32 `json:"secondsAfterSuccess,omitempty"`
	SecondsAfterFailure    *int32 `json:"secondsAfterFailure,omitempty"`
}

// Metric is one thing to measure, with its schedule and limits. Counts may be text so that they can hold arguments.
type Metric struct {
	Name     string         `json:"name"`
	Provider MetricProvider `json:"provider"`

	InitialDelay DurationString      `json:"initialDelay,omitempty"`
	Interval     DurationString      `json:"interval,omitempty"`
	Count        *intstr.IntOrString `json:"count,omitempty"`

	SuccessCondition string `json:"successCondition,omitempty"`
	FailureCondition string `json:"failureCondition,omitempty"`

	FailureLimit            *intstr.IntOrString `json:"failureLimit,omitempty"`
	InconclusiveLimit       *intstr.IntOrString `json:"inconclusiveLimit,omitempty"`
	ConsecutiveErrorLimit   *intstr.IntOrString `json:"consecutiveErrorLimit,omitempty"`
	ConsecutiveSuccessLimit *intstr.IntOrString `json:"consecutiveSuccessLimit,omitempty"`
}

// DurationString is a Go duration such as 30s or 1h.
type DurationString string

// Duration parses d.
func (d DurationString) Duration() (time.Duration, error) { return time.ParseDuration(string(d)) }

// Argument gives {{args.NAME}} its value. In a template it may have none, and the caller must then supply it.
type Argument struct {
	Name      string     `json:"name"`
	Value     *string    `json:"value,omitempty"`
	ValueFrom *ValueFrom `json:"valueFrom,omitempty"`
}

// ValueFrom takes an argument from elsewhere.
type ValueFrom struct {
	SecretKeyRef *SecretKeyRef `json:"secretKeyRef,omitempty"`
	FieldRef     *FieldRef     `json:"fieldRef,omitempty"`
}

// SecretKeyRef is one key of a Secret in the run's namespace.
type SecretKeyRef struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

// AnalysisPhase is the state of a measurement, a metric, a run or an Experiment.
type AnalysisPhase string

// The phases of an analysis.
const (
	AnalysisPhasePending      AnalysisPhase = "Pending"
	AnalysisPhaseRunning      AnalysisPhase = "Running"
	AnalysisPhaseSuccessful   AnalysisPhase = "Successful"
	AnalysisPhaseInconclusive AnalysisPhase = "Inconclusive"
	AnalysisPhaseError        AnalysisPhase = "Error"
	AnalysisPhaseFailed       AnalysisPhase = "Failed"
)

// Completed reports whether p is a verdict.
func (p AnalysisPhase) Completed() bool {
	return p == AnalysisPhaseSuccessful || p == AnalysisPhaseInconclusive || p == AnalysisPhaseError || p == AnalysisPhaseFailed
}

// AnalysisRunStatus is a run's measurements and verdict.
type AnalysisRunStatus struct {
	Phase         AnalysisPhase  `json:"phase"`
	Message       string         `json:"message,omitempty"`
	StartedAt     *metav1.Time   `json:"startedAt,omitempty"`
	CompletedAt   *metav1.Time   `json:"completedAt,omitempty"`
	MetricResults []MetricResult `json:"metricResults,omitempty"`
	RunSummary    RunSummary     `json:"runSummary,omitempty"`
	DryRunSummary *RunSummary    `json:"dryRunSummary,omitempty"`
}

// RunSummary counts metrics by verdict.
type RunSummary struct {
	Count        int32 `json:"count,omitempty"`
	Successful   int32 `json:"successful,omitempty"`
	Inconclusive int32 `json:"inconclusive,omitempty"`
	Error        int32 `json:"error,omitempty"`
	Failed       int32 `json:"failed,omitempty"`
}

// MetricResult is one metric's latest measurements, and counts over all of them.
type MetricResult struct {
	Name         string            `json:"name"`
	Phase        AnalysisPhase     `json:"phase"`
	Message      string            `json:"message,omitempty"`
	DryRun       bool              `json:"dryRun,omitempty"`
	Metadata     map[string]string `json:"metadata,omitempty"`
	Measurements []Measurement     `json:"measurements,omitempty"`

	// Count leaves out measurements that ended in an error.
	Count              int32 `json:"count,omitempty"`
	Successful         int32 `json:"successful,omitempty"`
	Inconclusive       int32 `json:"inconclusive,omitempty"`
	Error              int32 `json:"error,omitempty"`
	Failed             int32 `json:"failed,omitempty"`
	ConsecutiveError   int32 `json:"consecutiveError,omitempty"`
	ConsecutiveSuccess int32 `json:"consecutiveSuccess,omitempty"`
}

// Measurement is one reading of a metric.
type Measurement struct {
	Phase      AnalysisPhase     `json:"phase"`
	Value      string            `json:"value,omitempty"`
	Message    string            `json:"message,omitempty"`
	Metadata   map[string]string `json:"metadata,omitempty"`
	StartedAt  *metav1.Time      `json:"startedAt,omitempty"`
	FinishedAt *metav1.Time      `json:"finishedAt,omitempty"`
	ResumeAt   *metav1.Time      `json:"resumeAt,omitempty"`
}
