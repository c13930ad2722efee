package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Application keeps a destination cluster in step with the manifests of one or more sources.
// It has no status subresource: clients write status too, to terminate an operation.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=applications,shortName=app;apps
// +kubebuilder:printcolumn:name="Sync Status",type=string,JSONPath=`.status.sync.status`
// +kubebuilder:printcolumn:name="Health Status",type=string,JSONPath=`.status.health.status`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.status.sync.revision`,priority=10
// +kubebuilder:printcolumn:name="Project",type=string,JSONPath=`.spec.project`,priority=10
type Application struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   ApplicationSpec   `json:"spec"`
	Status ApplicationStatus `json:"status,omitempty,omitzero"`
	// Operation is a pending or running request. The controller removes it when it ends.
	Operation *Operation `json:"operation,omitempty"`
}

// ApplicationList is a list of Applications.
//
// +kubebuilder:object:root=true
type ApplicationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Application `json:"items"`
}

// ApplicationSpec says what to deploy, where, and when.
type ApplicationSpec struct {
	Source *ApplicationSource `json:"source,omitempty"`
	// Sources overrides Source.
	Sources           []ApplicationSource         `json:"sources,omitempty"`
	Destination       ApplicationDestination      `json:"destination"`
	Project           string                      `json:"project"`
	SyncPolicy        *SyncPolicy                 `json:"syncPolicy,omitempty"`
	IgnoreDifferences []ResourceIgnoreDifferences `json:"ignoreDifferences,omitempty"`
	Info              []Info                      `json:"info,omitempty"`
	// RevisionHistoryLimit is the number of history entries kept, 10 by default.
	RevisionHistoryLimit *int64 `json:"revisionHistoryLimit,omitempty"`
	// SourceHydrator is not supported: an Application that sets it is refused.
	SourceHydrator *SourceHydrator `json:"sourceHydrator,omitempty"`
}

// AllSources returns Sources, or else Source as a list of one.
func (s *ApplicationSpec) AllSources() []ApplicationSource {
	if len(s.Sources) > 0 || s.Source == nil {
		return s.Sources
	}
	return []ApplicationSource{*s.Source}
}

// MultiSource reports whether status uses the plural fields (revisions, sources) for this spec.
func (s *ApplicationSpec) MultiSource() bool { return len(s.Sources) > 0 }

// ProjectName returns the project, with the default filled in.
func (s *ApplicationSpec) ProjectName() string {
	if s.Project == "" {
		return DefaultProject
	}
	return s.Project
}

// AutoSync returns the automated sync policy, or nil when it is absent or switched off.
func (s *ApplicationSpec) AutoSync() *SyncPolicyAutomated {
	if s.SyncPolicy == nil || s.SyncPolicy.Automated == nil {
		return nil
	}
	if auto := s.SyncPolicy.Automated; auto.Enabled == nil || *auto.Enabled {
		return auto
	}
	return nil
}

// InstanceName is how tracking ids and renderers name the Application:
// by its name in the control namespace, and as namespace_name elsewhere.
func (a *Application) InstanceName(controlNamespace string) string {
	if a.Namespace == controlNamespace {
		return a.Name
	}
	return a.Namespace + "_" + a.Name
}

// ApplicationDestination names a cluster, by Server or by Name, and a default namespace there.
type ApplicationDestination struct {
	Server    string `json:"server,omitempty"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// ResourceIgnoreDifferences names fields that do not count as drift.
type ResourceIgnoreDifferences struct {
	Group                 string   `json:"group,omitempty"`
	Kind                  string   `json:"kind"`
	Name                  string   `json:"name,omitempty"`
	Namespace             string   `json:"namespace,omitempty"`
	JSONPointers          []string `json:"jsonPointers,omitempty"`
	JQPathExpressions     []string `json:"jqPathExpressions,omitempty"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers,omitempty"`
}

// Info is a note for people.
type Info struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// SyncPolicy says when and how syncs run.
type SyncPolicy struct {
	Automated *SyncPolicyAutomated `json:"automated,omitempty"`
	// SyncOptions are Key=value switches, such as CreateNamespace=true.
	SyncOptions              []string                  `json:"syncOptions,omitempty"`
	Retry                    *RetryStrategy            `json:"retry,omitempty"`
	ManagedNamespaceMetadata *ManagedNamespaceMetadata `json:"managedNamespaceMetadata,omitempty"`
}

// SyncPolicyAutomated starts a sync whenever the sources change.
type SyncPolicyAutomated struct {
	// Enabled is true when unset.
	Enabled *bool `json:"enabled,omitempty"`
	// Prune deletes objects that have left the sources.
	Prune bool `json:"prune,omitempty"`
	// SelfHeal also syncs when live objects drift.
	SelfHeal bool `json:"selfHeal,omitempty"`
	// AllowEmpty permits a prune of every object.
	AllowEmpty bool `json:"allowEmpty,omitempty"`
}

// RetryStrategy repeats a failed sync.
type RetryStrategy struct {
	// Limit is the number of retries; a negative one means no end.
	Limit   int64    `json:"limit,omitempty"`
	Backoff *Backoff `json:"backoff,omitempty"`
	// Refresh makes each retry use the newest revision.
	Refresh bool `json:"refresh,omitempty"`
}

// Backoff spaces retries. Durations are seconds or Go durations.
type Backoff struct {
	Duration    string `json:"duration,omitempty"`
	Factor      *int64 `json:"factor,omitempty"`
	MaxDuration string `json:"maxDuration,omitempty"`
}

// ManagedNamespaceMetadata is kept on the destination namespace under CreateNamespace=true.
type ManagedNamespaceMetadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}
