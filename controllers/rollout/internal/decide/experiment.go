package decide

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// experiments starts and follows the Experiments of a canary's steps.
type experiments struct {
	*release
	children *children
	all      []*v1alpha1.Experiment
}

// run starts or follows the current step's Experiment, acts on a bad verdict, and reports whether it has
// succeeded.
func (e *experiments) run(step *v1alpha1.RolloutExperimentStep) bool {
	name := &e.status.Canary.CurrentExperiment
	experiment := e.ofStep()
	if !e.ofThisStep(*name) || slices.Contains(e.children.taken, *name) ||
		experiment != nil && experiment.Status.Phase == v1alpha1.AnalysisPhaseInconclusive && e.pauses.resumed {
		*name, experiment = "", nil
	}
	if experiment == nil {
		if e.held() {
			return false
		}
		if *name == "" {
			*name = freeName(e.all, e.children.taken, e.children.name("-"+strconv.Itoa(e.steps.index())), "-")
		}
		e.create(e.newExperiment(*name, step), step)
		return false
	}
	switch status := experiment.Status; {
	case failed(status.Phase):
		e.abortFor(experiment)
	case status.Phase == v1alpha1.AnalysisPhaseInconclusive:
		e.pauses.add(v1alpha1.PauseReasonInconclusiveExperiment)
	}
	return experiment.Status.Phase == v1alpha1.AnalysisPhaseSuccessful
}

func (e *experiments) abortFor(experiment *v1alpha1.Experiment) {
	e.abort(strings.TrimSuffix("Experiment analysis phase is error/failed: "+experiment.Status.Message, ": "))
}

// ofThisStep ignores the hash in the name, which Argo Rollouts computes afresh instead of taking the ReplicaSet's.
func (e *experiments) ofThisStep(name string) bool {
	_, rest, _ := strings.Cut(strings.TrimPrefix(name, e.rollout.Name+"-"), "-")
	return strings.HasPrefix(rest+"-", fmt.Sprintf("%d-%d-", e.current.revision(), e.steps.index()))
}

func (e *experiments) ofStep() *v1alpha1.Experiment {
	if name := e.status.Canary.CurrentExperiment; name != "" && e.ofThisStep(name) {
		return named(e.all, name)
	}
	return nil
}

func (e *experiments) create(experiment *v1alpha1.Experiment, step *v1alpha1.RolloutExperimentStep) {
	action := plan.Action{
		Reason: "the release has reached an experiment step", WarnAs: "ExperimentCreateError",
		Event: eventf("ExperimentCreated", "Created Experiment '%s'", experiment.Name),
	}
	e.children.create(experiment, action, func(ro *v1alpha1.Rollout) error {
		for _, ref := range step.Analyses {
			args, err := analysisrun.RolloutArgs(ro, ref.Args, ro.Status.StableRS, ro.Status.CurrentPodHash)
			if err != nil {
				return err
			}
			experiment.Spec.Analyses = append(experiment.Spec.Analyses, v1alpha1.ExperimentAnalysisTemplateRef{
				Name: ref.Name, TemplateName: ref.TemplateName, ClusterScope: ref.ClusterScope, Args: args, RequiredForCompletion: ref.RequiredForCompletion,
			})
		}
		return nil
	})
}

func (e *experiments) newExperiment(name string, step *v1alpha1.RolloutExperimentStep) *v1alpha1.Experiment {
	experiment := &v1alpha1.Experiment{
		ObjectMeta: revision.Child(e.rollout, name, labels.Merge(e.rollout.Labels, nil)),
		Spec: v1alpha1.ExperimentSpec{
			Duration: step.Duration, DryRun: step.DryRun, AnalysisRunMetadata: step.AnalysisRunMetadata,
			ScaleDownDelaySeconds: step.ScaleDownDelaySeconds, ProgressDeadlineSeconds: e.spec.ProgressDeadlineSeconds,
		},
	}
	maps.DeleteFunc(experiment.Labels, func(key, _ string) bool { return strings.HasPrefix(key, "flotilla.dev/") })
	for _, side := range step.Templates {
		source := e.current
		if side.SpecRef == v1alpha1.StableSpecRef {
			source = e.stable
		}
		template := v1alpha1.TemplateSpec{
			Name: side.Name, Replicas: side.Replicas, Service: side.Service, MinReadySeconds: source.Spec.MinReadySeconds,
			Selector: source.Spec.Selector.DeepCopy(), Template: *source.Spec.Template.DeepCopy(),
		}
		if side.Selector != nil {
			template.Selector = side.Selector.DeepCopy()
		}
		if side.Weight != nil && side.Service == nil {
			template.Service = &v1alpha1.TemplateService{}
		}
		template.Selector.MatchLabels = labels.Merge(template.Selector.MatchLabels, side.Metadata.Labels)
		revision.Relabel(&template.Template.ObjectMeta, v1alpha1.PodTemplateMetadata{}, side.Metadata)
		experiment.Spec.Templates = append(experiment.Spec.Templates, template)
	}
	return experiment
}

// destinations returns the traffic that the current step gives to its running Experiment, out of the weight that the canary has left.
func (e *experiments) destinations(left int32) (sides []v1alpha1.WeightDestination) {
	step, experiment := e.steps.current(), e.ofStep()
	if step == nil || step.Experiment == nil || experiment == nil || experiment.Status.Phase != v1alpha1.AnalysisPhaseRunning {
		return nil
	}
	for _, side := range step.Experiment.Templates {
		for _, status := range experiment.Status.TemplateStatuses {
			if status.Name == side.Name && side.Weight != nil && status.ServiceName != "" && status.AvailableReplicas > 0 {
				sides = append(sides, v1alpha1.WeightDestination{
					Weight: *side.Weight, ServiceName: status.ServiceName, PodTemplateHash: status.PodTemplateHash,
				})
			}
		}
	}
	// The canary may still have more than its step gives it, while the stable pods come up.
	for _, side := range sides {
		left -= side.Weight
	}
	if left < 0 {
		return nil
	}
	return sides
}
