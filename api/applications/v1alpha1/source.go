package v1alpha1

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ApplicationSource is a place to read manifests from, and how to render them.
type ApplicationSource struct {
	RepoURL string `json:"repoURL"`
	Path    string `json:"path,omitempty"`
	// TargetRevision is a branch, tag, commit, chart version or version range. Empty means HEAD.
	TargetRevision string `json:"targetRevision,omitempty"`
	// TagPrefix narrows the tags that a version range chooses from.
	TagPrefix string `json:"tagPrefix,omitempty"`
	// Chart names a chart in a Helm repository or OCI registry.
	Chart string `json:"chart,omitempty"`
	// Ref lets other sources read this one's files as $ref/path.
	Ref  string `json:"ref,omitempty"`
	Name string `json:"name,omitempty"`

	Directory *ApplicationSourceDirectory `json:"directory,omitempty"`
	Helm      *ApplicationSourceHelm      `json:"helm,omitempty"`
	Kustomize *ApplicationSourceKustomize `json:"kustomize,omitempty"`
	// Plugin is not supported: a source that sets it is refused.
	Plugin *ApplicationSourcePlugin `json:"plugin,omitempty"`
}

// SourceType is the tool that rendered a source.
type SourceType string

// The source types.
const (
	SourceTypeDirectory SourceType = "Directory"
	SourceTypeHelm      SourceType = "Helm"
	SourceTypeKustomize SourceType = "Kustomize"
)

// ApplicationSourceDirectory reads plain YAML, JSON and Jsonnet files.
type ApplicationSourceDirectory struct {
	Recurse bool `json:"recurse,omitempty"`
	// Include and Exclude are globs on the relative path. Exclude wins.
	Include                string                   `json:"include,omitempty"`
	Exclude                string                   `json:"exclude,omitempty"`
	DisableExtensionFilter bool                     `json:"disableExtensionFilter,omitempty"`
	Jsonnet                ApplicationSourceJsonnet `json:"jsonnet,omitempty,omitzero"`
}

// ApplicationSourceJsonnet holds the inputs of Jsonnet files.
type ApplicationSourceJsonnet struct {
	ExtVars []JsonnetVar `json:"extVars,omitempty"`
	TLAs    []JsonnetVar `json:"tlas,omitempty"`
	// Libs are import folders, relative to the repository's root.
	Libs []string `json:"libs,omitempty"`
}

// JsonnetVar is a string or, with Code, an expression.
type JsonnetVar struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Code  bool   `json:"code,omitempty"`
}

// ApplicationSourceHelm holds the arguments of `helm template`.
type ApplicationSourceHelm struct {
	ReleaseName             string   `json:"releaseName,omitempty"`
	Namespace               string   `json:"namespace,omitempty"`
	KubeVersion             string   `json:"kubeVersion,omitempty"`
	APIVersions             []string `json:"apiVersions,omitempty"`
	ValueFiles              []string `json:"valueFiles,omitempty"`
	IgnoreMissingValueFiles bool     `json:"ignoreMissingValueFiles,omitempty"`
	Values                  string   `json:"values,omitempty"`
	// ValuesObject replaces Values.
	//
	// +kubebuilder:pruning:PreserveUnknownFields
	ValuesObject         *runtime.RawExtension `json:"valuesObject,omitempty"`
	Parameters           []HelmParameter       `json:"parameters,omitempty"`
	FileParameters       []HelmFileParameter   `json:"fileParameters,omitempty"`
	SkipCrds             bool                  `json:"skipCrds,omitempty"`
	SkipTests            bool                  `json:"skipTests,omitempty"`
	SkipSchemaValidation bool                  `json:"skipSchemaValidation,omitempty"`
	PassCredentials      bool                  `json:"passCredentials,omitempty"`
	Version              string                `json:"version,omitempty"`
}

// HelmParameter is one --set, or with ForceString one --set-string.
type HelmParameter struct {
	Name        string `json:"name,omitempty"`
	Value       string `json:"value,omitempty"`
	ForceString bool   `json:"forceString,omitempty"`
}

// HelmFileParameter is one --set-file.
type HelmFileParameter struct {
	Name string `json:"name,omitempty"`
	Path string `json:"path,omitempty"`
}

// ApplicationSourceKustomize holds edits made to a kustomization before it is built.
type ApplicationSourceKustomize struct {
	NamePrefix                string             `json:"namePrefix,omitempty"`
	NameSuffix                string             `json:"nameSuffix,omitempty"`
	Namespace                 string             `json:"namespace,omitempty"`
	Images                    []string           `json:"images,omitempty"`
	Replicas                  []KustomizeReplica `json:"replicas,omitempty"`
	Patches                   []KustomizePatch   `json:"patches,omitempty"`
	Components                []string           `json:"components,omitempty"`
	IgnoreMissingComponents   bool               `json:"ignoreMissingComponents,omitempty"`
	CommonLabels              map[string]string  `json:"commonLabels,omitempty"`
	LabelWithoutSelector      bool               `json:"labelWithoutSelector,omitempty"`
	LabelIncludeTemplates     bool               `json:"labelIncludeTemplates,omitempty"`
	ForceCommonLabels         bool               `json:"forceCommonLabels,omitempty"`
	CommonAnnotations         map[string]string  `json:"commonAnnotations,omitempty"`
	ForceCommonAnnotations    bool               `json:"forceCommonAnnotations,omitempty"`
	CommonAnnotationsEnvsubst bool               `json:"commonAnnotationsEnvsubst,omitempty"`
	Version                   string             `json:"version,omitempty"`
	KubeVersion               string             `json:"kubeVersion,omitempty"`
	APIVersions               []string           `json:"apiVersions,omitempty"`
}

// KustomizeReplica sets the replica count of the workload of that name.
type KustomizeReplica struct {
	Name  string             `json:"name"`
	Count intstr.IntOrString `json:"count"`
}

// KustomizePatch is an entry of a kustomization's patches.
type KustomizePatch struct {
	Path    string             `json:"path,omitempty"`
	Patch   string             `json:"patch,omitempty"`
	Target  *KustomizeSelector `json:"target,omitempty"`
	Options map[string]bool    `json:"options,omitempty"`
}

// KustomizeSelector chooses the objects that a patch applies to.
type KustomizeSelector struct {
	Group              string `json:"group,omitempty"`
	Version            string `json:"version,omitempty"`
	Kind               string `json:"kind,omitempty"`
	Name               string `json:"name,omitempty"`
	Namespace          string `json:"namespace,omitempty"`
	LabelSelector      string `json:"labelSelector,omitempty"`
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}

// ApplicationSourcePlugin names a config management plugin.
type ApplicationSourcePlugin struct {
	Name       string            `json:"name,omitempty"`
	Env        []EnvEntry        `json:"env,omitempty"`
	Parameters []PluginParameter `json:"parameters,omitempty"`
}

// EnvEntry is a plugin's environment variable.
type EnvEntry struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// PluginParameter is a plugin's argument, in one of three shapes.
type PluginParameter struct {
	Name   string            `json:"name,omitempty"`
	String *string           `json:"string,omitempty"`
	Array  []string          `json:"array,omitempty"`
	Map    map[string]string `json:"map,omitempty"`
}
