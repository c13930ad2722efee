package revision

import (
	"encoding/json"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
)

// NewReplicaSet returns an empty ReplicaSet of the Rollout's template.
func NewReplicaSet(ro *v1alpha1.Rollout, hash string) *appsv1.ReplicaSet {
	identity := labels.Set{v1alpha1.LabelPodTemplateHash: hash}
	template, selector := ro.Spec.Template.DeepCopy(), ro.Spec.Selector.DeepCopy()
	template.Labels = labels.Merge(template.Labels, identity)
	selector.MatchLabels = labels.Merge(selector.MatchLabels, identity)
	return &appsv1.ReplicaSet{
		ObjectMeta: Child(ro, ro.Name+"-"+hash, maps.Clone(template.Labels)),
		Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32), Selector: selector, Template: *template},
	}
}

// Child returns the metadata of an object that the Rollout controls.
func Child(ro *v1alpha1.Rollout, name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: name, Namespace: ro.Namespace, Labels: labels, Annotations: map[string]string{},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(ro, v1alpha1.GroupVersion.WithKind("Rollout"))},
	}
}

// Ephemeral returns the metadata that a ReplicaSet's pods carry for their present role.
func Ephemeral(rs *appsv1.ReplicaSet) v1alpha1.PodTemplateMetadata {
	return DecodeMetadata(rs.Annotations[v1alpha1.AnnotationEphemeralMetadata])
}

// DecodeMetadata reads an annotation's value. One that is missing or damaged records nothing.
func DecodeMetadata(text string) v1alpha1.PodTemplateMetadata {
	var metadata v1alpha1.PodTemplateMetadata
	if text == "" || json.Unmarshal([]byte(text), &metadata) != nil {
		return v1alpha1.PodTemplateMetadata{}
	}
	return metadata
}

// EncodeMetadata is the reverse of DecodeMetadata.
func EncodeMetadata(metadata v1alpha1.PodTemplateMetadata) string {
	data, _ := json.Marshal(metadata) // maps of strings always encode
	return string(data)
}

// Relabel takes the keys of from off an object and puts those of to on it. It replaces the maps and never edits them.
func Relabel(object *metav1.ObjectMeta, from, to v1alpha1.PodTemplateMetadata) (changed bool) {
	swap := func(have, from, to map[string]string) map[string]string {
		want := map[string]string{}
		for key, value := range have {
			if _, drop := from[key]; !drop {
				want[key] = value
			}
		}
		maps.Copy(want, to)
		changed = changed || !maps.Equal(have, want)
		return want
	}
	object.Labels = swap(object.Labels, from.Labels, to.Labels)
	object.Annotations = swap(object.Annotations, from.Annotations, to.Annotations)
	return changed
}

// AntiAffinity returns the affinity of the Rollout's template, with a term that keeps its pods off the stable revision's nodes.
func AntiAffinity(ro *v1alpha1.Rollout, rule *v1alpha1.AntiAffinity, stableHash string) *corev1.Affinity {
	affinity := withoutAntiAffinity(ro.Spec.Template.Spec.Affinity)
	if affinity == nil {
		affinity = &corev1.Affinity{}
	}
	if affinity.PodAntiAffinity == nil {
		affinity.PodAntiAffinity = &corev1.PodAntiAffinity{}
	}
	term := corev1.PodAffinityTerm{
		TopologyKey: corev1.LabelHostname,
		Namespaces:  []string{ro.Namespace},
		LabelSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: v1alpha1.LabelPodTemplateHash, Operator: metav1.LabelSelectorOpIn, Values: []string{stableHash}},
		}},
	}
	required, preferred := terms(affinity.PodAntiAffinity)
	if rule.Preferred != nil {
		*preferred = append(*preferred, corev1.WeightedPodAffinityTerm{Weight: rule.Preferred.Weight, PodAffinityTerm: term})
	} else {
		*required = append(*required, term)
	}
	return affinity
}

// withoutAntiAffinity returns a copy of affinity without the term that AntiAffinity adds.
func withoutAntiAffinity(affinity *corev1.Affinity) *corev1.Affinity {
	if affinity = affinity.DeepCopy(); affinity == nil {
		return nil
	}
	if affinity.PodAntiAffinity != nil {
		required, preferred := terms(affinity.PodAntiAffinity)
		*required = slices.DeleteFunc(*required, rolloutspec.IsRevisionAntiAffinity)
		*preferred = slices.DeleteFunc(*preferred, func(t corev1.WeightedPodAffinityTerm) bool {
			return rolloutspec.IsRevisionAntiAffinity(t.PodAffinityTerm)
		})
		if len(*required)+len(*preferred) == 0 {
			affinity.PodAntiAffinity = nil
		}
	}
	if equality.Semantic.DeepEqual(affinity, &corev1.Affinity{}) {
		return nil
	}
	return affinity
}

func terms(a *corev1.PodAntiAffinity) (required *[]corev1.PodAffinityTerm, preferred *[]corev1.WeightedPodAffinityTerm) {
	return &a.RequiredDuringSchedulingIgnoredDuringExecution, &a.PreferredDuringSchedulingIgnoredDuringExecution
}
