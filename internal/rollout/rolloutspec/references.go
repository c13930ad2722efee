package rolloutspec

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// ServiceRef is a Service that a Rollout names, and where.
type ServiceRef struct {
	Name string
	Path *field.Path
}

// Services lists the Services whose selectors the strategy sets.
func Services(ro *v1alpha1.Rollout) (refs []ServiceRef) {
	add := func(name string, path ...string) {
		if name != "" {
			refs = append(refs, ServiceRef{name, field.NewPath("spec").Child("strategy", path...)})
		}
	}
	if s := ro.Spec.Strategy.BlueGreen; s != nil {
		add(s.ActiveService, "blueGreen", "activeService")
		add(s.PreviewService, "blueGreen", "previewService")
	}
	if s := ro.Spec.Strategy.Canary; s != nil {
		add(s.StableService, "canary", "stableService")
		add(s.CanaryService, "canary", "canaryService")
		if s.PingPong != nil {
			add(s.PingPong.PingService, "canary", "pingPong", "pingService")
			add(s.PingPong.PongService, "canary", "pingPong", "pongService")
		}
	}
	return refs
}

// AnalysisRef is an analysis that a release may run, and where it is asked for.
type AnalysisRef struct {
	Analysis *v1alpha1.RolloutAnalysis
	Path     *field.Path
}

// analyses lists the analyses that the Rollout runs itself. An Experiment checks its own.
func analyses(ro *v1alpha1.Rollout) (refs []AnalysisRef) {
	strategy := field.NewPath("spec", "strategy")
	add := func(analysis *v1alpha1.RolloutAnalysis, path *field.Path) {
		if analysis != nil && len(analysis.Templates) > 0 {
			refs = append(refs, AnalysisRef{analysis, path})
		}
	}
	if s := ro.Spec.Strategy.BlueGreen; s != nil {
		add(s.PrePromotionAnalysis, strategy.Child("blueGreen", "prePromotionAnalysis"))
		add(s.PostPromotionAnalysis, strategy.Child("blueGreen", "postPromotionAnalysis"))
	}
	if s := ro.Spec.Strategy.Canary; s != nil {
		if s.Analysis != nil {
			add(&s.Analysis.RolloutAnalysis, strategy.Child("canary", "analysis"))
		}
		for i, step := range s.Steps {
			if step.Analysis != nil {
				add(step.Analysis, strategy.Child("canary", "steps").Index(i).Child("analysis"))
			}
		}
	}
	return refs
}
