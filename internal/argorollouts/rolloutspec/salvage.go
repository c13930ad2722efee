package rolloutspec

import (
	"encoding/json"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// AnnotationLastValidStrategy holds the strategy, as JSON, that a Rollout had when it was last valid.
const AnnotationLastValidStrategy = "flotilla.dev/last-valid-strategy"

// Salvage gives a Rollout with a Fault the selector and the strategy that its ReplicaSets run under.
func Salvage(ro *v1alpha1.Rollout, sets []*appsv1.ReplicaSet) {
	if len(sets) > 0 {
		ro.Spec.Selector = sets[0].Spec.Selector.DeepCopy()
		delete(ro.Spec.Selector.MatchLabels, v1alpha1.LabelPodTemplateHash)
	}
	ro.Spec.Strategy = usableStrategy(ro)
}

// usableStrategy prefers the recorded strategy. Without one, it keeps as much of the spec's as is valid.
func usableStrategy(ro *v1alpha1.Rollout) v1alpha1.RolloutStrategy {
	var last v1alpha1.RolloutStrategy
	_ = json.Unmarshal([]byte(ro.Annotations[AnnotationLastValidStrategy]), &last) // one that is missing or damaged is not valid
	candidates := []v1alpha1.RolloutStrategy{last, ro.Spec.Strategy}
	if s := ro.Spec.Strategy.BlueGreen; s != nil {
		candidates = append(candidates, v1alpha1.RolloutStrategy{BlueGreen: &v1alpha1.BlueGreenStrategy{ActiveService: s.ActiveService}})
	}
	if s := ro.Spec.Strategy.Canary; s != nil {
		stepless := *s
		stepless.Steps = nil
		candidates = append(candidates, v1alpha1.RolloutStrategy{Canary: &stepless},
			v1alpha1.RolloutStrategy{Canary: &v1alpha1.CanaryStrategy{StableService: s.StableService, CanaryService: s.CanaryService}})
	}
	probe := v1alpha1.Rollout{ObjectMeta: ro.ObjectMeta}
	probe.Spec.Template.Labels = map[string]string{v1alpha1.LabelPodTemplateHash: "any"}
	probe.Spec.Selector, probe.Spec.RevisionHistoryLimit = &metav1.LabelSelector{MatchLabels: probe.Spec.Template.Labels}, new(int32(math.MaxInt32))
	for _, probe.Spec.Strategy = range candidates {
		if len(checkRollout(&probe)) == 0 {
			return probe.Spec.Strategy
		}
	}
	return v1alpha1.RolloutStrategy{Canary: &v1alpha1.CanaryStrategy{}}
}
