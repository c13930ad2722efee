package revision

import (
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// AnnotationFingerprint records on a ReplicaSet which template it stands for, whatever its hash label says.
const AnnotationFingerprint = "flotilla.dev/template-fingerprint"

// Search looks for the ReplicaSet that runs a Rollout's template.
type Search struct {
	Rollout *v1alpha1.Rollout
	Hashes  Hashes
	// Vouched says that the Rollout's status was written for this very template.
	Vouched bool
	// Admit returns the template as the API server would store it. It is called only when hashes cannot tell.
	Admit func() (*corev1.PodTemplateSpec, error)
}

// Among returns the ReplicaSet that matches, or nil. Of several it prefers the one in progress, then the stable one,
// then the earliest in sets.
func (s Search) Among(sets []*appsv1.ReplicaSet) (*appsv1.ReplicaSet, error) {
	status := &s.Rollout.Status
	running := Labelled(sets, status.CurrentPodHash)
	if running != nil && s.named(running) {
		return running, nil
	}
	matches := slices.DeleteFunc(slices.Clone(sets), func(rs *appsv1.ReplicaSet) bool { return !s.named(rs) })
	// Another controller's word is taken for a ReplicaSet that we have never matched ourselves.
	if running != nil && s.Vouched && running.Annotations[AnnotationFingerprint] == "" && (len(matches) == 0 || s.resembles(running)) {
		return running, nil
	}

	var admitted *corev1.PodTemplateSpec
	for _, rs := range sets {
		if s.named(rs) || !s.resembles(rs) {
			continue
		}
		if admitted == nil {
			var err error
			if admitted, err = s.Admit(); err != nil {
				return nil, err
			}
			strip(admitted)
		}
		if equality.Semantic.DeepEqual(admitted, bare(rs)) {
			matches = append(matches, rs)
		}
	}
	for _, hash := range []string{status.CurrentPodHash, status.StableRS} {
		if rs := Labelled(matches, hash); rs != nil {
			return rs, nil
		}
	}
	if len(matches) == 0 {
		return nil, nil
	}
	return matches[0], nil
}

func (s Search) named(rs *appsv1.ReplicaSet) bool {
	label := rs.Labels[v1alpha1.LabelPodTemplateHash]
	return label == s.Hashes.Label || label == s.Hashes.legacy || rs.Annotations[AnnotationFingerprint] == s.Hashes.Fingerprint
}

// resembles compares what releases usually change and defaulting never does, so that most cost no call to Admit.
func (s Search) resembles(rs *appsv1.ReplicaSet) bool {
	want := &s.Rollout.Spec.Template
	alike := slices.EqualFunc(want.Spec.Containers, rs.Spec.Template.Spec.Containers, func(a, b corev1.Container) bool {
		return a.Image == b.Image && slices.Equal(a.Args, b.Args) &&
			slices.EqualFunc(a.Env, b.Env, func(a, b corev1.EnvVar) bool { return a.Name == b.Name && a.Value == b.Value })
	})
	if !alike {
		return false
	}
	got := bare(rs)
	for key, value := range want.Annotations {
		if got.Annotations[key] != value {
			return false
		}
	}
	return true
}

// bare returns a ReplicaSet's template without what the controller added to it.
func bare(rs *appsv1.ReplicaSet) *corev1.PodTemplateSpec {
	template := rs.Spec.Template.DeepCopy()
	Relabel(&template.ObjectMeta, Ephemeral(rs), v1alpha1.PodTemplateMetadata{})
	strip(template)
	return template
}

func strip(template *corev1.PodTemplateSpec) {
	template.Labels = maps.Clone(template.Labels)
	delete(template.Labels, v1alpha1.LabelPodTemplateHash)
	template.Spec.Affinity = withoutAntiAffinity(template.Spec.Affinity)
}

// Labelled returns the ReplicaSet whose hash label is the given one, or nil.
func Labelled(sets []*appsv1.ReplicaSet, hash string) *appsv1.ReplicaSet {
	for _, rs := range sets {
		if rs.Labels[v1alpha1.LabelPodTemplateHash] == hash {
			return rs
		}
	}
	return nil
}

// Vouched reports whether a Rollout's status was computed from its present spec. A controller that refused the spec,
// or could not create its ReplicaSet, has seen it but still reports an earlier one.
func Vouched(ro *v1alpha1.Rollout) bool {
	progressing := ro.Status.Condition(v1alpha1.RolloutProgressing)
	return ro.Status.ObservedGeneration == strconv.FormatInt(ro.Generation, 10) &&
		ro.Status.Condition(v1alpha1.RolloutInvalidSpec) == nil &&
		(progressing == nil || progressing.Reason != v1alpha1.ReasonReplicaSetCreateError)
}
