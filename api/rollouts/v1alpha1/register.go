// Package v1alpha1 holds the progressive-delivery kinds of argoproj.io/v1alpha1. They read and write the same JSON as
// Argo Rollouts, so existing manifests and clients work unchanged.
//
// +kubebuilder:object:generate=true
// +groupName=argoproj.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool -modfile=../../../hack/tools/go.mod controller-gen object crd:maxDescLen=0,generateEmbeddedObjectMeta=true paths=. output:crd:dir=../../crds/rollouts
//go:generate go run ../../../hack/relax ../../crds/rollouts

// GroupVersion is the API group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}

// AddToScheme registers the five kinds and their lists.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&Rollout{}, &RolloutList{},
		&Experiment{}, &ExperimentList{},
		&AnalysisRun{}, &AnalysisRunList{},
		&AnalysisTemplate{}, &AnalysisTemplateList{},
		&ClusterAnalysisTemplate{}, &ClusterAnalysisTemplateList{},
	)
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
