package inspect

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/rollout/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/rollout/experimentspec"
	"github.com/flotilla-dev/flotilla/internal/rollout/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/rollout/traffic"
)

func (i *Inspector) rollout(ctx context.Context, ro *v1alpha1.Rollout) ([]string, error) {
	if err := rolloutspec.Alone(ctx, ro); err != nil || i.client == nil {
		return messages(err), nil
	}
	read := func(ctx context.Context, key client.ObjectKey, into client.Object) error {
		return i.client.Get(ctx, key, into)
	}
	routers := traffic.New(i.client, read)
	routers.Shared = i.SharedRouteNamespaces
	_, err := rolloutspec.Resolver{
		Read: read, Routers: routers,
		Templates: analysisrun.Templates{Namespaced: getter[v1alpha1.AnalysisTemplate](i.client), Cluster: getter[v1alpha1.ClusterAnalysisTemplate](i.client)},
	}.Resolve(ctx, ro)
	if errors.As(err, &rolloutspec.Fault{}) {
		return messages(err), nil
	} else if err != nil {
		return nil, err
	}
	return i.stepExperiments(ctx, ro)
}

// stepExperiments looks ahead to the providers that a step's Experiment would refuse, in the middle of a release.
func (i *Inspector) stepExperiments(ctx context.Context, ro *v1alpha1.Rollout) (problems []string, _ error) {
	for n, step := range ptr.Deref(ro.Spec.Strategy.Canary, v1alpha1.CanaryStrategy{}).Steps {
		for _, ref := range ptr.Deref(step.Experiment, v1alpha1.RolloutExperimentStep{}).Analyses {
			var own v1alpha1.AnalysisTemplate
			var shared v1alpha1.ClusterAnalysisTemplate
			into, spec := client.Object(&own), &own.Spec
			if ptr.Deref(ref.ClusterScope, false) {
				into, spec = &shared, &shared.Spec
			}
			if err := i.client.Get(ctx, client.ObjectKey{Namespace: ro.Namespace, Name: ref.TemplateName}, into); client.IgnoreNotFound(err) != nil {
				return problems, err
			}
			for _, problem := range template(spec) {
				problems = append(problems, fmt.Sprintf("spec.strategy.canary.steps[%d].experiment: template %s: %s", n, ref.TemplateName, problem))
			}
		}
	}
	return problems, nil
}

func getter[T any, P interface {
	*T
	client.Object
}](c client.Reader) func(context.Context, client.ObjectKey) (P, error) {
	return func(ctx context.Context, key client.ObjectKey) (P, error) {
		obj := P(new(T))
		return obj, c.Get(ctx, key, obj)
	}
}

// template can check only the providers: the rest may depend on arguments, and is checked with each Rollout.
func template(spec *v1alpha1.AnalysisTemplateSpec) (problems []string) {
	for i, metric := range spec.Metrics {
		if err := analysisrun.CheckProvider(metric.Provider); err != nil {
			problems = append(problems, fmt.Sprintf("spec.metrics[%d]: %v", i, err))
		}
	}
	return problems
}

// run passes one that has ended, as a controller does.
func run(run *v1alpha1.AnalysisRun) []string {
	if run.Status.Phase.Completed() {
		return nil
	}
	_, err := analysisrun.Metrics(&run.Spec)
	return messages(err)
}

func experiment(experiment *v1alpha1.Experiment) []string {
	if experiment.Status.Phase.Completed() {
		return nil
	}
	return messages(experimentspec.Validate(experiment))
}
