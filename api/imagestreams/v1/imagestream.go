package v1

import (
	"encoding/json"
	"fmt"

	openshift "github.com/openshift/api/image/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/internal/lenient"
)

const (
	// AnnotationImport holds a JSON object from tag to any text. A tag is imported again each time that its text
	// changes. The key RepositoryTag stands for the list of tags of spec.dockerImageRepository.
	AnnotationImport = "flotilla.dev/import"
	// RepositoryTag is the name under which spec.dockerImageRepository is requested and recorded. No tag can have it.
	RepositoryTag = "*"

	// ConditionInvalidSpec is True while the spec cannot be served. Its message names the fields.
	ConditionInvalidSpec = "InvalidSpec"
	// ConditionRepositoryListed is False while the tags of spec.dockerImageRepository cannot be listed.
	ConditionRepositoryListed = "RepositoryListed"
	// ConditionLocalLookup is False while spec.lookupPolicy.local is set, which only OpenShift's admission can honour.
	ConditionLocalLookup = "LocalLookup"
	// ConditionExportTaken is True once the tags have the images that `flotilla convert` brought from another cluster.
	ConditionExportTaken = "ExportTaken"
)

// ImageStream names images by tags, and keeps the history of each tag.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=is,categories=all
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Tags,type=string,JSONPath=.status.summary
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=.metadata.creationTimestamp
type ImageStream struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec   ImageStreamSpec   `json:"spec"`
	Status ImageStreamStatus `json:"status,omitzero"`
}

// ImageStreamList is a list of ImageStreams.
//
// +kubebuilder:object:root=true
type ImageStreamList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ImageStream `json:"items"`
}

// ImageStreamSpec has OpenShift's fields. The schema leaves the nested ones open, since a generated one would refuse
// manifests that OpenShift takes; the controller checks them.
type ImageStreamSpec struct {
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	LookupPolicy openshift.ImageLookupPolicy `json:"lookupPolicy,omitzero"`
	// DockerImageRepository adds the tags of a repository to those of Tags.
	DockerImageRepository string `json:"dockerImageRepository,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Tags []openshift.TagReference `json:"tags,omitempty"`

	// Unreadable names the stored fields that are unknown or of the wrong type.
	Unreadable []string `json:"-"`
}

// UnmarshalJSON never fails: what it cannot read goes into Unreadable.
func (s *ImageStreamSpec) UnmarshalJSON(data []byte) error {
	type fields ImageStreamSpec
	spec, problems := lenient.Decode[fields](data, "spec")
	*s = ImageStreamSpec(spec)
	s.Unreadable = problems
	return nil
}

// ImageStreamStatus is OpenShift's status, and the progress that OpenShift would keep in the spec.
type ImageStreamStatus struct {
	openshift.ImageStreamStatus `json:",inline"`

	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Summary names the first tags, for `kubectl get`.
	Summary string `json:"summary,omitempty"`
	// Imports has the last attempt for each tag of the spec.
	Imports    []Import           `json:"imports,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Import is the last attempt to resolve a tag.
type Import struct {
	Tag string `json:"tag"`
	// Source describes what was asked for. The tag is imported again when that changes.
	Source string `json:"source"`
	// Request is the tag's text in AnnotationImport, and Generation its generation in the spec, when last seen.
	Request    string `json:"request,omitempty"`
	Generation *int64 `json:"generation,omitempty"`
	// Time is when a registry was last asked.
	Time *metav1.MicroTime `json:"time,omitempty"`
	// Failures counts the attempts since the last good one.
	Failures int32 `json:"failures,omitempty"`
	// Found holds the tags of the repository, in the record of RepositoryTag.
	Found []string `json:"found,omitempty"`
}

// Tag returns a tag's history, or nil.
func (s *ImageStreamStatus) Tag(name string) *openshift.NamedTagEventList {
	for i := range s.Tags {
		if s.Tags[i].Tag == name {
			return &s.Tags[i]
		}
	}
	return nil
}

// Image returns the pull spec that a tag stands for, or "".
func (s *ImageStreamStatus) Image(tag string) string {
	if history := s.Tag(tag); history != nil && len(history.Items) > 0 {
		return history.Items[0].DockerImageReference
	}
	return ""
}

// Import returns the last attempt for a tag, or nil.
func (s *ImageStreamStatus) Import(tag string) *Import {
	for i := range s.Imports {
		if s.Imports[i].Tag == tag {
			return &s.Imports[i]
		}
	}
	return nil
}

// Requests reads AnnotationImport.
func (s *ImageStream) Requests() (map[string]string, error) {
	var requests map[string]string
	if text := s.Annotations[AnnotationImport]; text != "" && json.Unmarshal([]byte(text), &requests) != nil {
		return nil, fmt.Errorf("metadata.annotations[%s]: must be a JSON object from tag to text", AnnotationImport)
	}
	return requests, nil
}
