package rolloutspec

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// AnnotationLastValidStrategy holds the strategy, as JSON, that a Rollout had when it was last valid.
const AnnotationLastValidStrategy = "flotilla.dev/last-valid-strategy"

// Salvage is Resolve for a Rollout with a Fault, whose ReplicaSets still need looking after. It gives ro the selector
// and the strategy that those run under, and leaves out whatever object cannot be used. It fails on a Service that cannot be
// read, which may be sending traffic to any of them.
func (r Resolver) Salvage(ctx context.Context, ro *v1alpha1.Rollout, sets []*appsv1.ReplicaSet) (found Resolved, _ error) {
	found.Workload, _ = r.workload(ctx, ro) // the revisions that run need nothing of one that is missing or cannot be read
	if len(sets) > 0 {
		ro.Spec.Selector = sets[0].Spec.Selector.DeepCopy()
		delete(ro.Spec.Selector.MatchLabels, v1alpha1.LabelPodTemplateHash)
	}
	ro.Spec.Strategy = usableStrategy(ro)
	found.Services = map[string]*corev1.Service{}
	for _, ref := range Services(ro) {
		service := &corev1.Service{}
		if err := r.need(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: ref.Name}, service, ref.Path); errors.As(err, &Fault{}) {
			continue
		} else if err != nil {
			return found, err
		}
		holder := service.Annotations[v1alpha1.AnnotationManagedBy]
		if (holder == "" || holder == ro.Name) && slices.ContainsFunc(sets, func(rs *appsv1.ReplicaSet) bool {
			return checkService(&rs.Spec.Template, ref, service) == nil
		}) {
			found.Services[ref.Name] = service
		}
	}
	return found, nil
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
