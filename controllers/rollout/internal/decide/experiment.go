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
)

// experimented starts or follows the current step's Experiment, acts on a bad verdict, and reports whether it has
// succeeded. Like a run, it is recorded before it is created.
func (p *pass) experimented(step *v1alpha1.RolloutExperimentStep) bool {
	name := &p.Status.Canary.CurrentExperiment
	experiment := p.stepExperiment()
	if !p.ofThisStep(*name) || slices.Contains(p.Taken, *name) ||
		experiment != nil && experiment.Status.Phase == v1alpha1.AnalysisPhaseInconclusive && p.resumed {
		*name, experiment = "", nil
	}
	if experiment == nil {
		if p.held() {
			return false
		}
		if *name == "" {
			*name = freeName(p.Experiments, p.Taken, p.childName("-"+strconv.Itoa(p.index())), "-")
		}
		p.do(CreateExperiment{Experiment: p.newExperiment(*name, step), Step: step}, "ExperimentCreated", "Created Experiment '%s'", *name)
		return false
	}
	switch status := experiment.Status; {
	case failed(status.Phase):
		p.abort(strings.TrimSuffix("Experiment analysis phase is error/failed: "+status.Message, ": "))
	case status.Phase == v1alpha1.AnalysisPhaseInconclusive:
		p.pause(v1alpha1.PauseReasonInconclusiveExperiment)
	}
	return experiment.Status.Phase == v1alpha1.AnalysisPhaseSuccessful
}

// ofThisStep ignores the hash in the name, which Argo Rollouts computes afresh instead of taking the ReplicaSet's.
func (p *pass) ofThisStep(name string) bool {
	_, rest, _ := strings.Cut(strings.TrimPrefix(name, p.Rollout.Name+"-"), "-")
	return strings.HasPrefix(rest+"-", fmt.Sprintf("%d-%d-", p.current.revision(), p.index()))
}

func (p *pass) stepExperiment() *v1alpha1.Experiment {
	if name := p.Status.Canary.CurrentExperiment; name != "" && p.ofThisStep(name) {
		return named(p.Experiments, name)
	}
	return nil
}

func (p *pass) newExperiment(name string, step *v1alpha1.RolloutExperimentStep) *v1alpha1.Experiment {
	experiment := &v1alpha1.Experiment{
		ObjectMeta: revision.Child(p.Rollout, name, labels.Merge(p.Rollout.Labels, nil)),
		Spec: v1alpha1.ExperimentSpec{
			Duration: step.Duration, DryRun: step.DryRun, AnalysisRunMetadata: step.AnalysisRunMetadata,
			ScaleDownDelaySeconds: step.ScaleDownDelaySeconds, ProgressDeadlineSeconds: p.spec.ProgressDeadlineSeconds,
		},
	}
	maps.DeleteFunc(experiment.Labels, func(key, _ string) bool { return strings.HasPrefix(key, "flotilla.dev/") })
	p.mark(experiment)
	for _, side := range step.Templates {
		source := p.current
		if side.SpecRef == v1alpha1.StableSpecRef {
			source = p.stable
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

// experimentWeights returns the traffic that the current step gives to its running Experiment, beside the canary's weight.
func (p *pass) experimentWeights(weight int32) (sides []v1alpha1.WeightDestination) {
	step, experiment := p.step(), p.stepExperiment()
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
	left := p.fullWeight() - weight
	for _, side := range sides {
		left -= side.Weight
	}
	if left < 0 {
		return nil
	}
	return sides
}
