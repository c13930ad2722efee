package rolloutspec

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// AnnotationWrittenTemplate holds, on a ReplicaSet, its pod template as the user wrote it: without the API server's
// defaults, a webhook's changes or the controller's additions.
const AnnotationWrittenTemplate = "flotilla.dev/written-template"

// IsRevisionAntiAffinity reports whether a term has the very shape that antiAffinity adds, rather than being the user's own.
func IsRevisionAntiAffinity(term corev1.PodAffinityTerm) bool {
	selector := term.LabelSelector
	if selector == nil || len(selector.MatchLabels) > 0 || len(selector.MatchExpressions) != 1 {
		return false
	}
	match := selector.MatchExpressions[0]
	return term.TopologyKey == corev1.LabelHostname && len(term.Namespaces) == 1 &&
		match.Key == v1alpha1.LabelPodTemplateHash && match.Operator == metav1.LabelSelectorOpIn && len(match.Values) == 1
}
