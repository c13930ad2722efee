// Package analysis serves Argo Rollouts' AnalysisRuns: it measures their metrics on schedule, and reaches their verdicts.
package analysis

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/pflag"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/instance"
	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/analysis/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/analysis/internal/measure"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisclient"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
	"github.com/flotilla-dev/flotilla/metrics"
	"github.com/flotilla-dev/flotilla/shard"
)

// Options configures the controller. The zero value works.
//
// The controller also reads ARGO_ROLLOUTS_PROMETHEUS_ADDRESS, DD_API_KEY, DD_APP_KEY and DD_ADDRESS from the environment.
type Options struct {
	// InstanceID selects the runs whose label argo-rollouts.argoproj.io/controller-instance-id has that value.
	// Without it, those that lack the label are served.
	InstanceID string
	// ObjectMetrics exports series for each run and template.
	ObjectMetrics bool
	// ControlNamespace holds the Secrets of Datadog and New Relic. The default is the fleet's.
	ControlNamespace string
	// PrometheusAddress serves the Prometheus metrics that name no address.
	PrometheusAddress string
}

// AddFlags binds the controller's own options to flags, and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.PrometheusAddress, "prometheus-address", "",
		"URL of the Prometheus for analyses that name none (default: $ARGO_ROLLOUTS_PROMETHEUS_ADDRESS)")
}

type reconciler struct {
	client   client.Client
	runner   *reconcile.Runner
	jobs     *shard.Children[*batchv1.Job]
	measurer *measure.Measurer
	queries  reconcile.Background[decide.Attempt, v1alpha1.Measurement]
}

// Register adds the controller to a fleet.
func Register(fleet *shard.Fleet, opts Options) error {
	if err := v1alpha1.AddToScheme(fleet.Scheme()); err != nil {
		return err
	}
	r := &reconciler{
		client: fleet.Client(), runner: reconcile.NewRunner(fleet, "analysis"),
		measurer: measure.New(measure.Config{
			Memory:            fleet.Memory(),
			Namespace:         cmp.Or(opts.ControlNamespace, fleet.Namespace()),
			PrometheusAddress: cmp.Or(opts.PrometheusAddress, os.Getenv("ARGO_ROLLOUTS_PROMETHEUS_ADDRESS")),
			Datadog:           measure.Account{Address: os.Getenv("DD_ADDRESS"), APIKey: os.Getenv("DD_API_KEY"), AppKey: os.Getenv("DD_APP_KEY")},
		}),
	}
	r.runner.InlineStatus = true
	reconciles := metrics.NewReconciles(metrics.RunReconcile, metrics.RunReconcileErrors, opts.ObjectMetrics)
	templates := newTemplateMetrics(fleet)
	controller := shard.NewController(fleet, shard.ControllerOptions[*v1alpha1.AnalysisRun]{
		Name: "analysis", Selector: instance.Selector(v1alpha1.LabelInstanceID, opts.InstanceID),
		Reconcile: metrics.Timed(reconciles, r.reconcile), Invalid: analysisclient.RefuseUndecodable(r.client, r.runner, "AnalysisRun"),
		Precondition: templates.enable,
		Quarantined:  reconcile.Quarantined(r.runner, func(run *v1alpha1.AnalysisRun, message string) { run.Status.Message = message }),
		Forget: func(key client.ObjectKey) {
			r.runner.Forget(key)
			r.queries.Forget(key)
			reconciles.Forget(key)
		},
	})
	r.queries.Wake = controller.Enqueue
	fleet.Go(r.queries.Run)
	r.jobs = shard.Owns[*batchv1.Job](controller, shard.CacheOptions{Selector: v1alpha1.LabelAnalysisRunUID, Trim: func(object client.Object) {
		if job, ok := object.(*batchv1.Job); ok {
			job.Spec.Template = corev1.PodTemplateSpec{}
		}
	}})
	if !opts.ObjectMetrics {
		return nil
	}
	registry := fleet.Registerer()
	return errors.Join(registry.Register(newCollector(controller.Each, reconciles)), registry.Register(templates))
}

func (r *reconciler) reconcile(ctx context.Context, run *v1alpha1.AnalysisRun) (time.Duration, error) {
	// A query's result is kept until the stored status has it.
	defer r.queries.Keep(run, func(attempt decide.Attempt) bool { return decide.Awaits(run, attempt) })
	if run.DeletionTimestamp != nil {
		return 0, nil
	}
	return reconcile.Run(ctx, r.runner, run, reconcile.Steps[decide.Observed, decide.Status]{
		Observe: func(ctx context.Context, _ time.Time, tried plan.Outcomes) (decide.Observed, error) {
			return r.observe(ctx, run, tried)
		},
		Decide:  decide.Decide,
		Perform: func(ctx context.Context, change plan.Change) error { return r.perform(ctx, run, change) },
		Store:   reconcile.StatusOf(r.runner, run, &run.Status),
	})
}
