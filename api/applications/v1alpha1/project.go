package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AppProject limits what its Applications may deploy, from where, to where and when.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=appprojects,shortName=appproj;appprojs
type AppProject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   AppProjectSpec   `json:"spec"`
	Status AppProjectStatus `json:"status,omitempty,omitzero"`
}

// AppProjectList is a list of AppProjects.
//
// +kubebuilder:object:root=true
type AppProjectList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []AppProject `json:"items"`
}

// AppProjectSpec holds a project's rules. Patterns are globs, and a leading "!" vetoes.
type AppProjectSpec struct {
	// +kubebuilder:validation:MaxLength=255
	Description  string                   `json:"description,omitempty"`
	SourceRepos  []string                 `json:"sourceRepos,omitempty"`
	Destinations []ApplicationDestination `json:"destinations,omitempty"`
	// SourceNamespaces are where Applications may live, besides the control namespace.
	SourceNamespaces []string `json:"sourceNamespaces,omitempty"`
	// ClusterResourceWhitelist permits nothing when unset.
	ClusterResourceWhitelist []ClusterResourceRule `json:"clusterResourceWhitelist,omitempty"`
	ClusterResourceBlacklist []ClusterResourceRule `json:"clusterResourceBlacklist,omitempty"`
	// NamespaceResourceWhitelist permits everything when unset, and nothing when empty.
	//
	// +optional
	NamespaceResourceWhitelist      []metav1.GroupKind          `json:"namespaceResourceWhitelist,omitzero"`
	NamespaceResourceBlacklist      []metav1.GroupKind          `json:"namespaceResourceBlacklist,omitempty"`
	PermitOnlyProjectScopedClusters bool                        `json:"permitOnlyProjectScopedClusters,omitempty"`
	DestinationServiceAccounts      []DestinationServiceAccount `json:"destinationServiceAccounts,omitempty"`
	SyncWindows                     []SyncWindow                `json:"syncWindows,omitempty"`
	OrphanedResources               *OrphanedResources          `json:"orphanedResources,omitempty"`
	// Roles concern only Argo CD's API server.
	Roles []ProjectRole `json:"roles,omitempty"`
	// SignatureKeys and SourceIntegrity are not supported: the Applications of such a project are refused.
	SignatureKeys   []SignatureKey   `json:"signatureKeys,omitempty"`
	SourceIntegrity *SourceIntegrity `json:"sourceIntegrity,omitempty"`
}

// ClusterResourceRule matches cluster-scoped objects.
type ClusterResourceRule struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name,omitempty"`
}

// DestinationServiceAccount is the account that syncs to matching destinations impersonate.
type DestinationServiceAccount struct {
	Server    string `json:"server"`
	Namespace string `json:"namespace,omitempty"`
	// DefaultServiceAccount is a name, or namespace:name.
	DefaultServiceAccount string `json:"defaultServiceAccount"`
}

// SyncWindow is a recurring period in which syncs are allowed or denied.
type SyncWindow struct {
	// Kind is "allow" or "deny".
	Kind string `json:"kind,omitempty"`
	// Schedule is the start, as five cron fields.
	Schedule     string   `json:"schedule,omitempty"`
	Duration     string   `json:"duration,omitempty"`
	TimeZone     string   `json:"timeZone,omitempty"`
	Applications []string `json:"applications,omitempty"`
	Namespaces   []string `json:"namespaces,omitempty"`
	Clusters     []string `json:"clusters,omitempty"`
	// AndOperator requires every selector that is set to match, not just one.
	AndOperator bool `json:"andOperator,omitempty"`
	// ManualSync exempts manual syncs.
	ManualSync bool `json:"manualSync,omitempty"`
	// SyncOverrun exempts syncs that began while they were allowed.
	SyncOverrun bool   `json:"syncOverrun,omitempty"`
	Description string `json:"description,omitempty"`
}

// OrphanedResources turns on counting of objects in a destination namespace that belong to no Application.
type OrphanedResources struct {
	// Warn also raises a condition.
	Warn   *bool                 `json:"warn,omitempty"`
	Ignore []OrphanedResourceKey `json:"ignore,omitempty"`
}

// OrphanedResourceKey matches objects that are not orphans.
type OrphanedResourceKey struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind,omitempty"`
	Name  string `json:"name,omitempty"`
}

// ProjectRole grants rights in Argo CD's API server.
type ProjectRole struct {
	Name        string     `json:"name"`
	Description string     `json:"description,omitempty"`
	Policies    []string   `json:"policies,omitempty"`
	Groups      []string   `json:"groups,omitempty"`
	JWTTokens   []JWTToken `json:"jwtTokens,omitempty"`
}

// JWTToken identifies a token issued for a role.
type JWTToken struct {
	IssuedAt  int64  `json:"iat"`
	ExpiresAt int64  `json:"exp,omitempty"`
	ID        string `json:"id,omitempty"`
}

// JWTTokens are the tokens of one role.
type JWTTokens struct {
	Items []JWTToken `json:"items,omitempty"`
}

// SignatureKey is a GnuPG key that commits must be signed with.
type SignatureKey struct {
	KeyID string `json:"keyID"`
}

// SourceIntegrity holds signature policies.
type SourceIntegrity struct {
	Git SourceIntegrityGit `json:"git"`
}

// SourceIntegrityGit holds the policies for Git repositories.
type SourceIntegrityGit struct {
	Policies []SourceIntegrityPolicy `json:"policies"`
}

// SourceIntegrityPolicy requires signatures in some repositories.
type SourceIntegrityPolicy struct {
	Repos []SourceIntegrityRepo `json:"repos"`
	GPG   SourceIntegrityGPG    `json:"gpg"`
}

// SourceIntegrityRepo matches repositories.
type SourceIntegrityRepo struct {
	URL string `json:"url"`
}

// SourceIntegrityGPG says which commits must be signed, and by which keys.
type SourceIntegrityGPG struct {
	Mode string   `json:"mode"`
	Keys []string `json:"keys"`
}

// AppProjectStatus is written by Argo CD's API server.
type AppProjectStatus struct {
	JWTTokensByRole map[string]JWTTokens `json:"jwtTokensByRole,omitempty"`
}
