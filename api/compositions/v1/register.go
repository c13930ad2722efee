// Package v1 holds the kinds of eno.azure.io/v1 that Flotilla serves.
//
// The types have no field that Eno's CRDs lack, so the controller works on either set of CRDs.
//
// +kubebuilder:object:generate=true
// +groupName=eno.azure.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go tool -modfile=../../../hack/tools/go.mod controller-gen object crd:maxDescLen=0,generateEmbeddedObjectMeta=true paths=. output:crd:dir=../../crds/compositions
//go:generate go run ../../../hack/relax ../../crds/compositions

// GroupVersion is the API group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "eno.azure.io", Version: "v1"}

// AddToScheme registers the kinds with a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Composition{}, &CompositionList{},
		&Synthesizer{}, &SynthesizerList{},
		&ResourceSlice{}, &ResourceSliceList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Prefix starts the name of every label, annotation and finalizer of this API.
const Prefix = "eno.azure.io/"

// FinalizerCleanup holds a Composition and its slices until its resources are deleted.
const FinalizerCleanup = Prefix + "cleanup"
