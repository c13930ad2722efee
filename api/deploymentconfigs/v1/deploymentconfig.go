package v1

import (
	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/internal/lenient"
)

const (
	// AnnotationDeploy asks for a new version each time that its value changes. Every image trigger is resolved first,
	// unless the value starts with UndoPrefix. The answer is in status.request.
	AnnotationDeploy = "flotilla.dev/deploy"
	// UndoPrefix marks a request to deploy the template exactly as it stands.
	UndoPrefix = "undo-"
	// AnnotationDeployed is where the controller notes how far a config has come, for when a backup of it is restored.
	AnnotationDeployed = "flotilla.dev/deployed"

	// ConditionInvalidSpec is True while the spec cannot be served. Its message names the fields.
	ConditionInvalidSpec openshift.DeploymentConditionType = "InvalidSpec"
	// ConditionImagesResolved is False while a new version has to wait for an image. It is absent otherwise.
	ConditionImagesResolved openshift.DeploymentConditionType = "ImagesResolved"
)

// DeploymentConfig deploys each version of a pod template as a ReplicationController.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=dc,categories=all
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.selector
// +kubebuilder:printcolumn:name=Revision,type=integer,JSONPath=.status.latestVersion
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=.spec.replicas
// +kubebuilder:printcolumn:name=Current,type=integer,JSONPath=.status.updatedReplicas
// +kubebuilder:printcolumn:name=Available,type=integer,JSONPath=.status.availableReplicas
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
type DeploymentConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:pruning:PreserveUnknownFields
	Spec   DeploymentConfigSpec   `json:"spec"`
	Status DeploymentConfigStatus `json:"status,omitzero"`
}

// DeploymentConfigList is a list of DeploymentConfigs.
//
// +kubebuilder:object:root=true
type DeploymentConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DeploymentConfig `json:"items"`
}

// DeploymentConfigSpec has OpenShift's fields. The schema leaves the nested ones open, since a generated one would
// refuse manifests that OpenShift takes; the controller checks them.
type DeploymentConfigSpec struct {
	// +optional
	// +kubebuilder:default=0
	Replicas int32 `json:"replicas"`
	// Selector defaults to the template's labels.
	Selector map[string]string `json:"selector,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Template *corev1.PodTemplateSpec `json:"template,omitempty"`
	// Triggers is one ConfigChange trigger when it is nil, and none when it is empty.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:default={{type: ConfigChange}}
	Triggers []openshift.DeploymentTriggerPolicy `json:"triggers,omitzero"`
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Strategy             openshift.DeploymentStrategy `json:"strategy,omitzero"`
	MinReadySeconds      int32                        `json:"minReadySeconds,omitempty"`
	RevisionHistoryLimit *int32                       `json:"revisionHistoryLimit,omitempty"`
	// Test scales every version to zero once it has rolled out.
	Test bool `json:"test,omitempty"`
	// Paused holds back new versions and scaling.
	Paused bool `json:"paused,omitempty"`

	// Unreadable names the stored fields that are unknown or of the wrong type.
	Unreadable []string `json:"-"`
}

// UnmarshalJSON never fails: what it cannot read goes into Unreadable.
func (s *DeploymentConfigSpec) UnmarshalJSON(data []byte) error {
	type fields DeploymentConfigSpec
	spec, problems := lenient.Decode[fields](data, "spec")
	*s = DeploymentConfigSpec(spec)
	s.Unreadable = problems
	return nil
}

// DeploymentConfigStatus is OpenShift's status and two fields more.
type DeploymentConfigStatus struct {
	openshift.DeploymentConfigStatus `json:",inline"`

	// Selector selects the pods of all versions, for the scale subresource.
	Selector string `json:"selector,omitempty"`
	// Request answers the last value of AnnotationDeploy.
	Request *Request `json:"request,omitempty"`
}

// Request is the outcome of a manual rollout: a version or a refusal.
type Request struct {
	ID      string `json:"id"`
	Version int64  `json:"version,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

// Condition returns the condition of the given type, or nil.
func (s *DeploymentConfigStatus) Condition(kind openshift.DeploymentConditionType) *openshift.DeploymentCondition {
	for i := range s.Conditions {
		if s.Conditions[i].Type == kind {
			return &s.Conditions[i]
		}
	}
	return nil
}

// OpenRequest returns the value of AnnotationDeploy while it has no answer.
func (dc *DeploymentConfig) OpenRequest() string {
	id := dc.Annotations[AnnotationDeploy]
	if answer := dc.Status.Request; answer != nil && answer.ID == id {
		return ""
	}
	return id
}
