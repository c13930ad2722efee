package rollout

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/shard"
)

// decided is the Rollout as its children's arguments see it.
func (a *actor) decided() *v1alpha1.Rollout {
	ro := *a.resolved
	ro.ObjectMeta, ro.Status = a.stored.ObjectMeta, a.plan.Status
	return &ro
}

func (a *actor) createRun(ctx context.Context, create decide.CreateRun) (err error) {
	if create.Run.Spec, err = a.rollouts.RunSpec(ctx, a.decided(), create.Analysis); err != nil {
		return err
	}
	if create.Run.Labels[v1alpha1.LabelRolloutType] == v1alpha1.RolloutTypeBackground {
		for i, rule := range create.Run.Spec.MeasurementRetention {
			if rule.Limit == 1 {
				create.Run.Spec.MeasurementRetention[i].Limit = 2 // it takes two to show the gap between them
			}
		}
	}
	return a.createOnce(ctx, create.Run)
}

func (a *actor) createExperiment(ctx context.Context, create decide.CreateExperiment) error {
	for _, ref := range create.Step.Analyses {
		args, err := analysisrun.RolloutArgs(a.decided(), ref.Args, a.plan.Status.StableRS, a.plan.Status.CurrentPodHash)
		if err != nil {
			return err
		}
		create.Experiment.Spec.Analyses = append(create.Experiment.Spec.Analyses, v1alpha1.ExperimentAnalysisTemplateRef{
			Name: ref.Name, TemplateName: ref.TemplateName, ClusterScope: ref.ClusterScope, Args: args, RequiredForCompletion: ref.RequiredForCompletion,
		})
	}
	return a.createOnce(ctx, create.Experiment)
}

// createOnce takes a child of the Rollout that already has the name for the same attempt.
func (a *actor) createOnce(ctx context.Context, child client.Object) error {
	shard.Inherit(child, a.stored)
	if err := a.client.Create(ctx, child); !apierrors.IsAlreadyExists(err) {
		return err
	}
	if err := a.client.Get(ctx, client.ObjectKeyFromObject(child), child); err != nil {
		return err
	}
	if !metav1.IsControlledBy(child, a.stored) {
		return nameTaken(child.GetName())
	}
	return nil
}
