package decide

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// steps are a canary's, with the status that says which is under way.
type steps struct {
	all    []v1alpha1.CanaryStep
	status *v1alpha1.RolloutStatus
}

// index is kept within the steps, as users write it too.
func (s steps) index() int {
	return min(max(int(ptr.Deref(s.status.CurrentStepIndex, 0)), 0), len(s.all))
}

func (s steps) setIndex(i int) {
	s.status.CurrentStepIndex = nil
	if len(s.all) > 0 {
		s.status.CurrentStepIndex = ptr.To(int32(i))
	}
}

// current returns nil once all steps are done.
func (s steps) current() *v1alpha1.CanaryStep {
	if i := s.index(); i < len(s.all) {
		return &s.all[i]
	}
	return nil
}

func (s steps) leave() {
	s.status.Canary.CurrentStepAnalysisRunStatus, s.status.Canary.CurrentExperiment = nil, ""
}

func describe(step *v1alpha1.CanaryStep) string {
	switch scale := step.SetCanaryScale; {
	case step.SetWeight != nil:
		return fmt.Sprintf("setWeight: %d", *step.SetWeight)
	case step.Pause != nil && step.Pause.Duration != nil:
		return "pause: " + step.Pause.Duration.String()
	case step.Pause != nil:
		return "pause"
	case step.Analysis != nil:
		return "analysis"
	case step.Experiment != nil:
		return "experiment"
	case step.SetHeaderRoute != nil:
		return "setHeaderRoute: " + step.SetHeaderRoute.Name
	case step.SetMirrorRoute != nil:
		return "setMirrorRoute: " + step.SetMirrorRoute.Name
	case scale.Replicas != nil:
		return fmt.Sprintf("setCanaryScale{replicas: %d}", *scale.Replicas)
	case scale.Weight != nil:
		return fmt.Sprintf("setCanaryScale{weight: %d}", *scale.Weight)
	}
	return "setCanaryScale{matchTrafficWeight: true}"
}
