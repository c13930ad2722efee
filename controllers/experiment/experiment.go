// Package experiment serves Argo Rollouts' Experiments: it runs their templates side by side, with their analyses, to a verdict.
package experiment

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/instance"
	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/experiment/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisclient"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/metrics"
	"github.com/flotilla-dev/flotilla/shard"
)

// Options configures the controller. The zero value works.
type Options struct {
	// InstanceID selects the Experiments whose label argo-rollouts.argoproj.io/controller-instance-id has that value.
	// Without it, those that lack the label are served.
	InstanceID string
	// ObjectMetrics exports series for each Experiment.
	ObjectMetrics bool
}

type reconciler struct {
	fleet  *shard.Fleet
	client client.Client
	runner *reconcile.Runner

	replicaSets *shard.Children[*appsv1.ReplicaSet]
	runs        *shard.Children[*v1alpha1.AnalysisRun]
	templates   analysisrun.Templates
}

// Register adds the controller to a fleet.
func Register(fleet *shard.Fleet, opts Options) error {
	if err := v1alpha1.AddToScheme(fleet.Scheme()); err != nil {
		return err
	}
	r := &reconciler{
		fleet: fleet, client: fleet.Client(), runner: reconcile.NewRunner(fleet, "experiment"), templates: analysisclient.ShareTemplates(fleet, ""),
	}
	selector := instance.Selector(v1alpha1.LabelInstanceID, opts.InstanceID)
	r.runner.InlineStatus = true
	reconciles := metrics.NewReconciles(metrics.ExperimentReconcile, metrics.ExperimentReconcileErrors, opts.ObjectMetrics)
	controller := shard.NewController(fleet, shard.ControllerOptions[*v1alpha1.Experiment]{
		Name: "experiment", Selector: selector, Reconcile: metrics.Timed(reconciles, r.reconcile),
		Invalid: analysisclient.RefuseUndecodable(r.client, r.runner, "Experiment"),
		Forget: func(key client.ObjectKey) {
			r.runner.Forget(key)
			reconciles.Forget(key)
		},
		Quarantined: reconcile.Quarantined(r.runner, func(e *v1alpha1.Experiment, message string) { e.Status.Message = message }),
	})
	r.replicaSets = shard.Owns[*appsv1.ReplicaSet](controller, shard.CacheOptions{Selector: v1alpha1.LabelPodTemplateHash})
	r.runs = shard.Owns[*v1alpha1.AnalysisRun](controller, shard.CacheOptions{Selector: selector})
	if !opts.ObjectMetrics {
		return nil
	}
	return fleet.Registerer().Register(newCollector(controller.Each, reconciles))
}

func (r *reconciler) reconcile(ctx context.Context, experiment *v1alpha1.Experiment) (time.Duration, error) {
	if experiment.DeletionTimestamp != nil {
		return 0, nil
	}
	return reconcile.Run(ctx, r.runner, experiment, reconcile.Steps[decide.Observed, decide.Status]{
		Observe: func(ctx context.Context, _ time.Time, tried plan.Outcomes) (decide.Observed, error) {
			return r.observe(ctx, experiment, tried)
		},
		Decide: decide.Decide,
		Store:  reconcile.StatusOf(r.runner, experiment, &experiment.Status),
	})
}
