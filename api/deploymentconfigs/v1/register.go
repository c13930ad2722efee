// Package v1 holds DeploymentConfig of apps.openshift.io/v1. It is made of OpenShift's own types, and adds to the status
// what a CRD needs in place of OpenShift's API server.
//
// +kubebuilder:object:generate=true
// +groupName=apps.openshift.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool -modfile=../../../hack/tools/go.mod controller-gen object crd:maxDescLen=0 paths=. output:crd:dir=../../crds/deploymentconfigs

// GroupVersion is the API group and version of DeploymentConfig.
var GroupVersion = schema.GroupVersion{Group: "apps.openshift.io", Version: "v1"}

// AddToScheme registers DeploymentConfig and its list.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &DeploymentConfig{}, &DeploymentConfigList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
