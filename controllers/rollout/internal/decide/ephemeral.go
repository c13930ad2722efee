package decide

import (
	"cmp"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
)

// annotationStaleMetadata holds, on a ReplicaSet, the ephemeral metadata that its pods may still carry from an earlier
// role. Pods are listed only while it is there.
const annotationStaleMetadata = "flotilla.dev/stale-pod-metadata"

// syncEphemeralMetadata gives each ReplicaSet the ephemeral metadata of its role.
func syncEphemeralMetadata(r *release) {
	var current, stable *v1alpha1.PodTemplateMetadata
	live := r.stable
	if strategy := r.spec.Strategy; strategy.Canary != nil {
		current, stable = strategy.Canary.CanaryMetadata, strategy.Canary.StableMetadata
	} else {
		current, stable = strategy.BlueGreen.PreviewMetadata, strategy.BlueGreen.ActiveMetadata
		live = cmp.Or(r.sets.find(r.selected[strategy.BlueGreen.ActiveService]), live)
	}
	live = cmp.Or(live, r.current)
	// Something may select the live pods by their role, so those that had it keep it until the next ones have it.
	_, stale := live.Annotations[annotationStaleMetadata]
	handingOver := stable != nil && (stale || !sameMetadata(revision.Ephemeral(live.ReplicaSet), *stable))
	for _, s := range r.sets {
		var want *v1alpha1.PodTemplateMetadata
		switch {
		case s == live, handingOver && s.size() > 0 && s.sizeBefore() > 0 && sameMetadata(revision.Ephemeral(s.ReplicaSet), *stable):
			want = stable
		case s == r.current:
			want = current
		}
		setEphemeralMetadata(r, s, ptr.Deref(want, v1alpha1.PodTemplateMetadata{}))
	}
}

// setEphemeralMetadata changes the template first. The running pods follow in a later plan, when no more can be made from the old one.
func setEphemeralMetadata(r *release, s *replicaSet, want v1alpha1.PodTemplateMetadata) {
	have := revision.Ephemeral(s.ReplicaSet)
	text, pending := s.Annotations[annotationStaleMetadata]
	stale := revision.DecodeMetadata(text)
	if sameMetadata(have, want) {
		if pending && s.fresh() {
			if s.size()+s.Status.Replicas > 0 {
				r.plan.Before(RelabelPods{ReplicaSet: s.observed, From: stale, To: s.overOwn(want, stale)}, "they carry the ephemeral metadata of an earlier role")
			}
			delete(s.Annotations, annotationStaleMetadata)
		}
		return
	}

	revision.Relabel(&s.Spec.Template.ObjectMeta, have, s.overOwn(want, have))
	s.templateChanged = true
	s.Annotations[v1alpha1.AnnotationEphemeralMetadata] = revision.EncodeMetadata(want)
	if len(want.Labels)+len(want.Annotations) == 0 {
		delete(s.Annotations, v1alpha1.AnnotationEphemeralMetadata)
	}
	if s.observed != nil && (s.sizeBefore()+s.Status.Replicas > 0 || !s.fresh()) {
		s.Annotations[annotationStaleMetadata] = revision.EncodeMetadata(v1alpha1.PodTemplateMetadata{
			Labels: labels.Merge(stale.Labels, have.Labels), Annotations: labels.Merge(stale.Annotations, have.Annotations),
		})
	}
}

func sameMetadata(a, b v1alpha1.PodTemplateMetadata) bool {
	return maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations)
}

// overOwn adds to a role's metadata the template's own values for the keys that an earlier role has overridden.
func (s *replicaSet) overOwn(role, earlier v1alpha1.PodTemplateMetadata) v1alpha1.PodTemplateMetadata {
	var own corev1.PodTemplateSpec
	if json.Unmarshal([]byte(s.Annotations[rolloutspec.AnnotationWrittenTemplate]), &own) != nil {
		return role
	}
	maps.DeleteFunc(own.Labels, func(key, _ string) bool { _, overridden := earlier.Labels[key]; return !overridden })
	maps.DeleteFunc(own.Annotations, func(key, _ string) bool { _, overridden := earlier.Annotations[key]; return !overridden })
	return v1alpha1.PodTemplateMetadata{Labels: labels.Merge(own.Labels, role.Labels), Annotations: labels.Merge(own.Annotations, role.Annotations)}
}
