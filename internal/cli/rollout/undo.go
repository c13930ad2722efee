package rollout

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

func undoCommand(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "undo NAME", Short: "Put an earlier revision's pod template back"}
	var r rollback
	cmd.Flags().UintVar(&r.revision, "to-revision", 0, "the revision to return to; 0 is the one before the current one")
	return changeCommand(flags, cmd, change{awaits: unseenSpec, place: revisionPlace, write: r.write})
}

// A rollback returns to a revision, or to the previous one if that is 0.
type rollback struct{ revision uint }

func (r *rollback) write(ctx context.Context, t target, ro *v1alpha1.Rollout) (string, error) {
	sets, err := t.replicaSets(ctx, ro)
	if err != nil {
		return "", err
	}
	rs, err := r.choose(ro, sets)
	if err != nil {
		return "", err
	}
	// An invalid template never becomes a revision, so currentPodHash then names the one before it.
	if hashOf(rs) == ro.Status.CurrentPodHash && !invalid(ro) {
		return fmt.Sprintf("is already at revision %d", revisionOf(rs)), nil
	}
	template, err := usersTemplate(rs)
	if err != nil {
		return "", err
	}
	source, err := t.templateSource(ctx, ro)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("rolled back to revision %d", revisionOf(rs)), t.patchTemplate(ctx, source, fields{"": template})
}

// choose picks from ReplicaSets that are sorted newest first.
func (r *rollback) choose(ro *v1alpha1.Rollout, sets []*appsv1.ReplicaSet) (*appsv1.ReplicaSet, error) {
	var kept []string
	for _, rs := range sets {
		previous := hashOf(rs) != ro.Status.CurrentPodHash || invalid(ro)
		if r.revision == 0 && previous || r.revision != 0 && int(r.revision) == revisionOf(rs) {
			return rs, nil
		}
		kept = append(kept, strconv.Itoa(revisionOf(rs)))
	}
	if r.revision == 0 {
		return nil, fmt.Errorf("rollout %q has no earlier revision", ro.Name)
	}
	return nil, fmt.Errorf("rollout %q has no revision %d; it keeps: %s", ro.Name, r.revision, cmp.Or(strings.Join(kept, ", "), "none"))
}

// usersTemplate is the template that a ReplicaSet was made from. Where that is not recorded, it is the ReplicaSet's own
// without what the controller put into it.
func usersTemplate(rs *appsv1.ReplicaSet) (*corev1.PodTemplateSpec, error) {
	if text := rs.Annotations[rolloutspec.AnnotationWrittenTemplate]; text != "" {
		written := &corev1.PodTemplateSpec{}
		if err := json.Unmarshal([]byte(text), written); err != nil {
			return nil, fmt.Errorf("annotation %s of ReplicaSet %s: %w", rolloutspec.AnnotationWrittenTemplate, rs.Name, err)
		}
		return written, nil
	}
	template := rs.Spec.Template.DeepCopy()
	delete(template.Labels, v1alpha1.LabelPodTemplateHash)
	if text := rs.Annotations[v1alpha1.AnnotationEphemeralMetadata]; text != "" {
		var added v1alpha1.PodTemplateMetadata
		if err := json.Unmarshal([]byte(text), &added); err != nil {
			return nil, fmt.Errorf("annotation %s of ReplicaSet %s: %w", v1alpha1.AnnotationEphemeralMetadata, rs.Name, err)
		}
		maps.DeleteFunc(template.Labels, func(key, _ string) bool { _, ok := added.Labels[key]; return ok })
		maps.DeleteFunc(template.Annotations, func(key, _ string) bool { _, ok := added.Annotations[key]; return ok })
	}
	template.Spec.Affinity = usersAffinity(template.Spec.Affinity)
	return template, nil
}

func usersAffinity(affinity *corev1.Affinity) *corev1.Affinity {
	if affinity == nil || affinity.PodAntiAffinity == nil {
		return affinity
	}
	anti := affinity.PodAntiAffinity
	anti.RequiredDuringSchedulingIgnoredDuringExecution = slices.DeleteFunc(anti.RequiredDuringSchedulingIgnoredDuringExecution, rolloutspec.IsRevisionAntiAffinity)
	anti.PreferredDuringSchedulingIgnoredDuringExecution = slices.DeleteFunc(anti.PreferredDuringSchedulingIgnoredDuringExecution,
		func(term corev1.WeightedPodAffinityTerm) bool {
			return rolloutspec.IsRevisionAntiAffinity(term.PodAffinityTerm)
		})
	if equality.Semantic.DeepEqual(*anti, corev1.PodAntiAffinity{}) {
		affinity.PodAntiAffinity = nil
	}
	if *affinity == (corev1.Affinity{}) {
		return nil
	}
	return affinity
}
