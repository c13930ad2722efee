package analysisrun

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// A use is one place where a Rollout asks for an analysis.
type use struct {
	path     *field.Path
	analysis *v1alpha1.RolloutAnalysis
	mustEnd  bool
	// experiment is the step that runs the analysis, if the Rollout does not.
	experiment *v1alpha1.RolloutExperimentStep
}

// CheckRollout builds in advance every run that a release would start, its Experiments' too, so that none is refused
// halfway. It returns the templates that it has read. An error that IsInvalid reports names the field.
func (t Templates) CheckRollout(ctx context.Context, ro *v1alpha1.Rollout) (TemplateSet, error) {
	set := TemplateSet{}
	for _, u := range uses(ro) {
		if err := u.check(inRelease(ro), t.finder(ctx, set)); err != nil {
			return set, fmt.Errorf("%s: %w", u.path, err)
		}
	}
	return set, nil
}

func (u use) check(ro *v1alpha1.Rollout, find finder) error {
	args, err := RolloutArgs(ro, u.analysis.Args, ro.Status.StableRS, ro.Status.CurrentPodHash)
	if err != nil {
		return err
	}
	if u.experiment != nil {
		values := experimentValues(u.experiment)
		for _, arg := range args {
			if *arg.Value, err = values.Expand(*arg.Value); err != nil {
				return err
			}
		}
	}
	_, err = merge(find, ro.Namespace, Request{
		Templates: u.analysis.Templates, Args: args, DryRun: u.analysis.DryRun, MeasurementRetention: u.analysis.MeasurementRetention, MustEnd: u.mustEnd,
	})
	return err
}

func uses(ro *v1alpha1.Rollout) (all []use) {
	add := func(u use) {
		if u.analysis != nil && len(u.analysis.Templates) > 0 {
			all = append(all, u)
		}
	}
	strategy := field.NewPath("spec", "strategy")
	if s := ro.Spec.Strategy.BlueGreen; s != nil {
		add(use{path: strategy.Child("blueGreen", "prePromotionAnalysis"), analysis: s.PrePromotionAnalysis, mustEnd: true})
		add(use{path: strategy.Child("blueGreen", "postPromotionAnalysis"), analysis: s.PostPromotionAnalysis, mustEnd: true})
	}
	canary := ro.Spec.Strategy.Canary
	if canary == nil {
		return all
	}
	if canary.Analysis != nil {
		add(use{path: strategy.Child("canary", "analysis"), analysis: &canary.Analysis.RolloutAnalysis})
	}
	for i, step := range canary.Steps {
		path := strategy.Child("canary", "steps").Index(i)
		add(use{path: path.Child("analysis"), analysis: step.Analysis, mustEnd: true})
		if step.Experiment == nil {
			continue
		}
		for n, ref := range step.Experiment.Analyses {
			analysis := &v1alpha1.RolloutAnalysis{
				Templates: []v1alpha1.AnalysisTemplateRef{{TemplateName: ref.TemplateName, ClusterScope: ref.ClusterScope}},
				Args:      ref.Args, DryRun: step.Experiment.DryRun,
			}
			add(use{path: path.Child("experiment", "analyses").Index(n), analysis: analysis, mustEnd: ref.RequiredForCompletion, experiment: step.Experiment})
		}
	}
	return all
}

// standIn takes the place of a value that only a release will give. It also reads as a number.
const standIn = "1"

func experimentValues(step *v1alpha1.RolloutExperimentStep) Values {
	moment := time.Time{}.Format(time.RFC3339)
	values := Values{"experiment.availableAt": moment}
	if step.Duration != "" {
		values["experiment.finishedAt"] = moment
	}
	for _, template := range step.Templates {
		values["templates."+template.Name+".replicaset.name"], values["templates."+template.Name+".podTemplateHash"] = standIn, standIn
	}
	return values
}

// inRelease returns the Rollout with a stand-in for each field of the status that its releases fill in, and with no other.
func inRelease(ro *v1alpha1.Rollout) *v1alpha1.Rollout {
	status := v1alpha1.RolloutStatus{
		Phase: v1alpha1.RolloutPhaseProgressing, ObservedGeneration: standIn, CurrentPodHash: standIn, StableRS: standIn, Selector: standIn,
		Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1, HPAReplicas: 1,
		Duration: &v1alpha1.RolloutDurationStatus{RolloutStartedAt: new(metav1.Unix(0, 0))},
	}
	if ro.Spec.WorkloadRef != nil {
		status.WorkloadObservedGeneration = standIn
	}
	if ro.Spec.Strategy.BlueGreen != nil {
		status.BlueGreen.ActiveSelector, status.BlueGreen.PreviewSelector = standIn, standIn
	}
	if canary := ro.Spec.Strategy.Canary; canary != nil {
		status.CurrentStepHash, status.CurrentStepIndex = standIn, new(int32(1))
		if canary.TrafficRouting != nil {
			side := v1alpha1.WeightDestination{Weight: 1, ServiceName: standIn, PodTemplateHash: standIn}
			status.Canary.Weights = &v1alpha1.TrafficWeights{Canary: side, Stable: side}
		}
		if canary.PingPong != nil {
			status.Canary.StablePingPong = standIn
		}
	}
	ahead := *ro
	ahead.Status = status
	return &ahead
}
