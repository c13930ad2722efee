package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Greeting asks for a ConfigMap that greets someone.
type Greeting struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Whom string `json:"whom"`
	} `json:"spec"`
}

// DeepCopyObject makes a Greeting a runtime.Object.
func (g *Greeting) DeepCopyObject() runtime.Object {
	return &Greeting{g.TypeMeta, *g.DeepCopy(), g.Spec}
}

func greetingKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Greeting"}
}

func addToScheme(scheme *runtime.Scheme) {
	scheme.AddKnownTypeWithName(greetingKind(), &Greeting{})
	metav1.AddToGroupVersion(scheme, greetingKind().GroupVersion())
}
