package inspect

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutclient"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
)

func (i *Inspector) rollout(ctx context.Context, ro *v1alpha1.Rollout) ([]string, error) {
	if err := rolloutspec.Alone(ro); err != nil || i.client == nil {
		return messages(err), nil
	}
	read := func(ctx context.Context, key client.ObjectKey, into client.Object) error {
		return i.client.Get(ctx, key, into)
	}
	_, err := rolloutclient.Client{
		Client: i.client, Read: read, SharedRouteNamespaces: i.SharedRouteNamespaces,
		Templates: analysisrun.Templates{Namespaced: getter[v1alpha1.AnalysisTemplate](i.client), Cluster: getter[v1alpha1.ClusterAnalysisTemplate](i.client)},
	}.Resolve(ctx, ro)
	if errors.As(err, &rolloutspec.Fault{}) {
		return messages(err), nil
	}
	return nil, err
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
	return messages(analysisrun.ValidateExperiment(experiment))
}
