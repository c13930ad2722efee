package revision

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// Adoptable reports whether a Rollout may take a ReplicaSet that it selects. A Deployment adopts every ownerless
// ReplicaSet that it selects, such as a restored one, so a revision of this Rollout's is taken back from it.
func Adoptable(ro *v1alpha1.Rollout, rs *appsv1.ReplicaSet) bool {
	if rs.DeletionTimestamp != nil || rs.Labels[v1alpha1.LabelPodTemplateHash] == "" || rs.Annotations[v1alpha1.AnnotationExperimentName] != "" {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(rs)
	return owner == nil || owner.APIVersion == "apps/v1" && owner.Kind == "Deployment" && NamedAfter(ro.Name, rs)
}

// NamedAfter reports whether a ReplicaSet has the name that a Rollout gives to that revision.
func NamedAfter(rollout string, rs *appsv1.ReplicaSet) bool {
	return rs.Name == rollout+"-"+rs.Labels[v1alpha1.LabelPodTemplateHash]
}
