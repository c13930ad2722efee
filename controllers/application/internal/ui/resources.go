package ui

import (
	"cmp"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/diff"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// resource is one managed object. Its states are JSON in a string, "null" for none.
type resource struct {
	Group           string `json:"group,omitempty"`
	Kind            string `json:"kind"`
	Namespace       string `json:"namespace,omitempty"`
	Name            string `json:"name"`
	ResourceVersion string `json:"resourceVersion,omitempty"`
	Hook            bool   `json:"hook,omitempty"`
	Modified        bool   `json:"modified,omitempty"`
	Target          string `json:"targetState"`
	Live            string `json:"liveState"`
	// These two are the sides of the UI's diff.
	Normalized string `json:"normalizedLiveState"`
	Predicted  string `json:"predictedLiveState"`
}

func (s *Snapshot) resources() []resource {
	all := make([]resource, 0, len(s.Items))
	for _, item := range s.Items {
		if item.Live != nil || !item.Hook {
			all = append(all, s.resource(item))
		}
	}
	return all
}

func (s *Snapshot) resource(item compare.Item) resource {
	r := resource{Group: item.Group, Kind: item.Kind, Namespace: item.Namespace, Name: item.Name, Hook: item.Hook, Modified: item.Diff.Modified}
	var last *unstructured.Unstructured
	if item.Live != nil {
		r.ResourceVersion = item.Live.GetResourceVersion()
		if last = apply.LastApplied(item.Live); last != nil {
			last = diff.FoldSecret(last)
		}
	}
	states := s.Mask.Hide(item.Desired, item.Live, cmp.Or(item.Diff.Live, item.Live), cmp.Or(item.Diff.Predicted, item.Desired), last)
	// `argocd app diff` works out its own diff, and needs the last apply to see what has left the manifest.
	last = states[4]
	r.Target, r.Live = encode(states[0]), encode(states[1])
	r.Normalized, r.Predicted = encode(withRecord(states[2], last)), encode(withRecord(states[3], last))
	return r
}

func withRecord(obj, last *unstructured.Unstructured) *unstructured.Unstructured {
	if obj == nil || last == nil {
		return obj
	}
	obj = obj.DeepCopy()
	// It fails only for a malformed manifest, which then goes without.
	_ = unstructured.SetNestedField(obj.Object, encode(last), "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return obj
}

func encode(obj *unstructured.Unstructured) string {
	if obj == nil {
		return "null"
	}
	text, _ := json.Marshal(obj.Object) // it came from JSON
	return string(text)
}
